import csv
import json
import os
import random
import subprocess
import time
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml
from PIL import Image
from places import OVERPAINT, ROOT, SKETCH
from safetensors.numpy import load_file

QUICK = "model: starter\nsize: 32x32\nsteps: 3\nseed: 7\n"
SHIPPED = sorted((ROOT / "presets").glob("*.yaml"))


@pytest.fixture
def run(overpaint, tmp_path):
    """Runs a preset from a subfolder. Returns the report, or the error message if there is none."""
    (tmp_path / "own/sketches").mkdir(parents=True)
    for name, turn in (("a", 0), ("b", 90)):
        Image.open(SKETCH).resize((32, 32)).rotate(turn).save(tmp_path / f"own/sketches/{name}.png")

    def run(text, *flags, status=0):
        (tmp_path / "own/p.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        result = overpaint("run", "own/p.yaml", "--json", *flags, status=status)
        return json.loads(result.stdout) if result.stdout else result.stderr.splitlines()[-1]

    return run


def manifest(report):
    with Path(report["manifest"]).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def names(report):
    return [path.split("/out/")[-1] for path in report["outputs"]]


SWEEP = (
    QUICK
    + """image: sketches/
prompt: snowy mountains
sweep:
  strength: [0.4, 0.8]
  guidance: {from: 2, to: 3, step: 0.5}
output: out/{image}-{strength}-{guidance}.png
"""
)


def test_each_picture_of_a_sweep_is_what_generate_makes_of_its_record(run, generate, tmp_path):
    report = run(SWEEP)
    assert names(report) == [
        f"{i}-{s}-{g}.png" for i in "ab" for s in (0.4, 0.8) for g in (2, 2.5, 3)
    ]
    for row, path in list(zip(manifest(report), report["outputs"], strict=True))[::5]:
        assert row["status"] == "done"
        generate(**{key: value for key, value in list(row.items())[4:] if value})
        alone, batched = Image.open(tmp_path / "out.png"), Image.open(path)
        assert (alone.tobytes(), alone.text["parameters"]) == (
            batched.tobytes(),
            batched.text["parameters"],
        )
    grid = np.asarray(Image.open(report["grid"]).convert("L"))
    assert grid.shape == (48 + 4 * 102, 180 + 3 * 102)
    assert grid[:48].min() < 100 > grid[:, :170].min(), "it has no labels"


def test_work_is_ordered_by_what_is_slow_to_change(overpaint, run):
    run(QUICK + "sweep:\n  seed: [1, 2, 3]\n  prompt: [a, b]\n  dtype: [fp32, bf16]", "--dry-run")
    log = overpaint("run", "own/p.yaml").stderr
    assert (log.count("Loading the UNet"), log.count("Reading the prompt")) == (2, 4)


@pytest.mark.parametrize("prompt", ["no", "1e3", "007", "12:30", "=1+1", "../{x}"])
def test_a_prompt_stays_text(run, tmp_path, prompt):
    report = run(QUICK + f"prompt: {prompt}\noutput: out/{{prompt}}.png")
    assert Image.open(report["outputs"][0]).text["parameters"].startswith(prompt + "\n")
    assert manifest(report)[0]["prompt"] == "'" * prompt.startswith("=") + prompt
    assert len(list((tmp_path / "own/out").glob("[!.]*.png"))) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_preset_as_editors_save_it_is_the_same(run, encoding):
    text = "---\n" + QUICK + "prompt: café  # a remark\neager: Yes\noutput: out"
    run(text)
    assert run(text.replace("\n", "\r\n").encode(encoding), "--dry-run")["done"] == 1


def test_presets_extend_and_flags_override(run, tmp_path):
    (tmp_path / "base.yaml").write_text(
        QUICK + "image: own/sketches/a.png\nsweep: {guidance: [1, 2], eta: [0, 1]}"
    )
    text = "extends: ../base.yaml\nsampler: ddim\nsweep: {eta: ~}\ncount: 2"
    rows = manifest(
        run(
            text,
            "--set",
            "sweep.steps={from: 4, to: 2, step: 2}",
            "--guidance",
            5,
            "--output",
            "here",
        )
    )
    assert [(row["steps"], row["seed"]) for row in rows] == [
        ("4", "7"),
        ("4", "8"),
        ("2", "7"),
        ("2", "8"),
    ]
    assert {(row["guidance"], row["sampler"], row["image"]) for row in rows} == {
        ("5.0", "ddim", str(tmp_path / "own/sketches/a.png"))
    }
    assert (tmp_path / "here/4.png").exists()


def test_masks_and_captions_lie_beside_pictures_and_a_failure_stops_nothing(run, tmp_path):
    sketches = tmp_path / "own/sketches"
    (sketches / "b.txt").write_text("\ufeffa lake\r\n")
    Image.new("L", (32, 32), 255).save(sketches / "b_mask.png")
    text = (
        QUICK + "image: sketches\ncaption-suffix: .txt\nmask-suffix: _mask.png\n"
        "prompt: '{caption} at night'\nsave: [pictures, latents, metadata]\noutput: out"
    )
    assert "a.txt" in run(text, "--dry-run", status=2)["problems"][0]
    report = run(text, status=1)
    assert [row["status"] for row in manifest(report)] == ["failed", "done"]
    settings = json.loads((tmp_path / "own/out/2.json").read_text())["settings"]
    assert (settings["prompt"], settings["mask"]) == (
        "a lake at night",
        str(sketches / "b_mask.png"),
    )
    assert load_file(tmp_path / "own/out/2.latent")["latent_tensor"].shape == (1, 4, 4, 4)


def test_other_work_is_never_overwritten(run, tmp_path):
    text = "model: starter\nsize: 32x32\nsteps: 2\nprompt-file: prompts.txt\noutput: out"
    (tmp_path / "own/prompts.txt").write_text("a\r\n\r\nb\r\n")
    run(text)
    before = files(tmp_path / "own/out")
    assert run(text, "--dry-run")["done"] == 2
    (tmp_path / "own/prompts.txt").write_text("a\nc")
    assert "holds other work" in run(text, status=1)["failures"][0]["error"]
    assert before.items() <= files(tmp_path / "own/out").items()
    run(text, "--overwrite")
    assert files(tmp_path / "own/out")["2.png"] != before["2.png"]


def test_a_dry_run_counts_and_writes_nothing(run, tmp_path):
    report = run(SWEEP, "--dry-run")
    assert (report["pictures"], report["problems"]) == (12, [])
    assert report["seconds"] > 0 < report["bytes"]
    assert not (tmp_path / "own/out").exists()
    assert "runs none" in run(SWEEP, "--dry-run", "--steps", 2, status=2)["problems"][0]


def test_shards_make_up_the_whole(run):
    first, second = (run(SWEEP, "--shard", f"{index}/2") for index in (1, 0))
    assert len(first["outputs"]) == len(second["outputs"]) == 6
    assert "manifest" not in first
    assert [row["status"] for row in manifest(second)] == ["done"] * 12


@pytest.mark.sweep(keep=lambda kills: kills == 4)
@pytest.mark.parametrize("kills", [4, 20])
def test_a_batch_killed_at_random_moments_ends_with_the_same_files(
    run, environment, tmp_path, kills
):
    text = (
        QUICK + f"sweep:\n  seed: {{from: 1, to: {2 * kills}}}\n  guidance: [1, 2, 3]\n"
        "save: [pictures, latents, metadata]\noutput: out"
    )
    run(text, "--output", "calm")
    chance = random.Random(1)
    for _ in range(kills):
        command = [OVERPAINT, "run", "own/p.yaml"]
        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE
        ) as process:
            any(b"Saved" in line for line in process.stderr)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
    run(text)
    assert files(tmp_path / "own/out") == files(tmp_path / "calm")


def test_slurm_runs_a_batch_in_parts(run, slurm, tmp_path):
    run(SWEEP, "--dry-run")
    slurm('"$@"; finish', tmp_path, "run", "own/p.yaml", "--threads", "1", "--slurm", "2")
    [table] = (tmp_path / "own/out").glob("*.csv")
    assert [row["status"] for row in manifest({"manifest": table})] == ["done"] * 12


@pytest.fixture
def submit(overpaint, tmp_path):
    """Returns the calls of a mock sbatch. Each starts with the SBATCH_GPUS that it was given."""

    def run(*options, condition="true"):
        (tmp_path / "p.yaml").write_text(QUICK)
        (tmp_path / "sbatch").write_text(
            f'#!/bin/sh\necho "[$SBATCH_GPUS] $*" >> {tmp_path}/calls\n{condition} && echo 7'
        )
        (tmp_path / "sbatch").chmod(0o755)
        flags = [f"--sbatch={option}" for option in options]
        path = f"{tmp_path}:{os.environ['PATH']}"
        overpaint("run", "p.yaml", "--slurm=2", *flags, PATH=path, SBATCH_GPUS="1")
        return (tmp_path / "calls").read_text().splitlines()

    return run


def test_slurms_check_is_not_given_the_tasks_resources(submit):
    kept = "-A lab --partition=long --time 60"
    given = f"--gres=gpu:2 -c 16 {kept} --mem 64G -G2 --exclusive --array=0-1%1 --constr=a100"
    assert submit(*given.split()) == [
        f"[1] --parsable {given} array.sh",
        f"[] --parsable {kept} --dependency=afterany:7 check.sh",
    ]


def test_slurms_check_is_given_them_where_the_cluster_insists(submit):
    calls = submit("--mem=8G", condition='[ -n "$SBATCH_GPUS" ]')
    assert calls[-1] == "[1] --parsable --mem=8G --dependency=afterany:7 check.sh"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ('{"prompt": "hills"},', []),
        (",", []),
        ("steps: 3\n---\n[a], b", []),
        ("steps: 3", ["--set", "sweep.guidance=[3, 9],"]),
        ("steps: 3", ["--set", 'sweep.prompt="a", "b"']),
    ],
)
def test_a_stray_comma_is_refused_at_once(overpaint, tmp_path, text, flags):
    (tmp_path / "p.yaml").write_text(text)
    command = "--data=1000000000", OVERPAINT, "run", "p.yaml", *flags
    assert "stray comma" in overpaint(*command, program="prlimit", status=2).stderr


def test_text_that_yaml_leaves_out_gets_a_notice(run):
    text = QUICK + (
        "negative: #1 blur\n"
        "output: take #2\n"
        "sweep:\n"
        "  prompt:\n"
        "  - hills, #1 wallpaper, lake\n"
        "  - 'café, #2' # a remark\n"
        "  - #3 hills\n"
        "  - !wow hills\n"
        "  - café\n"
        "    in # ff0000\n"
        "  - hills  # a remark\n"
        "  - C# notes\n"
        "sampler: euler #a remark\n"
    )
    expected = [
        'line 5, key negative: YAML reads "#1 blur" as a comment',
        'line 6, key output: YAML reads "#2" as a comment',
        'line 9, key prompt: YAML reads "#1 wallpaper, lake" as a comment',
        'line 11, key prompt: YAML reads "#3 hills" as a comment',
        'line 12, key prompt: YAML reads "!wow" as a tag',
        'line 14, key prompt: YAML reads "# ff0000" as a comment',
    ]
    for saved in (text, text.replace("\n", "\r\n").encode("utf-16")):
        notices = [each for each in run(saved, "--dry-run")["notices"] if "YAML" in each]
        assert [each.split('.yaml", ')[1].split(", so")[0] for each in notices] == expected


@pytest.mark.parametrize(
    ("text", "notice", "pictures"),
    [
        ("sweep: {guidance: [1, 2]}\nguidance: 3", "line 6, key guidance: It is both set and", 2),
        ("guidance: 3\nsweep: {guidance: [1, 2]}", "line 6, key guidance: It is both set and", 2),
        ("prompt-file: p.yaml\nprompt: a", "Both prompt and prompt-file are given", 1),
        ("mask-suffix: _mask.png", "has no effect without an image", 1),
    ],
)
def test_a_key_that_is_not_used_gets_a_notice(run, text, notice, pictures):
    report = run(QUICK + text, "--dry-run")
    assert report["pictures"] == pictures
    assert notice in report["notices"][0]


def test_each_notice_is_given_once_and_in_order(run):
    report = run(QUICK + "prompt: ['<b:c>', '<a:c>', '<b:c>']", "--dry-run")
    assert [text.split()[2] for text in report["notices"] if "<" in text] == ["<b:c>", "<a:c>"]


def test_a_caption_fills_every_mark_and_an_empty_one_is_not_painted(run, tmp_path):
    (tmp_path / "own/sketches/a.txt").write_text(" \n")
    (tmp_path / "own/sketches/b.txt").write_text("lake\nat night\n")
    text = QUICK + "image: sketches\ncaption-suffix: .txt\nprompt: '{caption}, {caption}'"
    report = run(text, status=1)
    assert 'a.txt" is empty' in report["failures"][0]["error"]
    assert manifest(report)[1]["prompt"] == "lake, lake"
    assert "Only the first line" in report["notices"][0]


BOMB = "description: &a " + "x" * 4000 + "\nsweep:\n  prompt: [" + "*a, " * 9000 + "]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "steps: 3\nstrenght: 0.5",
            'p.yaml", line 2, key strenght: There is no such key. The nearest is strength.',
        ),
        ("negative_prompt: a", "The nearest is negative."),
        ("sampler: eular", "The nearest is euler."),
        (
            "\nsweep:\n  guidance:\n  - 2\n  - 700",
            "line 5, key guidance: The setting guidance must be a number from 0 to 100",
        ),
        ("guidance: 7,5", "decimal point"),
        ("steps: 3\nsteps: 4", "line 2, key steps: It is given twice"),
        ("steps: [3, 4]", "a list under sweep"),
        ("prompt: [a|b]", "in quotes"),
        ("output: {index}.png", "in quotes"),
        ("prompt: a: b", "line 1"),
        ("steps: 3\n---\nsteps: 4", "second document"),
        (b"prompt: caf\xe9", "not UTF-8"),
        ("image: nowhere.png", "own/nowhere.png"),
        ("output: '{colour}.png'", "{colour}"),
        ("output: '{index}.jpeg'", "a folder or end in .png"),
        ("output: out/{seed}.TIFF", "a folder or end in .png"),
        ("prompt: a {caption}", "there is no caption"),
        ("image: sketches\nprompt: [a, 'a {caption}']", "there is no caption"),
        ("count: 2\noutput: one.png", "would both be saved"),
        ("sweep: {steps: {from: 1, to: 2, step: 0.5}}", "whole number"),
        ("sweep: {steps: {from: 1, to: 2, step: 0}}", "does not lead"),
        ("format: npy", "no meaning for the job generate"),
        ("version: 2\nfuture: 1", "only up to version 1"),
        ("extends: p.yaml", "in a circle"),
        (
            "sweep: {seed: {from: 1, to: 1000}, steps: {from: 1, to: 1000}}",
            "1000000 pictures, over the limit",
        ),
        (BOMB, "Aliases expand beyond"),
        ("prompt: " + "[" * 100_000, "line 1"),
        ("#" * 2_000_000, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_with_its_place(run, text, cause):
    assert cause in run(text, status=2)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_preset_runs_and_fits_the_schema(overpaint, path):
    jsonschema.validate(
        yaml.safe_load(path.read_text()), json.loads(overpaint("presets", "--schema").stdout)
    )
    assert f"{path.stem}: " in overpaint("presets").stdout
    flags = ["--size", "32x32"] + ["--image", SKETCH] * ("image" not in path.read_text())
    # The hub is not reached, so a filter stands in for an upscaler that would be downloaded.
    flags += ["--upscaler", "lanczos"] * ("upscaler" in yaml.safe_load(path.read_text()))
    flags, result = {
        "embed": (["--model", "starter", "--output", "out"], "written"),
        "tune": (["--model", "starter", "--size", "32x32", "--seconds", "0"], "dispatches"),
        "train": (["--size", "32x32", "--train-steps", "2"], "checkpoint"),
    }.get(yaml.safe_load(path.read_text()).get("job"), (["--model", "starter", *flags], "outputs"))
    assert json.loads(overpaint("run", path.stem, "--json", *flags).stdout)[result]


@pytest.mark.parametrize(
    "text", ["strenght: 1", "steps: 0", "sweep: {sampler: [x]}", "device: cuda:x"]
)
def test_the_schema_refuses_mistakes(overpaint, text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            yaml.safe_load(text), json.loads(overpaint("presets", "--schema").stdout)
        )


def test_a_preset_compiles_graphs(run, tmp_path):
    text = "job: compile\nmodel: starter\nsize: [64x64, 64x128]\nwith-vae: true\noutput: graphs"
    assert len(run(text, "--dry-run")["graphs"]) == 6
    assert not (tmp_path / "own/graphs").exists()
    run(text)
    assert len(list((tmp_path / "own/graphs").glob("*.graph"))) == 6


def test_a_pinned_component_stays(generate):
    report = generate(pin="unet", size="32x32", steps=1)
    assert [part["name"] for part in report["components"] if part["pinned"]] == ["unet"]
