import json
import subprocess
import time

import pytest
from places import OVERPAINT, SIMULATED

SMALL = ("--size", "64x64", "--iterations", "1", "--device", "cpu")


@pytest.fixture
def tune(overpaint):
    return lambda *flags: json.loads(overpaint("tune", "--json", *SMALL, *flags).stdout)


@pytest.fixture
def kernels(overpaint):
    """Returns the kernels that a new process chooses for the UNet."""

    def run(*flags):
        overpaint("graph", "compile", "--size=64x64", "--device=cpu", "--output=graphs", *flags)
        [graph] = json.loads(overpaint("graph", "inspect", "--json", "graphs").stdout)["graphs"]
        return graph["kernels"]

    return run


def edit_records(path, **changes):
    tuning = json.loads(path.read_text())
    for record in tuning["dispatches"].values():
        record |= changes
    path.write_text(json.dumps(tuning))


def test_the_fastest_kernel_is_kept_and_not_searched_again(tune, tmp_path):
    first = tune("--component", "all", "--dump", "dump")
    networks = {"unet", "vae_encoder", "vae_decoder", "text_encoder"}
    assert {each["network"] for each in first["dispatches"]} == networks
    assert len(list(tmp_path.glob("dump/*.json"))) == len(first["dispatches"])
    [file] = tmp_path.glob("data/overpaint/tuning/*.json")
    records = json.loads(file.read_text())["dispatches"]
    tried = {kernel for record in records.values() for kernel in record["seconds"]}
    assert tried > {"direct", "direct/48", "winograd", "winograd/24", "reference"}
    for record in records.values():
        assert record["seconds"][record["kernel"]] <= 1.0301 * min(record["seconds"].values())
    again = tune("--component", "all")["dispatches"]
    assert again == [each | {"searched": False} for each in first["dispatches"]]


def test_new_processes_follow_the_records_while_they_are_fresh(tune, kernels, generate, tmp_path):
    usual = kernels()
    report = tune("--op", "conv")
    assert all(each["name"].startswith("conv") for each in report["dispatches"])
    file = tmp_path / report["file"]
    edit_records(file, kernel="direct/48")
    assert kernels()["direct/48"] == sum(each["count"] for each in report["dispatches"])
    assert kernels("--untuned") == usual
    other = file.rename(tmp_path / "other.json")
    assert kernels() == usual
    assert "direct/48" in kernels("--tuning", other)
    assert generate(size="64x64", steps=1, tuning=other)["outputs"]
    for stale in ({"kernel": "direct/7"}, {"kernel": "direct/48", "conditions": "another"}):
        edit_records(other, **stale)
        assert kernels("--tuning", other) == usual


def test_a_search_that_was_cut_short_goes_on(tune, environment, tmp_path):
    first = tune("--seconds", "0", "--output", "t.json")
    assert (len(first["dispatches"]), first["left"] > 20) == (1, True)
    command = [OVERPAINT, "tune", *SMALL, "--iterations=9", "--output", tmp_path / "t.json"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        while len(json.loads((tmp_path / "t.json").read_text())["dispatches"]) < 3:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    last = tune("--output", "t.json")
    assert last["left"] == 0
    assert 3 <= sum(not each["searched"] for each in last["dispatches"]) < len(last["dispatches"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "JSON"), ('{"version": 2}', "version 1"), ('{"version": 1}', "dispatches")],
)
def test_a_damaged_file_is_named_and_kept(tune, overpaint, generate, tmp_path, text, cause):
    file = tmp_path / tune("--seconds", "0")["file"]
    file.write_text(text)
    quick = {"size": "64x64", "steps": 1, "device": "cpu"}
    assert "The usual kernels run instead" in " ".join(generate(**quick)["notices"])
    assert cause in generate(tuning=file, status=2, **quick)
    assert cause in overpaint("tune", *SMALL, status=2).stderr
    assert file.read_text() == text


def test_a_gpu_has_algorithms_and_launch_shapes_to_choose_among(overpaint, tmp_path):
    overpaint("tune", "--size=32x32", "--iterations=1", "--output=t.json", program=SIMULATED)
    records = json.loads((tmp_path / "t.json").read_text())["dispatches"].values()
    tried = {kernel for record in records for kernel in record["seconds"]}
    assert tried > {"cudnn", "cublaslt/3", "group_norm/512", "reference"}


def test_a_preset_tunes_several_sizes_and_dumps_beside_itself(overpaint, tmp_path):
    (tmp_path / "sub").mkdir()
    preset = tmp_path / "sub/t.yaml"
    preset.write_text("{job: tune, model: starter, op: norm, size: [64x64, 128x64], dump: ops}")
    report = json.loads(overpaint("run", preset, "--json", "--set=iterations=1").stdout)
    names = " ".join(dispatch["name"] for dispatch in report["dispatches"])
    assert "2x8x8x" in names
    assert "2x8x16x" in names
    assert list(tmp_path.glob("sub/ops/*.json"))
