import csv
import json
import shutil
import signal
import subprocess
import time

import adapters
import diffusers
import numpy as np
import oracle
import pytest
import seeded
import torch
from namespaces import in_namespaces
from PIL import Image
from places import OVERPAINT, SIMULATED, SKETCH, STARTER
from safetensors.torch import load_file, save_file

NETWORKS = {"interposer": adapters.interposer, "upscaler": adapters.upscaler}


@pytest.fixture
def prepare(overpaint, small_model, tmp_path):
    def run(kind, pictures=2, status=0):
        (tmp_path / "pictures").mkdir(exist_ok=True)
        for index in range(pictures):
            Image.open(SKETCH).rotate(25 * index).save(tmp_path / f"pictures/{index} é.png")
        target = ["--scale", 2] if kind == "upscaler" else ["--to-vae", small_model("sdxl")[1]]
        flags = [
            "--vae=starter",
            *target,
            "--size=48x32",
            "--dtype=fp32",
            "--output=data",
            "--json",
        ]
        return json.loads(overpaint("adapter", "prepare", "pictures", *flags, status=status).stdout)

    return run


@pytest.fixture
def train(overpaint):
    def run(*flags, name="a", **options):
        flags = ("--name", name, "--output=runs", "--batch=2", "--json", *flags)
        result = overpaint("adapter", "train", "data", *flags, **options)
        return json.loads(result.stdout) if result.stdout else result.stderr.splitlines()[-1]

    return run


def pair(folder, part):
    [name] = json.loads((folder / "data/pairs.json").read_text())[part]
    tensors = load_file(folder / f"data/pairs/{name}.safetensors")
    return tensors["source"][None], tensors["target"][None]


def log(folder, name):
    with (folder / f"runs/{name}.csv").open() as file:
        return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]


def test_pairs_are_diffusers_latents_and_are_made_once(prepare, small_model, tmp_path):
    assert prepare("interposer")["encoded"] == 2
    index = json.loads((tmp_path / "data/pairs.json").read_text())
    assert index["shapes"] == {"source": [4, 4, 6], "target": [4, 4, 6]}
    damaged = tmp_path / f"data/pairs/{index['training'][0]}.safetensors"
    damaged.write_bytes(damaged.read_bytes()[:-8])
    for path in (tmp_path / "pictures").iterdir():
        (tmp_path / "pictures" / f"copy of {path.name}").write_bytes(path.read_bytes())
    (tmp_path / "pictures/bad.png").write_text("no picture")
    small = Image.open(SKETCH).convert("RGB").resize((48, 32))
    small.save(tmp_path / "pictures/small.png")
    report = prepare("interposer", status=1)
    assert (report["pairs"], report["encoded"], report["problem_count"]) == (3, 2, 1)
    [new] = (path for path in tmp_path.glob("data/pairs/*") if path.stem not in str(index))
    pixels = oracle.nchw(torch.tensor(np.array(small))[None]) / 127.5 - 1
    starter = diffusers.AutoencoderKL.from_pretrained(STARTER / "vae")
    for part, vae in {"source": starter, "target": small_model("sdxl")[0].vae}.items():
        expected = vae.encode(pixels.contiguous()).latent_dist.mean[0].detach()
        assert oracle.relative_error(load_file(new)[part], expected) < oracle.NETWORK_TOLERANCE


@pytest.mark.parametrize(
    ("kind", "method", "loss"),
    [("interposer", "sgd", "mse"), ("upscaler", "sgd", "huber"), ("upscaler", "adamw", "l1")],
)
def test_a_step_equals_pytorchs(prepare, train, tmp_path, kind, method, loss):
    prepare(kind)
    rate = 0.01 if method == "sgd" else 1e-4
    flags = ["--optimiser", method, "--loss", loss, "--learning-rate", rate, "--device=cpu"]
    train(
        "--steps=2",
        "--save-every=1",
        "--log-every=1",
        "--dropout=0",
        "--lr-schedule=constant",
        *flags,
    )
    before, after = (load_file(tmp_path / f"runs/a_e0.00{n}K.safetensors") for n in (1, 2))
    state = load_file(tmp_path / "runs/a_e0.001K.optim.safetensors")
    network = NETWORKS[kind]()
    network.load_state_dict(before)
    if method == "sgd":
        optimiser = torch.optim.SGD(network.parameters(), rate, momentum=0.9)
    else:
        optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.5, 0.95))
    for name, parameter in network.named_parameters():
        mean, square = state[name + ".mean"].clone(), state.get(name + ".square")
        optimiser.state[parameter] = (
            {"momentum_buffer": mean}
            if method == "sgd"
            else {"step": torch.tensor(1.0), "exp_avg": mean, "exp_avg_sq": square.clone()}
        )
    measure = getattr(torch.nn.functional, loss + "_loss")
    source, target = (x.repeat(2, 1, 1, 1) for x in pair(tmp_path, "training"))
    value = measure(network(source), target)
    value.backward()
    optimiser.step()

    def change(weights, names):
        return torch.cat([(weights[name] - before[name]).flatten() for name in names])

    learned = dict(network.named_parameters())
    for names in (learned, before):
        assert (
            oracle.relative_error(change(after, names), change(network.state_dict(), names)) < 1e-3
        )
    source, target = pair(tmp_path, "held_out")
    held_out = measure(network.eval()(source), target).item()
    expected = {"step": 2, "loss": value.item(), "held_out_loss": held_out, "learning_rate": rate}
    assert log(tmp_path, "a")[1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.sweep(keep=lambda ending: ending == signal.SIGKILL)
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_resumed_run_equals_an_unbroken_one(prepare, train, environment, tmp_path, ending):
    prepare("interposer", pictures=6)
    flags = ["--steps=40", "--log-every=7", "--save-every=5", "--device=cpu"]
    train(*flags)
    command = [OVERPAINT, "adapter", "train", "data", "--name=b", "--output=runs", "--batch=2"]
    with subprocess.Popen([*command, *flags], cwd=tmp_path, env=environment) as process:
        while not (tmp_path / "runs/b_e0.01K.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(ending)
    assert not (tmp_path / "runs/b_e0.04K.safetensors").exists()
    assert "resume it" in train(*flags, name="b", status=2)
    assert train("--resume", "--device=cpu", name="b")["step"] == 40
    for end in ("_e0.04K.safetensors", "_e0.04K.optim.safetensors", "_e0.04K.png", ".csv"):
        assert (tmp_path / f"runs/a{end}").read_bytes() == (tmp_path / f"runs/b{end}").read_bytes()
    assert [row["step"] for row in log(tmp_path, "b")] == [7, 14, 21, 28, 35, 40]


def test_a_running_training_keeps_its_name_and_minds_its_folder(
    prepare, train, environment, tmp_path
):
    prepare("upscaler")
    command = [OVERPAINT, "adapter", "train", "data", "--name=a", "--output=runs", "--steps=100000"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as first:
        try:
            while not (tmp_path / "runs/a_target.png").exists():
                assert first.poll() is None
                time.sleep(0.005)
            record = (tmp_path / "runs/a.json").read_text()
            assert "is training in" in train("--steps=1", "--resume", "--seed=2", status=2)
            assert (tmp_path / "runs/a.json").read_text() == record
            assert train("--steps=1", name="b")["step"] == 1
            shutil.rmtree(tmp_path / "runs")
            assert b"was removed" in first.communicate(timeout=60)[1]
            assert first.returncode == 1
        finally:
            first.kill()


@pytest.mark.parametrize(
    ("option", "status", "cause"), [("ro", 2, "Read-only file system"), ("size=64k", 1, "No space")]
)
def test_an_output_that_cannot_be_written(prepare, environment, tmp_path, option, status, cause):
    prepare("upscaler")
    (tmp_path / "runs").mkdir()
    script = f'mount -t tmpfs -o {option} none runs && "$@"'
    job = OVERPAINT, "adapter", "train", "data", "--name=a", "--output=runs", "--steps=1"
    command = [*in_namespaces("--mount"), "sh", "-c", script, "sh", *job]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == status
    assert cause in result.stderr.splitlines()[-1]
    assert ("Step 1" in result.stderr) == (option != "ro")


def test_other_pairs_do_not_replace_a_folders_own(prepare, overpaint, tmp_path):
    prepare("upscaler")
    index = (tmp_path / "data/pairs.json").read_text()
    other = "adapter", "prepare", "pictures", "--vae=starter", "--scale=2", "--size=32x32"
    assert "set overwrite" in overpaint(*other, "--output=data", status=2).stderr
    assert (tmp_path / "data/pairs.json").read_text() == index
    overpaint(*other, "--output=data", "--overwrite")
    assert (tmp_path / "data/pairs.json").read_text() != index


def test_the_logged_loss_is_the_mean_of_those_that_exist_and_falls(prepare, train, tmp_path):
    prepare("upscaler", pictures=6)
    train("--steps=30", "--log-every=1")
    train("--steps=30", name="b", program=SIMULATED)
    each, [whole] = log(tmp_path, "a"), log(tmp_path, "b")
    assert whole["loss"] == pytest.approx(np.mean([row["loss"] for row in each]), rel=1e-3)
    assert each[-1]["held_out_loss"] < 0.9 * each[0]["held_out_loss"]


def test_mistakes_are_named(prepare, train, overpaint):
    assert "pairs.json" in train("--steps=1", status=2)
    prepare("upscaler")
    assert "number of steps" in train(status=2)
    assert "slash" in train("--steps=1", name="../a", status=2)
    assert "not finite" in train(
        "--steps=50", "--optimiser=sgd", "--loss=mse", "--learning-rate=10", status=1
    )
    assert "optimiser" in train("--resume", "--optimiser=adamw", status=2)
    train("--steps=1", name="b")
    prepare("upscaler", pictures=3)
    assert "other pairs" in train("--resume", name="b", status=2)
    call = ["adapter", "prepare", "pictures", "--vae=starter", "--output=x"]
    assert "either a second VAE or a scale" in overpaint(*call, status=2).stderr
    assert "multiples of 8" in overpaint(*call, "--size=40x40", "--scale=1.5", status=2).stderr


def test_pairs_stay_when_their_vae_moves(prepare, overpaint, tmp_path):
    prepare("upscaler")
    shutil.copytree(STARTER / "vae", tmp_path / "moved", copy_function=shutil.copy)
    flags = ["--vae=moved", "--scale=2", "--size=48x32", "--output=data", "--json"]
    assert json.loads(overpaint("adapter", "prepare", "pictures", *flags).stdout)["encoded"] == 0


def test_a_run_among_its_pictures_goes_on_with_its_own_pairs(prepare, overpaint, tmp_path):
    prepare("upscaler")
    preset = tmp_path / "pictures/up.yaml"
    preset.write_text("{job: train, input: ., vae: starter, scale: 2, size: 32x32, output: runs}")

    def run(*sets, flag="--json", status=0):
        result = overpaint("run", preset, flag, *(f"--set={x}" for x in sets), status=status)
        return result.stderr if status else json.loads(result.stdout)

    assert "number of steps" in run("name=a", flag="--dry-run", status=2)
    assert "nosuch" in run("name=a", "train-steps=2", "vae=nosuch", flag="--dry-run", status=2)
    assert run("name=a", "train-steps=2")["pairs"] == run("name=b", "train-steps=1")["pairs"] == 2
    Image.new("RGB", (64, 64)).save(tmp_path / "pictures/new.png")
    assert run("name=a", "train-steps=4")["step"] == 4
    record = (tmp_path / "pictures/runs/a.json").read_text()
    assert "already has 4 steps" in run("name=a", "train-steps=3", "loss=mse")["notices"][-1]
    for other in ("scale=1.5", "size=48x48", "vae=v1", f"input={tmp_path}"):
        assert "was begun with" in run("name=a", "train-steps=5", other, status=2)
    assert (tmp_path / "pictures/runs/a.json").read_text() == record
    assert "mse in place of l1" in run("name=a", "train-steps=5", "loss=mse")["notices"][-1]


def test_a_log_that_a_spreadsheet_saved_loses_nothing(prepare, train, tmp_path):
    prepare("upscaler")
    train("--steps=2", "--log-every=1")
    path = tmp_path / "runs/a.csv"
    text = path.read_text()
    path.write_text(foreign := text.replace(",", ";").replace(".", ","))
    assert "Line 2" in train("--resume", "--steps=3", status=2)
    assert path.read_text() == foreign
    path.write_text("\ufeff" + text.strip(), newline="\r\n")
    train("--resume", "--steps=3")
    assert [row["step"] for row in log(tmp_path, "a")] == [1, 2, 3]


def test_weights_that_diverged_are_not_resumed(prepare, train, tmp_path):
    prepare("upscaler")
    flags = ["--steps=20", "--optimiser=sgd", "--save-every=1", "--learning-rate=10"]
    assert "lower learning rate" in train(*flags, status=1)
    # Only weights whose prediction is finite have a preview.
    kept = {path.name.removesuffix(".png") for path in tmp_path.glob("runs/a_e*.png")}
    assert {path.stem for path in tmp_path.glob("runs/a_e*K.safetensors")} == kept


def published(network, path):
    seeded.randomise(network, torch.Generator().manual_seed(1))
    for name, buffer in network.named_buffers():
        if "running" in name:
            buffer.uniform_(0.5, 4)
    save_file(network.state_dict(), path)
    return network


SETTINGS = {"prompt": "hills", "steps": 10, "guidance": 3, "seed": 4, "sampler": "euler"}


def test_an_upscaler_enlarges_the_latents_that_img2img_starts_from(probe, small_model, tmp_path):
    pipeline, folder = small_model("sd1")
    network = published(adapters.upscaler(1.5), tmp_path / "up.safetensors")
    picture = Image.open(SKETCH).convert("RGB").resize((48, 32))
    picture.save(tmp_path / "in.png")
    more = {"model": folder, "upscaler": tmp_path / "up.safetensors", "size": "72x48"}
    actual = probe.latents(SETTINGS | more | {"strength": 0.5}, tmp_path / "in.png")
    pixels = oracle.nchw(torch.tensor(np.array(picture))[None]) / 127.5 - 1
    enlarged = network(pipeline.vae.encode(pixels.contiguous()).latent_dist.mean)
    expected = repaint(pipeline, enlarged, 0.5)
    assert oracle.relative_error(actual, expected) < oracle.LATENT_TOLERANCE


def repaint(pipeline, unscaled, strength):
    name = f"StableDiffusion{'XL' * oracle.is_xl(pipeline)}Img2ImgPipeline"
    scheduler = oracle.make_scheduler(pipeline, SETTINGS)
    return (
        getattr(diffusers, name)
        .from_pipe(pipeline, scheduler=scheduler)(
            "hills",
            image=unscaled * pipeline.vae.config.scaling_factor,
            strength=strength,
            num_inference_steps=10,
            guidance_scale=3,
            generator=torch.Generator().manual_seed(4),
            output_type="latent",
        )
        .images
    )


@pytest.mark.parametrize("layout", [adapters.interposer, adapters.OldInterposer])
def test_an_interposer_hands_a_result_to_another_family(generate, small_model, tmp_path, layout):
    (first, model), (second, refiner) = small_model("sd1"), small_model("sdxl")
    network = published(layout(), tmp_path / "to-xl.safetensors")
    settings = SETTINGS | {"size": "64x48", "model": model, "refiner": refiner, "dtype": "fp32"}
    assert "give an interposer" in generate(**settings, status=2)
    assert "is an interposer" in generate(upscaler="to-xl.safetensors", status=2)
    generate(**settings, interposer="to-xl.safetensors", refiner_start=0.7)
    latents = oracle.paint(first, settings) / first.vae.config.scaling_factor
    refined = repaint(second, network(latents), 0.3) / second.vae.config.scaling_factor
    expected = (oracle.nhwc(second.vae.decode(refined).sample)[0] + 1).clamp(0, 2) * 127.5
    assert abs(np.asarray(Image.open(tmp_path / "out.png")) - expected.numpy()).max() < 1


def test_both_passes_use_the_schedule_that_the_picture_records(generate, small_model, tmp_path):
    published(adapters.interposer(), tmp_path / "to-xl.safetensors")
    settings = {"model": "starter", "refiner": small_model("sdxl")[1], "size": "64x64"}
    settings |= {"interposer": "to-xl.safetensors", "steps": 4, "seed": 1}
    recorded = generate(**settings)["settings"][0]["schedule"]
    assert recorded != small_model("sdxl")[0].scheduler.config.timestep_spacing
    generate(**settings, schedule=recorded, output="again.png")
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / "out.png").read_bytes()


def test_an_interposers_refiner_repaints_no_more_than_the_strength(generate, tmp_path):
    published(adapters.interposer(), tmp_path / "same.safetensors")
    settings = SETTINGS | {"image": SKETCH, "size": "64x64", "strength": 0.2, "refiner": "starter"}

    def pixels(start):
        generate(**settings, interposer="same.safetensors", refiner_start=start)
        return Image.open(tmp_path / "out.png").tobytes()

    assert pixels(0.3) == pixels(0.8) != pixels(0.9)
