import json
import shutil
import signal
import subprocess

import pytest
from PIL import Image
from places import BUILD, OVERPAINT, SKETCH, STARTER


def pixels(path):
    return Image.open(path).tobytes()


def test_the_report_has_outputs_and_every_stage(generate, tmp_path):
    for extra in ({"image": SKETCH}, {}):
        report = generate(steps=4, **extra)
        assert report["outputs"] == ["out.png"]
        assert report["stages"].keys() == {"load", "text", "encode", "denoise", "decode"}
        for stage in report["stages"].values():
            assert stage["seconds"] >= 0
            assert stage["gpu_memory"].keys() == {"before", "after", "peak"}
            host = stage["host_memory"]
            assert host["peak"] >= max(host["before"], host["after"]) > 1e7
        assert Image.open(tmp_path / "out.png").size == (256, 256)


def test_progress_and_the_demonstration_label_go_to_standard_error(overpaint):
    result = overpaint("generate", "--prompt", "hills", "--steps", 3, "--output", "a.png")
    assert result.stdout == ""
    assert "Step 3 of 3, 0 s left" in result.stderr
    assert "small demonstration" in result.stderr
    assert "For real work, try --model" in result.stderr


def test_the_png_carries_its_settings(generate, tmp_path):
    generate(
        prompt="猫, two\nlines",
        negative="blurry",
        image=SKETCH,
        strength=0.55,
        steps=4,
        guidance=2.5,
        seed=2**64 - 1,
        sampler="dpmpp_2m",
        schedule="karras",
        clip_skip=2,
    )
    assert (
        Image.open(tmp_path / "out.png")
        .info["parameters"]
        .startswith(
            "猫, two\nlines\nNegative prompt: blurry\n"
            "Steps: 4, Sampler: DPM++ 2M, Schedule type: Karras, CFG scale: 2.5, "
            f"Seed: {2**64 - 1}, Size: 256x256, Model: starter, "
            "Denoising strength: 0.55, Clip skip: 2"
        )
    )


def test_each_of_several_pictures_equals_its_own_seed(generate, tmp_path):
    report = generate(image=SKETCH, steps=3, count=3, seed=10, sampler="euler_a")
    assert report["outputs"] == ["out-1.png", "out-2.png", "out-3.png"]
    generate(image=SKETCH, steps=3, seed=12, sampler="euler_a")
    assert pixels(tmp_path / "out.png") == pixels(tmp_path / "out-3.png")
    assert pixels(tmp_path / "out.png") != pixels(tmp_path / "out-2.png")


def test_a_random_seed_is_reported_and_repeats_the_picture(generate, tmp_path):
    [settings] = generate(steps=2, threads=2, output="first.png")["settings"]
    generate(steps=2, seed=settings["seed"], threads=1)
    assert pixels(tmp_path / "out.png") == pixels(tmp_path / "first.png")


@pytest.mark.parametrize(
    ("picture", "asked", "result", "notice"),
    [
        (None, "8x8", (8, 8), None),
        (None, "100x61", (96, 56), "adjusted to 96x56"),
        ((72, 40), None, (72, 40), None),
        ((75, 43), None, (72, 40), "adjusted to 72x40"),
        ((1, 1), None, (8, 8), "adjusted to 8x8"),
        ((3000, 2000), None, (312, 208), "scaled to 312x208"),
        ((3000, 2000), "96x64", (96, 64), None),
        ((3000, 2000), "64x64", (64, 64), "cropped"),
    ],
)
def test_sizes_are_adjusted_with_a_notice(generate, tmp_path, picture, asked, result, notice):
    settings = {"size": asked} if asked else {}
    if picture:
        Image.new("RGB", picture, "teal").save(tmp_path / "in.png")
        settings["image"] = "in.png"
    notices = [
        text for text in generate(steps=2, **settings)["notices"] if "demonstration" not in text
    ]
    assert Image.open(tmp_path / "out.png").size == result
    assert [notice in text for text in notices] == ([True] if notice else [])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"steps": 0}, "steps must be a whole number from 1 to 1000"),
        ({"guidance": "7,5"}, "decimal point"),
        ({"guidance": "nan"}, "guidance must be a number"),
        ({"strength": 1.5}, "strength must be a number from 0 to 1"),
        ({"image": SKETCH, "strength": 0.1, "steps": 4}, "use at least 10 steps"),
        ({"image": SKETCH, "strength": 0}, "would run no step"),
        ({"seed": 2**64}, "seed must be a whole number"),
        ({"sampler": "Euler"}, "one of euler, euler_a"),
        ({"size": "512"}, "WIDTHxHEIGHT"),
        ({"clip_skip": 9}, "Clip skip 9 is too large"),
        ({"image": "missing.png"}, '"missing.png": No such file'),
        ({"model": "./missing"}, "is not a checkpoint at that path"),
        ({"model": "."}, "has no model_index.json"),
        ({"output": "missing/out.png"}, "does not exist"),
        ({"output": "out.jpg"}, "must be a .png file"),
        ({"prompt": "x" * 20_001}, "20000 bytes"),
        ({"colour": "red"}, "--colour"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(generate, tmp_path, settings, cause):
    assert cause in generate(status=2, **settings)
    assert not any(tmp_path.iterdir())


def test_the_input_is_never_overwritten(generate, tmp_path):
    shutil.copy(SKETCH, tmp_path / "out.png")
    assert "would overwrite" in generate(image=tmp_path / "out.png", status=2)
    assert (tmp_path / "out.png").read_bytes() == SKETCH.read_bytes()


def test_cuda_without_a_gpu_is_refused(generate):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "CUDA cannot be used" in generate(device="cuda", status=2, variables=hidden)


@pytest.mark.parametrize(("name", "steps", "guidance"), [("my-turbo", 4, 1), ("mine", 25, 7.5)])
def test_few_step_models_get_fitting_defaults(generate, tmp_path, name, steps, guidance):
    shutil.copytree(STARTER, tmp_path / name, ignore=shutil.ignore_patterns("overpaint.json"))
    [settings] = generate(model=name, size="16x16")["settings"]
    assert (settings["steps"], settings["guidance"]) == (steps, guidance)


def test_ctrl_c_leaves_an_older_file_as_it_was(environment, tmp_path):
    (tmp_path / "out.png").write_text("older")
    command = [OVERPAINT, "generate", "--prompt", "hills", "--steps", "1000", "--output", "out.png"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("Step"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("The work was cancelled.\n")
    assert process.returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


def test_bench_times_a_step_and_a_decode(overpaint):
    report = json.loads(overpaint("bench", "--size", "64x64", "--repeats", 2, "--json").stdout)
    assert (report["model"], report["size"]) == ("starter", "64x64")
    assert len(report["step"]["runs"]) == len(report["decode"]["runs"]) == 2


def test_no_vector_code_can_leak_into_another_instruction_set():
    objects = list(BUILD.glob("core/CMakeFiles/*/backend/cpu/simd/routines.cpp.o"))
    assert len(objects) == 5
    for path in objects:
        symbols = subprocess.check_output(
            ["nm", "--defined-only", "--extern-only", path], text=True
        )
        assert [line for line in symbols.splitlines() if line.split()[1] in "TW"] == []


def test_the_studio_links_no_libtorch():
    assert "torch" not in subprocess.check_output(
        ["ldd", BUILD / "bin/overpaint-studio"], text=True
    )
