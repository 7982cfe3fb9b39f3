import json
import os
import random
import shutil
import subprocess
import time

import numpy as np
import pytest
from namespaces import in_namespaces
from places import OVERPAINT, SIMULATED, STARTER
from safetensors.numpy import load_file, save_file

PICTURES = {"a.png": "green hills", "sub dir/é 猫.JPG": 'snow, "ice"; night', "z.v2.webp": ""}


@pytest.fixture
def embed(overpaint):
    def run(*flags, status=0, **variables):
        result = overpaint("embed", "--json", *flags, status=status, **variables)
        return json.loads(result.stdout) if result.stdout else result.stderr.splitlines()[-1]

    return run


@pytest.fixture
def data(tmp_path):
    for name, caption in PICTURES.items():
        picture = tmp_path / "data" / name
        picture.parent.mkdir(parents=True, exist_ok=True)
        picture.touch()
        picture.with_suffix(".txt").write_text(caption)
    return tmp_path / "data"


def prompts(folder, count):
    (folder / "prompts.txt").write_text("".join(f"hills {number}\n" for number in range(count)))
    return "--prompts", "prompts.txt", "--output", "out"


def values(folder):
    """Every .npy file under a folder, by its relative name."""
    return {
        str(path.relative_to(folder)): np.load(path, allow_pickle=True)
        .item()["prompt_embeds"]
        .tobytes()
        for path in folder.rglob("*.npy")
    }


LIST = "".join(f"{name}\n" for name in PICTURES)
CSV = 'file_name,text\na.png,green hills\nsub dir/é 猫.JPG,"snow, ""ice""; night"\nz.v2.webp,\n'
JSONL = "".join(
    json.dumps({"image_path": name, "caption": text}) + "\n" for name, text in PICTURES.items()
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", LIST),
        ("list.txt", "".join(f'  "./{name}" \n' for name in PICTURES)),
        ("table.csv", CSV),
        (
            "table.CSV",
            CSV.replace("file_name,text", "File Name; Text;")
            .replace("png,", "png;")
            .replace("JPG,", "JPG;")
            .replace("webp,", "webp;")
            + ";;\n",
        ),
        ("table.csv", "sep=,\n" + CSV.replace("; night", ";\nnight")),
        (
            "table.tsv",
            "path\tcaption\n" + "".join(f"{name}\t{text}\n" for name, text in PICTURES.items()),
        ),
        ("table.jsonl", JSONL),
    ],
    ids=range(7),
)
def test_lists_as_people_save_them_equal_the_tree(embed, data, tmp_path, name, text):
    embed(data, "--output", "clean")
    clean = values(tmp_path / "clean")
    assert sorted(clean) == ["a_xl.npy", "sub dir/é 猫_xl.npy", "z.v2_xl.npy"]
    for encoding, newline in [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n\r\n"),
        ("utf-8", "\r"),
    ]:
        (data / name).write_bytes(
            ("\n" + text).replace("\n", newline).rstrip("\r\n").encode(encoding)
        )
        embed(data / name, "--output", "out")
        assert values(tmp_path / "out") == clean, (encoding, newline)
        shutil.rmtree(tmp_path / "out")


def test_a_caption_as_people_save_it_is_the_same_caption(embed, data):
    assert embed(data)["written"] == 3
    for saved in ["\ufeffgreen hills\r\nsecond".encode(), " green hills\t\r".encode("utf-16")]:
        (data / "a.txt").write_bytes(saved)
        assert embed(data)["files"]["current"] == 3


def test_bad_items_are_listed_and_the_rest_finish(embed, data):
    for name, caption in {
        "latin": b"caf\xe9",
        "wide": "ab".encode("utf-16le"),
        "vast": b"a" * 20_001,
        "long": b"a " * 76,
        "twin": b"green hills",
    }.items():
        (data / f"{name}.png").touch()
        (data / f"{name}.txt").write_bytes(caption)
    (data / "other.png").touch()
    (data / "other.caption").touch()
    (data / "._a.png").touch()
    (data / "loop").symlink_to(".")
    report = embed(data, status=1)
    assert report["captions"] == {
        "found": 5,
        "missing": 1,
        "empty": 1,
        "too_long": 1,
        "duplicate": 1,
        "pending": 5,
    }
    assert (report["written"], report["encoded"]) == (5, 4)
    causes = ['latin.txt" is not UTF-8', "ends in .caption", "over the limit", "zero byte"]
    assert all(cause in problem for cause, problem in zip(causes, report["problems"], strict=True))
    loaded = [part["name"] for part in report["components"] if part["state"] != "offline"]
    assert loaded == ["text_encoder"]


def test_paths_are_rewritten_and_suffixes_chosen(embed, data, tmp_path):
    (data / "a.tags").write_text("first")
    (data / "sub dir/é 猫_niji.txt").write_text("second")
    (tmp_path / "list.txt").write_text("D:\\set\\a.png\nD:\\set\\sub dir\\é 猫.JPG\nnever read")
    rules = (
        "--rewrite",
        f"D:\\set={data}",
        "--caption-suffix",
        "tags",
        "--suffix-for",
        "sub dir=_niji.txt",
    )
    report = embed("list.txt", "--check", "--limit", 2, *rules, status=1)
    assert [entry["caption"] for entry in report["preview"]] == ["first", "second"]
    assert values(tmp_path) == {}


def test_a_second_run_does_only_what_is_missing_damaged_or_stale(embed, tmp_path):
    job = prompts(tmp_path, 8)
    embed(*job)
    sound = values(tmp_path / "out")
    files = sorted((tmp_path / "out").iterdir())
    files[0].unlink()
    os.truncate(files[1], 3000)
    os.truncate(files[2], 0)
    for path in files[3:5]:
        status = path.stat()
        path.write_bytes(path.read_bytes()[:2000] + b"rot!" + path.read_bytes()[2004:])
    os.utime(files[4], ns=(status.st_atime_ns, status.st_mtime_ns))
    files[5].touch()
    assert embed(*job)["written"] == 4
    assert embed(*job, "--verify")["written"] == 1
    assert values(tmp_path / "out") == sound

    (tmp_path / "prompts.txt").write_text((tmp_path / "prompts.txt").read_text().replace("7", "x"))
    assert embed(*job)["written"] == 1
    model = shutil.copytree(STARTER, tmp_path / "copy")
    assert embed(*job, "--model", model)["written"] == 0
    weights = load_file(model / "text_encoder/model.safetensors")
    save_file(
        {name: x * 1.01 for name, x in weights.items()}, model / "text_encoder/model.safetensors"
    )
    assert embed(*job, "--model", model)["written"] == 8
    assert embed(*job, "--model", model, "--store-dtype", "fp16")["written"] == 8


def test_another_tools_file_is_kept_unless_it_may_be_replaced(embed, data):
    np.save(data / "a_xl.npy", np.ones(500))
    report = embed(data)
    assert (report["written"], report["files"]["foreign"]) == (2, 1)
    assert np.load(data / "a_xl.npy").sum() == 500
    assert embed(data, "--overwrite")["written"] == 1


def test_an_edited_shard_keeps_its_other_rows(embed, tmp_path):
    job = *prompts(tmp_path, 4100), "--format", "safetensors"
    embed(*job)
    shards = json.loads((tmp_path / "out/index.json").read_text())["shards"]
    assert [len(shard["keys"]) for shard in shards] == [4096, 4]
    before = load_file(tmp_path / "out" / shards[0]["file"])["prompt_embeds"]
    (tmp_path / "prompts.txt").write_text("new\n" + (tmp_path / "prompts.txt").read_text())
    assert embed(*job)["encoded"] == 2
    assert (
        load_file(tmp_path / "out" / shards[0]["file"])["prompt_embeds"][1:] == before[:-1]
    ).all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("data",), '"a.jpg" and "a.png" would both write'),
        (("nowhere.txt",), "No such file"),
        (("empty.txt",), "lists nothing"),
        (("--prompts", "data/a.txt"), "need an output folder"),
        (("t.csv", "--column", "alt"), "no column named alt, but has text"),
        (("t.csv", "--output", "out"), "Line 2 of"),
        (("data", "--tokens", 150), "Only the kohya"),
        (("data", "--store-dtype", "bf16"), "NumPy has no bf16"),
        (("data", "--shard", "2/2"), "from 0"),
        (("data", "--rewrite", "old"), "OLD=NEW"),
    ],
)
def test_a_wrong_job_is_refused_before_it_starts(embed, data, tmp_path, flags, cause):
    (data / "a.jpg").touch()
    (tmp_path / "empty.txt").write_text("\n \n")
    (tmp_path / "t.csv").write_text('text\n"never closed\nnext\n')
    assert cause in embed(*flags, status=2)
    assert values(tmp_path) == {}


def test_a_job_that_is_killed_again_and_again_ends_the_same(embed, environment, tmp_path):
    job = prompts(tmp_path, 3000)
    embed(*job[:-1], "calm")
    calm = values(tmp_path / "calm")
    for goal in sorted(random.Random(1).sample(range(2500), 6)):
        with subprocess.Popen(
            [OVERPAINT, "embed", *job], cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not (tmp_path / f"out/{goal:07}_xl.npy").exists():
                time.sleep(0.001)
            process.kill()
        assert values(tmp_path / "out").items() <= calm.items()
    embed(*job)
    assert values(tmp_path / "out") == calm
    assert len(list((tmp_path / "out").iterdir())) == 3000


def test_a_full_disk_stops_the_job_cleanly(embed, environment, tmp_path):
    job = prompts(tmp_path, 200)
    (tmp_path / "out").mkdir()
    script = 'mount -t tmpfs -o size=500k none out && "$@"; echo $?; cp -a out kept'
    command = [*in_namespaces("--mount"), "sh", "-c", script, "sh", OVERPAINT, "embed", *job]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.stdout == "1\n"
    assert "No space left on device. What was written is kept" in result.stderr.splitlines()[-1]
    kept = len(values(tmp_path / "kept"))
    assert 0 < kept == len(list((tmp_path / "kept").iterdir()))
    assert embed(*job[:-1], "kept")["written"] == 200 - kept


def test_shards_make_up_the_whole(embed, tmp_path):
    job = prompts(tmp_path, 10)
    assert embed(*job, "--shard", "0/3")["written"] == 4
    assert embed(*job, RANK="2", WORLD_SIZE="3", LOCAL_RANK="2")["written"] == 3
    assert embed(*job, "--check", "--parts", 3, status=1)["unfinished_parts"] == [1]
    assert embed(*job)["written"] == 3


def test_each_card_gets_a_worker(overpaint, tmp_path):
    job = prompts(tmp_path, 5)
    result = overpaint("embed", *job, "--device", "all", program=SIMULATED)
    assert "cuda:0: Wrote 3 files" in result.stderr
    assert "cuda:2: Wrote 2 files" in result.stderr
    overpaint("embed", *job[:-1], "cpu", "--dtype", "fp32")
    for name, on_cpu in values(tmp_path / "cpu").items():
        on_card = np.frombuffer(values(tmp_path / "out")[name], "f4")
        assert abs(on_card - np.frombuffer(on_cpu, "f4")).max() < 0.05


def test_slurm_names_a_killed_part_and_finishes_after_it_is_run_again(slurm, tmp_path):
    work = tmp_path / "it's $here"
    work.mkdir()
    job = *prompts(work, 3 * 4096), "--format", "safetensors", "--threads", "1", "--slurm", "3"
    script = """
        "$@" && echo changed > prompts.txt && cd out/slurm-*
        until grep -qs 'captions found' part-1.log; do sleep 0.02; done
        scancel --full --signal=KILL 1_1
        finish; cp check.log first.log; ls .. > first.txt
        sbatch --array=1 array.sh; finish; sbatch check.sh; finish
    """
    slurm(script, work, "embed", *job)
    [logs] = (work / "out").glob("slurm-*")
    assert "sbatch --array=1 array.sh" in (logs / "first.log").read_text()
    assert "index.json" not in (logs / "first.txt").read_text()
    shards = json.loads((work / "out/index.json").read_text())["shards"]
    assert [len(shard["keys"]) for shard in shards] == [4096] * 3
