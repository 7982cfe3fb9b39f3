"""Fails each write, sync and rename of each store in turn, as SQLite's own tests do.

The usual run fails a sample of the calls, and `--all` most calls that differ from the one before.
OVERPAINT_EVERY_FAULT=1 fails every call.
"""

import errno
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image
from places import BUILD, OVERPAINT
from safetensors.numpy import load_file

FAULTS = BUILD / "tests" / "libwrite-faults.so"
EVERY_FAULT = bool(os.environ.get("OVERPAINT_EVERY_FAULT"))

if EVERY_FAULT:
    pytestmark = pytest.mark.timeout(4 * 3600)


@dataclass
class Store:
    # The commands that make the old state and then the new one.
    old: str
    new: str
    # A second run after the failure must end in the new state.
    resumes: bool = False
    # The ending of the file that lists what is done.
    summary: str = ""
    # Only one of this many calls is tried, since the same few calls repeat for each file.
    stride: int = 1


PAINT = "generate --prompt hills --size 16x16 --steps 1 --output a.png --seed"
BATCH = "run p.yaml --overwrite --set sweep.seed="
EMBED = "embed --model starter --output out --overwrite --prompts"
GRAPH = "graph compile --size 16x16 --output graphs"
TUNE = "tune --size 16x16 --iterations 1 --op"
TRAIN = "run train-upscaler --input pictures --size 16x16 --output run --log-every 1 --train-steps"
STORES = {
    "picture": Store(f"{PAINT} 1", f"{PAINT} 2"),
    "batch": Store(f"{BATCH}[1]", f"{BATCH}[2]", resumes=True, summary=".csv"),
    "npy": Store(f"{EMBED} old.txt", f"{EMBED} new.txt", resumes=True),
    "index": Store(
        f"{EMBED} old.txt --format safetensors",
        f"{EMBED} new.txt --format safetensors",
        resumes=True,
        summary="index.json",
    ),
    "graph": Store(f"{GRAPH} --vae", GRAPH),
    "tuning": Store(f"{TUNE} matmul --component text", f"{TUNE} attention"),
    "folders": Store("models add-folder pictures", "models add-folder ."),
    "training": Store(f"{TRAIN} 1", f"{TRAIN} 2", resumes=True, stride=3),
    "export": Store("presets", "models export starter --output exported", stride=11),
}


def content(path, disk):
    """What a file holds, apart from what differs between two runs of one command."""
    if path.suffix == ".npy":
        return np.load(path, allow_pickle=True).item()["prompt_embeds"].tobytes()
    if path.suffix == ".safetensors":
        return {name: tensor.tobytes() for name, tensor in load_file(path).items()}
    if path.parent.name == "tuning":
        return set(json.loads(path.read_text())["dispatches"])
    return re.sub(re.escape(bytes(disk.parent)) + rb"/[\w-]+", b"", path.read_bytes())


def state(disk):
    files = (path for path in disk.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(disk)): content(path, disk) for path in files}


def assert_whole(found, old, new, summary=""):
    assert old.keys() <= found.keys() <= old.keys() | new.keys()
    for name, held in found.items():
        if isinstance(held, set):
            # A tuning file is saved after each search.
            assert old[name] <= held <= new[name]
        elif summary and name.endswith(summary):
            assert held.endswith((b"\r\n", b"]}\n")), name
        else:
            assert any(held == each.get(name) for each in (old, new)), name


@pytest.fixture
def on_disk(run_overpaint, environment, tmp_path):
    """Runs a command in a copy of `source`, which also holds the user's settings and data."""
    start = tmp_path / "start"
    (start / "pictures").mkdir(parents=True)
    for colour in ("teal", "orange"):
        Image.new("RGB", (32, 32), colour).save(start / f"pictures/{colour}.png")
    (start / "old.txt").write_text("snow\n")
    (start / "new.txt").write_text("hills\nlake\n")
    (start / "p.yaml").write_text(
        "model: starter\nsize: 16x16\nsteps: 1\nsave: [pictures, latents, metadata]\noutput: out"
    )

    def run(command, source, name, limit=None, **faults):
        disk = tmp_path / name
        if source != name:
            shutil.rmtree(disk, ignore_errors=True)
            shutil.copytree(tmp_path / source, disk)
        variables = environment | {
            "XDG_CONFIG_HOME": str(disk / "config"),
            "XDG_DATA_HOME": str(disk / "data"),
            "OMP_NUM_THREADS": "1",
            "LD_PRELOAD": str(FAULTS),
            "FAULT_FOLDER": str(disk),
        }
        variables |= {f"FAULT_{key.upper()}": str(value) for key, value in faults.items()}
        command = [OVERPAINT, *command.split()]
        if limit:
            command = ["prlimit", f"--fsize={limit}", *command]
            result = subprocess.run(
                command, cwd=disk, env=variables, capture_output=True, text=True
            )
        else:
            result = run_overpaint(command, disk, variables)
        return result, state(disk)

    return run


def calls_to_fail(calls, stride, extent):
    """The numbers, from 1, of the calls that are made to fail."""
    numbers = list(range(1, len(calls) + 1))
    if EVERY_FAULT:
        return numbers
    if extent == "sample":
        # The first write, the first sync and so on, and the very last call.
        kinds = [call.split()[0] for call in calls]
        return sorted({kinds.index(kind) + 1 for kind in kinds} | {len(calls)})
    # A large file takes many writes, of which the first is enough.
    return [each for each in numbers if each == 1 or calls[each - 1] != calls[each - 2]][::stride]


@pytest.mark.sweep(keep=lambda store, extent: extent == "sample")
@pytest.mark.parametrize("extent", ["sample", "sweep"])
@pytest.mark.parametrize("store", STORES.values(), ids=STORES)
def test_each_failure_leaves_whole_files_and_names_its_cause(on_disk, tmp_path, store, extent):
    result, old = on_disk(store.old, "start", "old")
    assert result.returncode == 0, result.stderr
    result, new = on_disk(store.new, "old", "new", log=tmp_path / "calls")
    assert result.returncode == 0, result.stderr
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls

    result, found = on_disk(store.new, "old", "limited", limit=20)
    assert result.returncode == 1
    assert "File too large" in result.stderr.splitlines()[-1]
    assert_whole(found, old, new)

    def fail(number):
        call = calls[number - 1]
        cause = errno.ENOSPC if call.startswith("write") else errno.EIO
        name = f"failing-{number}"
        result, found = on_disk(store.new, "old", name, at=number, errno=cause)
        if result.returncode == 0:
            assert found == new, call
        else:
            assert os.strerror(cause) in result.stderr, call
        # After a transient fault the job goes on, and its summary lists the failed item.
        assert_whole(found, old, new, store.summary if cause == errno.EIO else "")
        if store.resumes and found not in resumed:
            resumed.append(found)
            result, found = on_disk(store.new, name, name)
            assert result.returncode == 0, call
            # As after Ctrl-C, a checkpoint that was saved without its preview stays without one.
            assert previews | found == new, call
        shutil.rmtree(tmp_path / name)

    resumed = [old, new]
    previews = {name: held for name, held in new.items() if name.endswith("K.png")}
    for number in calls_to_fail(calls, store.stride, extent):
        fail(number)


def test_a_file_system_without_unnamed_files_is_left_clean(on_disk):
    _, old = on_disk(f"{PAINT} 1", "start", "old", nfs=1)
    # The write, the sync and the rename.
    for number in (1, 2, 3):
        result, found = on_disk(f"{PAINT} 2", "old", "full", nfs=1, at=number)
        assert (result.returncode, found) == (1, old)
    result, found = on_disk(f"{PAINT} 2", "old", "full", nfs=1, at=5)
    assert (result.returncode, found.keys()) == (0, old.keys())
    assert found != old


def test_a_full_disk_stops_a_batch_and_replaces_none_of_a_pictures_files(on_disk):
    _, old = on_disk(f"{BATCH}[1,2,3]", "start", "old")
    # The third write is the picture's, after those of its latents and its metadata.
    result, found = on_disk(f"{BATCH}[4,5,6]", "old", "full", at=5, persists=1)
    assert found == old
    assert '1.png": No space left on device. What was saved is kept' in result.stderr
    assert "Picture 2" not in result.stderr


def test_a_replaced_file_keeps_its_mode_and_the_link_to_it(generate, tmp_path):
    (tmp_path / "kept.png").write_text("older")
    (tmp_path / "kept.png").chmod(0o600)
    (tmp_path / "out.png").symlink_to("kept.png")
    generate(size="16x16", steps=1)
    assert (tmp_path / "out.png").is_symlink()
    assert (tmp_path / "kept.png").stat().st_mode & 0o777 == 0o600
    assert Image.open(tmp_path / "kept.png").size == (16, 16)
