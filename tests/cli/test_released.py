"""Files that a release wrote still open. tests/released has them, and says how they were made."""

import csv
import json
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from places import RELEASED, STARTER
from safetensors.numpy import load_file

# The folder in which the files were made. Some of them hold paths below it.
ORIGINAL_FOLDER = "/tmp/overpaint-fixtures/cli"


@pytest.fixture
def report(overpaint):
    return lambda *arguments: json.loads(overpaint(*arguments, "--json").stdout)


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(RELEASED / name, tmp_path / name)


def test_a_pictures_settings(report):
    read = report("info", RELEASED / "picture.png")
    assert (read["tool"], read["not_honoured"]) == ("Overpaint", [])
    assert read["settings"] == {
        "model": "starter", "lora": ["ink:0.5"], "prompt": "(green:1.2) hills, café",
        "negative": "fog", "emphasis": "original", "profile": "diffusers", "strength": 0.5,
        "steps": 4, "guidance": 2.5, "seed": 7, "sampler": "dpmpp_2m", "schedule": "karras",
        "size": "32x32",
    }  # fmt: skip


def test_a_presets_finished_outputs_are_kept_and_a_missing_one_is_made(report, copy):
    sweep = copy("sweep")
    finished = {path: path.read_bytes() for path in sweep.glob("out/2.*")}
    assert len(finished) == 3
    assert report("run", sweep / "p.yaml", "--dry-run")["done"] == 2
    for path in sweep.glob("out/3.*"):
        path.unlink()
    outputs = report("run", sweep / "p.yaml")["outputs"]
    assert [Path(path).name for path in outputs] == ["2.png", "3.png"]
    assert {path: path.read_bytes() for path in finished} == finished
    made, released = (
        json.loads((folder / "out/3.json").read_text())["settings"]
        for folder in (sweep, RELEASED / "sweep")
    )
    # These two depend on the machine.
    assert made | {"device": "", "dtype": ""} == released | {"device": "", "dtype": ""}
    assert load_file(sweep / "out/3.latent")["latent_tensor"].shape == (1, 4, 2, 2)


def test_graphs_run_and_paint_what_a_new_compilation_does(generate, tmp_path):
    settings = {"model": "starter", "size": "16x16", "steps": 4, "seed": 1, "dtype": "fp32"}
    settings |= {"image": RELEASED / "pictures/a.png", "device": "cpu"}
    loaded = generate(graphs=RELEASED / "graphs", output="loaded.png", **settings)
    assert [graph["origin"] for graph in loaded["graphs"]] == ["loaded"] * 3
    generate(**settings)
    first, second = (Image.open(tmp_path / name) for name in ("loaded.png", "out.png"))
    assert abs(np.asarray(first, int) - np.asarray(second)).max() <= 1


def test_tuning_records_are_found_by_their_names(report, tmp_path):
    shape = "--model=starter", "--size=16x16", "--dtype=fp32", "--device=cpu"
    tune = "tune", *shape, "--op=attention"
    # A record holds only under the conditions that it names, so it is given this machine's.
    report(*tune, "--seconds=0", "--iterations=1", "--output=own.json")
    [own] = json.loads((tmp_path / "own.json").read_text())["dispatches"].values()
    tuning = json.loads((RELEASED / "tuning.json").read_text())
    for record in tuning["dispatches"].values():
        record["conditions"] = own["conditions"]
    (tmp_path / "tuning.json").write_text(json.dumps(tuning))

    checked = report(*tune, "--check", "--output=tuning.json")
    assert checked["left"] == 0
    assert {each["name"]: each["seconds_after"] for each in checked["dispatches"]} == {
        name: record["seconds"][record["kernel"]] for name, record in tuning["dispatches"].items()
    }


def test_the_items_of_a_slurm_job(report, tmp_path):
    job = "--model=starter", "--prompts", "--output=out"
    assert report("embed", RELEASED / "input.items", *job, "--shard=0/1")["written"] == 2
    (tmp_path / "prompts.txt").write_text('green hills\n"é" 猫\n')
    assert report("embed", "prompts.txt", *job)["files"]["current"] == 2


def test_pairs_need_not_be_encoded_again(report, copy):
    pairs = copy("pairs")
    flags = "--vae=starter", "--scale=2", "--size=32x32", "--dtype=fp32", f"--output={pairs}"
    prepared = report("adapter", "prepare", RELEASED / "pictures", *flags)
    assert (prepared["pairs"], prepared["encoded"]) == (2, 0)


def test_a_training_run_resumes_and_its_checkpoint_enlarges(report, generate, copy, tmp_path):
    def log():
        return list(csv.DictReader((tmp_path / "runs/x2.csv").read_text().splitlines()))

    copy("pairs")
    with tarfile.open(RELEASED / "runs.tar.xz") as archive:
        for member in archive:
            (tmp_path / "runs").mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    before = log()
    train = "adapter", "train", "pairs", "--name=x2", "--output=runs"
    assert report(*train, "--resume", "--steps=3")["step"] == 3
    assert log()[:2] == before
    # The released checkpoint's held-out loss was 1.292815, and one step changes it little.
    assert float(log()[2]["held_out_loss"]) == pytest.approx(1.292815, abs=1e-3)

    upscaler = "runs/x2_e0.002K.safetensors"
    picture = RELEASED / "pictures/a.png"
    [used] = generate(image=picture, size="64x64", steps=2, upscaler=upscaler)["settings"]
    assert used["upscaler"] == upscaler


def test_the_librarys_folders_and_index(report, copy, tmp_path):
    library = copy("library")
    # The index holds for a file of this time.
    os.utime(library / "models/loras/ink.safetensors", ns=(0, 1_798_530_945_566_209_148))
    for name, folder in (("folders.json", "config"), ("library.json", "cache")):
        text = (library / name).read_text().replace(ORIGINAL_FOLDER, str(library))
        (tmp_path / folder / "overpaint").mkdir(parents=True)
        (tmp_path / folder / "overpaint" / name).write_text(text)
    listed = report("models", "list")
    assert listed["problems"] == []
    [entry] = listed["files"]
    assert (entry["name"], entry["kind"], entry["context_width"]) == ("ink", "lora", 32)
    assert entry["source"] == str(library / "models/loras/ink.safetensors")


def test_a_models_description_and_defaults(inspect, tmp_path):
    shutil.copytree(STARTER, tmp_path / "mine")
    shutil.copyfile(RELEASED / "overpaint.json", tmp_path / "mine/overpaint.json")
    model = inspect("mine")
    assert model["description"].startswith("A small demonstration")
    assert model["defaults"].items() >= {"steps": 20, "guidance": 3, "strength": 0.75}.items()
