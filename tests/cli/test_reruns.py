"""A batch that is run again finds finished pictures by their hashes, and never mixes weights."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from places import OVERPAINT, STARTER
from safetensors.numpy import load_file, save_file

QUICK = "model: starter\nsize: 16x16\nsteps: 2\noutput: out\n"
OWN_MODEL = QUICK.replace("starter", "mine")
UNET = "unet/diffusion_pytorch_model.safetensors"


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own/sketches").mkdir(parents=True)
    for name, colour in (("b", "teal"), ("d", "orange")):
        Image.new("RGB", (16, 16), colour).save(tmp_path / f"own/sketches/{name}.png")
    return tmp_path / "own"


@pytest.fixture
def run(overpaint, own):
    """Returns the report. Its `painted` lists the pictures that this run saved."""

    def run(text, *flags, status=0, folder=own):
        (folder / "p.yaml").write_text(text)
        result = overpaint("run", folder / "p.yaml", "--json", *flags, status=status)
        saved = [line for line in result.stderr.splitlines() if line.startswith("Saved")]
        return json.loads(result.stdout) | {"painted": [Path(line[7:-2]).name for line in saved]}

    return run


def names(report):
    return [Path(path).name for path in report["outputs"]]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def change_weights(file):
    """Changes one value, and keeps the file's size and time."""
    before = file.stat()
    data = bytearray(file.read_bytes())
    data[-4] ^= 1
    (file.parent / "new").write_bytes(data)
    os.utime(file.parent / "new", ns=(before.st_atime_ns, before.st_mtime_ns))
    (file.parent / "new").replace(file)


@contextmanager
def paused_after_first_picture(own, environment, text):
    """Stops a batch during the block. Afterwards the process has its `log` and its `report`."""
    (own / "p.yaml").write_text(text + "seed: 1\ncount: 3\n")
    command = [OVERPAINT, "run", own / "p.yaml", "--json", "--steps=100"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        next(line for line in process.stderr if line.startswith("Picture 2 of 3: Step"))
        process.send_signal(signal.SIGSTOP)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
        process.log = process.stderr.read()
        process.report = json.loads(process.stdout.read())


def test_a_touched_input_is_done_and_an_edited_one_is_not(run, own):
    text = QUICK + "image: sketches"
    sketch = own / "sketches/b.png"
    run(text)
    before = files(own / "out")
    os.utime(sketch, (1, 1))
    assert run(text)["painted"] == []
    assert files(own / "out") == before
    Image.new("RGB", (16, 16), "navy").save(sketch)
    os.utime(sketch, (1, 1))
    assert "holds other work" in run(text, status=1)["failures"][0]["error"]
    assert run(text, "--overwrite")["painted"] == ["1.png"]


def test_a_renamed_folder_or_model_is_still_done(run, own):
    shutil.copytree(STARTER, own / "mine")
    text = OWN_MODEL + "image: sketches\ncount: 2\n"
    run(text)
    moved = own.rename(own.parent / "moved")
    (moved / "out/4.png").rename(moved / "4.png")
    (moved / "out").rename(moved / "results")
    (moved / "mine").rename(moved / "yours")
    report = run(text.replace("mine", "yours").replace(": out", ": results"), folder=moved)
    assert report["painted"] == ["4.png"]
    assert Image.open(moved / "results/4.png").tobytes() == Image.open(moved / "4.png").tobytes()


def test_new_inputs_take_free_numbers_on_which_shards_agree(run, own):
    text = QUICK + "image: sketches"
    run(text)
    before = files(own / "out")
    for name, colour in (("a", "red"), ("c", "blue"), ("e", "white")):
        Image.new("RGB", (16, 16), colour).save(own / f"sketches/{name}.png")
    assert run(text, "--shard", "2/3")["painted"] == ["3.png"]
    report = run(text)
    assert report["painted"] == ["4.png", "5.png"]
    assert names(report) == ["4.png", "1.png", "3.png", "2.png", "5.png"]
    assert before.items() <= files(own / "out").items()


@pytest.mark.parametrize(
    ("output", "tenth"), [("out", "out/10.png"), ("'out/{index}/{seed}.png'", "out/10/10.png")]
)
def test_a_sweep_grows_from_9_to_10(run, own, output, tenth):
    text = QUICK.replace(": out", f": {output}") + "sweep:\n  seed: {from: 1, to: %d}"
    nine = run(text % 9)
    ten = run(text % 10)
    assert ten["painted"] == ["10.png"]
    assert ten["outputs"] == [*nine["outputs"], str(own / tenth)]


def test_prompts_that_are_cut_alike_get_a_hash(run):
    text = QUICK.replace(": out", ": out/{prompt}.png") + "prompt: %s"
    start = "green hills " * 8
    prompts = [start + "at dawn", start + "at dusk", "a/b", "a:b", "lake"]
    [first] = names(run(text % prompts[0]))
    assert first == start[:80] + ".png"
    [second] = run(text % prompts[1])["painted"]
    report = run(text % json.dumps(prompts))
    assert names(report)[:2] == [first, second]
    assert [len(name) for name in report["painted"]] == [len("a_b-12345678.png")] * 2 + [8]
    recorded = [Image.open(path).text["parameters"].split("\n")[0] for path in report["outputs"]]
    assert recorded == prompts


def test_other_weights_under_the_models_name_are_other_work(run, own):
    shutil.copytree(STARTER, own / "mine")
    run(OWN_MODEL + "count: 2")
    before = files(own / "out")
    os.utime(own / "mine" / UNET)
    assert run(OWN_MODEL + "count: 2")["painted"] == []
    change_weights(own / "mine" / UNET)
    assert run(OWN_MODEL + "count: 2", "--dry-run", status=2)["done"] == 0
    assert "other weights" in run(OWN_MODEL + "count: 3", status=1)["failures"][0]["error"]
    assert files(own / "out") == before
    assert run(OWN_MODEL + "count: 2", "--overwrite")["painted"] == ["1.png", "2.png"]
    shutil.rmtree(own / "mine/unet")
    assert run(OWN_MODEL + "count: 2")["painted"] == []


@pytest.mark.parametrize("kind", ["lora", "embedding"])
def test_what_a_prompt_names_counts_among_the_weights(run, overpaint, own, kind):
    unet = load_file(STARTER / UNET)
    layer = next(name for name in unet if name.endswith("attn2.to_k.weight"))
    height, width = unet[layer].shape
    start = "lora_unet_" + layer.removesuffix(".weight").replace(".", "_")
    shapes, prompt = {
        "lora": (
            {f"{start}.lora_down.weight": (1, width), f"{start}.lora_up.weight": (height, 1)},
            "a <lora:moth:0.5>",
        ),
        "embedding": ({"emb_params": (1, width)}, "a moth"),
    }[kind]
    (own / "library").mkdir()
    tensors = {name: np.full(shape, 0.1, np.float32) for name, shape in shapes.items()}
    save_file(tensors, own / "library/moth.safetensors")
    overpaint("models", "add-folder", own / "library")
    text = QUICK + f"prompt: [lake, '{prompt}']"
    run(text)
    change_weights(own / "library/moth.safetensors")
    assert run(text, "--overwrite")["painted"] == ["2.png"]


def test_weights_that_change_in_mid_run_stop_it(own, environment):
    shutil.copytree(STARTER, own / "mine")
    with paused_after_first_picture(own, environment, OWN_MODEL) as process:
        change_weights(own / "mine" / UNET)
    assert process.returncode == 1
    assert "was changed while the batch ran" in process.log.splitlines()[-1]
    assert list(files(own / "out")) == ["1.png"]


def test_outputs_that_are_removed_in_mid_run_fail_it(own, environment):
    with paused_after_first_picture(own, environment, QUICK) as process:
        shutil.rmtree(own / "out")
    assert process.returncode == 1
    assert names(process.report) == ["2.png", "3.png"]
    assert '1.png" was removed' in process.report["failures"][0]["error"]


def test_a_read_only_folder_is_refused_before_any_work(run, overpaint, own):
    run(QUICK)
    (own / "out").chmod(0o555)
    # Root may write anywhere, unless it gives that right up.
    command = ["--bounding-set=-dac_override"] * (os.getuid() == 0) + [
        OVERPAINT,
        "run",
        own / "p.yaml",
    ]
    overpaint(*command, program="setpriv")
    log = overpaint(*command, "--count=3", program="setpriv", status=2).stderr
    assert log.endswith('out": Permission denied.\n')
    assert "Step" not in log


@pytest.fixture
def first_release(tmp_path):
    """A finished batch as version 0.1.0 left it, in a folder of another name."""
    folder = shutil.copytree(Path(__file__).parent / "batch_format_1", tmp_path / "old")
    for sketch in (folder / "sketches").iterdir():
        os.utime(sketch, (1_700_000_000, 1_700_000_000))
    return folder


def test_outputs_of_version_1_are_finished_and_then_go_by_content(run, first_release):
    text = (first_release / "p.yaml").read_text()
    before = files(first_release / "out")
    report = run(text, folder=first_release)
    assert (report["painted"], len(report["outputs"])) == ([], 4)
    assert before.pop(Path(report["manifest"]).name)
    os.utime(first_release / "sketches/a.png")
    Image.new("RGB", (16, 16), "red").save(first_release / "sketches/0.png")
    assert "from version 0.1" not in " ".join(report["notices"])
    grown = run(text, folder=first_release)
    assert grown["painted"] == ["5.png", "6.png"]
    assert "from version 0.1" in " ".join(grown["notices"])
    assert before.items() <= files(first_release / "out").items()


def test_a_frozen_batch_of_version_1_goes_on(overpaint, first_release):
    frozen = first_release / "frozen.batch"
    frozen.write_text(frozen.read_text().replace("/tmp/batch_1", str(first_release)))
    (first_release / "out/3.png").unlink()
    result = overpaint("run", frozen, "--json")
    assert result.stderr.count("Saved") == 1
    assert names(json.loads(result.stdout)) == ["1.png", "2.png", "3.png", "4.png"]
