"""Choosing a card, explaining why there is none, and running short of its memory."""

import json
import re

import numpy as np
import pytest
from engine import Engine
from PIL import Image
from places import BUILD, SIMULATED, SKETCH
from safetensors.numpy import save_file

SMALL = {"size": "64x64", "steps": 3, "seed": 1, "image": SKETCH, "strength": 0.7}


@pytest.fixture
def doctor(overpaint):
    def run(**options):
        return json.loads(overpaint("doctor", "--json", **options).stdout)

    return run


@pytest.fixture
def paint(generate, tmp_path):
    """Returns the notices about memory, as one text, and the pixels."""

    def run(room=None, **settings):
        variables = {"SIMULATED_ROOM": str(int(room))} if room else {}
        report = generate(program=SIMULATED, variables=variables, dtype="fp32", **SMALL | settings)
        pixels = [np.asarray(Image.open(tmp_path / path), float) for path in report["outputs"]]
        return " ".join(text for text in report["notices"] if "Memory" in text), np.stack(pixels)

    return run


def stand_in_driver(cuda_version, capability):
    """The real CUDA module then loads, and finds no card."""
    return {
        "LD_PRELOAD": str(BUILD / "tests/simulated/libnvidia-ml.so.1"),
        "CUDA_VISIBLE_DEVICES": "",
        "SIMULATED_CUDA": str(cuda_version),
        "SIMULATED_CAPABILITY": str(capability),
    }


@pytest.mark.parametrize(
    ("cuda_version", "capability", "cause", "remedy"),
    [
        (12020, 86, "is too old for CUDA 13", "driver 580"),
        (12020, 61, "the Simulated card is too old", "LibTorch for CUDA 12.6"),
        (13000, 86, "CUDA finds no card", "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_each_missing_requirement_has_its_remedy(doctor, cuda_version, capability, cause, remedy):
    report = doctor(**stand_in_driver(cuda_version, capability))
    assert report["cuda"].startswith("CUDA 13.0, cuDNN 9.")
    [lack] = report["lacks"]
    assert cause in lack["cause"]
    assert remedy in lack["remedy"]
    assert [card["device"] for card in report["cards"]] == [None]


def test_an_engine_without_its_module_says_so(doctor, tmp_path):
    (tmp_path / "bin").mkdir()
    program = tmp_path / "bin/overpaint"
    program.write_bytes((BUILD / "bin/overpaint").read_bytes())
    program.chmod(0o755)

    def cause():
        return doctor(program=program, **stand_in_driver(13000, 86))["lacks"][0]["cause"]

    assert cause() == "the CUDA module is not installed"
    module = tmp_path / "lib/overpaint/liboverpaint_cuda.so"
    module.parent.mkdir(parents=True)
    module.write_text("damaged")
    assert "does not load" in cause()
    module.write_bytes((BUILD / "tests/simulated/libnvidia-ml.so.1").read_bytes())
    assert cause() == "the CUDA module is from another build"


def test_the_cpu_takes_over_and_says_why(overpaint):
    flags = ["generate", "--prompt", "hills", "--size", "32x32", "--output", "a.png", "--json"]
    result = overpaint(*flags, **stand_in_driver(12020, 86))
    assert json.loads(result.stdout)["settings"][0]["device"] == "cpu"
    assert "runs on the CPU: driver" in result.stderr
    assert "runs on the CPU" not in overpaint(*flags, "--device", "cpu").stderr


def test_the_doctor_checks_each_usable_card(doctor, overpaint):
    report = doctor(program=SIMULATED)
    ampere, pascal, turing = (card["kernels"] for card in report["cards"])
    assert (set(ampere), pascal, set(turing)) == ({"fp16", "bf16", "fp32"}, {}, {"fp16", "fp32"})
    assert set(ampere["fp16"]) - set(turing["fp16"]) == {"flash_sdpa"}
    assert [lack["cause"] for lack in report["lacks"]] == [
        "the Simulated Pascal is too old for CUDA 13"
    ]
    text = overpaint("doctor", program=SIMULATED, SIMULATED_FAULT="layer_norm").stdout
    assert "cuda:2: Simulated Turing, compute capability 7.5, 8.0 GB" in text
    assert re.search(r"group_norm[^;\n]*; failed: (ada_layer_norm, )?layer_norm", text)


def test_a_card_is_chosen_by_number(generate):
    def choose(device, **more):
        return generate(program=SIMULATED, device=device, size="32x32", steps=1, **more)

    report = choose("cuda:2")
    assert report["settings"][0]["device"] == "cuda:2"
    assert [part["dtype"] for part in report["components"]] == ["fp16", "fp16", "fp32", "fp32"]
    assert "has no bf16" in " ".join(choose("cuda:2", dtype="bf16")["notices"])
    assert "Simulated Pascal is too old" in choose("cuda:1", status=2)
    assert "CUDA finds 3 cards" in choose("cuda:3", status=2)
    for wrong in ("cuda:N", "cuda:", "cuda:-1", "cuda:99999999999"):
        assert "must be one of cpu, cuda, cuda:N" in choose(wrong, status=2)


@pytest.mark.parametrize(
    ("fault", "notice"),
    [
        ("layer_norm", "The kernel layer_norm fails its check"),
        ("cublaslt", "The kernel cublaslt fails its check"),
        ("replay", "The step's CUDA graph fails"),
        ("no_algorithm", None),
    ],
)
def test_what_fails_is_replaced_with_a_notice(generate, paint, tmp_path, fault, notice):
    _, expected = paint(device="cpu")
    faulty = {"program": SIMULATED, "variables": {"SIMULATED_FAULT": fault}, "output": "faulty.png"}
    notices = generate(dtype="fp32", **SMALL | faulty)["notices"]
    fallbacks = [text for text in notices if " fails" in text]
    assert [text.startswith(notice) for text in fallbacks] == ([True] if notice else [])
    assert abs(np.asarray(Image.open(tmp_path / "faulty.png")) - expected).max() <= 1


def test_loras_are_merged_on_the_card_as_on_the_cpu(paint, tmp_path):
    layer = "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn1_to_v"
    random = np.random.default_rng(0)
    shapes = {"lora_up.weight": (128, 2), "lora_down.weight": (2, 128), "dora_scale": (128, 1)}
    parts = {f"{layer}.{name}": random.normal(size=shape) for name, shape in shapes.items()}
    save_file(parts, tmp_path / "dora.safetensors")
    save_file(dict(list(parts.items())[:2]), tmp_path / "plain.safetensors")
    prompt = "hills <lora:plain.safetensors:0.5> <lora:dora.safetensors:0.8>"
    _, expected = paint(device="cpu", prompt=prompt)
    assert abs(paint(prompt=prompt)[1] - expected).max() <= 1
    assert abs(paint(device="cpu", prompt="hills")[1] - expected).max() > 1


def gpu_checks(overpaint, size, **options):
    """Whether each check of `doctor --gpu` passed, by its name."""
    result = overpaint("doctor", "--gpu", "--size", size, "--json", program=SIMULATED, **options)
    return {each["name"]: each["passed"] for each in json.loads(result.stdout)["gpu_checks"]}


small_by_default = pytest.mark.parametrize(
    "size", ["16x16", pytest.param("32x32", marks=pytest.mark.sweep)]
)


@small_by_default
def test_the_doctors_checks_pass_on_a_sound_card(overpaint, size):
    sound = gpu_checks(overpaint, size, SIMULATED_CAPABILITY="90", OVERPAINT_WGMMA="1")
    assert len(sound) == 13
    assert all(sound.values())


@small_by_default
def test_the_doctors_checks_fail_on_a_fallback(overpaint, size):
    faulty = gpu_checks(overpaint, size, status=1, SIMULATED_FAULT="replay")
    assert not faulty["a captured UNet step in fp16"]
    assert faulty["a step with streamed weights"]


def test_the_doctor_fails_the_checks_without_a_card(overpaint):
    result = overpaint("doctor", "--gpu", status=1, **stand_in_driver(13000, 86))
    assert "CUDA finds no card" in result.stdout
    assert "There is no card to check" in result.stderr


def test_another_cudas_libraries_are_not_mixed_in(doctor, tmp_path):
    foreign = tmp_path / "cuda"
    foreign.mkdir()
    for name in ("cublasLt.so.13", "nvJitLink.so.13", "nvrtc.so.13", "cudnn_graph.so.9"):
        (foreign / f"lib{name}").write_text("another CUDA's")
    log = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    report = doctor(LD_LIBRARY_PATH=str(foreign), **log | stand_in_driver(13000, 86))
    assert report["cuda"].startswith("CUDA 13.0, cuDNN 9.")
    loaded = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    for name in ("libnvrtc-builtins.so.13.0", "libnvrtc.so.13", "libcudnn_graph.so.9"):
        assert re.search(rf"calling init: \S*/nvidia/\S*/{name}", loaded)


def test_a_gpus_graph_has_stacked_weights_and_also_runs_on_a_cpu(overpaint, generate, tmp_path):
    flags = ["--size", "64x64", "--dtype", "fp32", "--output", "graphs"]
    overpaint("graph", "compile", *flags, program=SIMULATED)
    [path] = (tmp_path / "graphs").glob("unet-*")
    assert path.read_bytes().startswith(b"overpaint-graph 2 ")
    generate(dtype="fp32", output="plain.png", **SMALL)
    report = generate(dtype="fp32", graphs="graphs", output="loaded.png", **SMALL)
    assert "loaded" in [graph["origin"] for graph in report["graphs"]]
    plain, loaded = (Image.open(tmp_path / name) for name in ("plain.png", "loaded.png"))
    assert abs(np.asarray(plain, float) - np.asarray(loaded)).max() <= 1


def test_an_engine_whose_gpu_is_lost_reports_and_exits(environment):
    with Engine.running(SIMULATED, environment | {"SIMULATED_FAULT": "lost"}) as engine:
        engine.do("generate", {"model": "/missing"}, "failed")
        assert engine.wait(60) == 1


def test_each_memory_fallback_paints_the_same_picture(paint, generate):
    notices, expected = paint(batch=2)
    assert notices == ""
    parts = generate(program=SIMULATED, dtype="fp32", **SMALL)["components"]
    unet = next(part["bytes"] for part in parts if part["name"] == "unet")

    notices, pixels = paint(unet + 1e6, batch=2)
    assert "Memory ran out in the UNet, so idle components are unloaded" in notices
    assert "so the UNet" not in notices
    assert abs(pixels - expected).max() <= 1

    notices, pixels = paint(unet + 1e5, batch=2)
    assert "Memory ran out, so the UNet takes its prompts and pictures in turn" in notices
    assert "streams" not in notices
    assert abs(pixels - expected).max() <= 1

    notices, pixels = paint(unet / 2, batch=2)
    assert "Memory ran out, so the UNet streams all" in notices
    assert abs(pixels - expected).max() <= 1


def test_under_a_limit_the_unet_keeps_what_fits(paint, generate):
    notices, pixels = paint(memory_limit="9MB")
    assert notices == "Memory is short, so the UNet streams part of its weights from host memory."
    assert abs(pixels - paint()[1]).max() <= 1
    report = generate(program=SIMULATED, dtype="fp32", memory_limit="9MB", **SMALL)
    assert 5e6 < report["stages"]["denoise"]["gpu_memory"]["peak"] < 9e6


def test_the_decoder_runs_in_tiles_before_the_unet_is_evicted(generate):
    settings = {"program": SIMULATED, "size": "768x64", "steps": 1, "guidance": 1, "dtype": "fp32"}
    roomy = generate(**settings)
    held = {part["name"]: part["bytes"] for part in roomy["components"]}
    [working] = {g["working_bytes"] for g in roomy["graphs"] if g["network"] == "vae_decoder"}
    # This is room for the whole decode without the UNet, but not beside it.
    limit = working + held["vae_decoder"] + held["unet"] - 100_000
    report = generate(memory_limit=f"{limit / 1e6:.3f}MB", **settings)
    assert "so the VAE decoder runs in tiles of 512 pixels" in " ".join(report["notices"])
    assert {part["name"]: part["state"] for part in report["components"]}["unet"] == "device"


def test_the_latents_survive_a_failed_decode(paint):
    large = {"size": "512x448", "steps": 2, "guidance": 1}
    notices, pixels = paint(2e7, **large)
    assert "Memory ran out, so the VAE decoder runs in tiles" in notices
    assert abs(pixels - paint(device="cpu", **large)[1]).mean() < 3


def test_after_the_last_fallback_the_needed_memory_is_named(generate, tmp_path):
    settings = {"size": "512x512", "steps": 1, "dtype": "fp16", "vae_dtype": "fp32"}
    cause = generate(
        program=SIMULATED, variables={"SIMULATED_ROOM": "4000000"}, status=1, **settings
    )
    assert cause.startswith("The VAE decoder ran out of GPU memory: it needs at least ")
    assert not list(tmp_path.glob("*.png"))


def test_pictures_are_saved_whole_while_the_card_paints_the_next(paint):
    _, together = paint(count=3)
    for index, picture in enumerate(together):
        assert np.array_equal(picture, paint(seed=1 + index)[1][0])


def test_a_batch_blames_a_failed_save_on_its_own_picture(overpaint, tmp_path):
    preset = "prompt: hills\nsize: 64x64\nsteps: 2\nsweep: {seed: [1, 2, 3]}\n"
    (tmp_path / "p.yaml").write_text(preset + "output: out/{seed}/a.png\n")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/2").symlink_to("/proc/self")
    result = overpaint("run", "p.yaml", "--json", program=SIMULATED, status=1)
    report = json.loads(result.stdout)
    assert [failure["index"] for failure in report["failures"]] == [2]
    assert [path[-7:] for path in report["outputs"]] == ["1/a.png", "3/a.png"]
