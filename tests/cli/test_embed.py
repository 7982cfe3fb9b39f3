import csv
import json
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from namespaces import in_namespaces
from places import OVERPAINT, RELEASED, SIMULATED, STARTER, shared
from plain_file_system import plain_file_system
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


@pytest.mark.sweep(keep=lambda name, text: text in (LIST, CSV, JSONL))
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


@pytest.fixture
def read_table(embed, tmp_path):
    """Returns the captions by their keys, and the notices."""

    def run(name, text):
        (tmp_path / name).write_text(text)
        report = embed(name, "--output", "out", "--check", status=1)
        assert report["problems"] == []
        captions = {entry["key"]: entry["caption"] for entry in report["preview"]}
        return captions, " ".join(report["notices"])

    return run


QUOTED = ['"open only', "a dog", '"OPEN" sign', 'a 12" record', '"a" and "b"', '"tall', 'is 6"']


@pytest.mark.parametrize(
    "line", ["{text}\t{name}", "{name}\t{text}", "{name}\t{text}\t1"], ids=range(3)
)
def test_a_quotation_mark_in_a_tsv_is_text(read_table, line):
    rows = {f"{number}.png": text for number, text in enumerate(QUOTED)}
    lines = [line.format(name=name, text=text) for name, text in ({"file": "text"} | rows).items()]
    assert read_table("t.tsv", "\n".join(lines))[0] == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("name", "separator"), [("t.tsv", "\t"), ("t.csv", ","), ("t.csv", "\t")])
def test_cells_that_the_csv_module_quoted(read_table, tmp_path, name, separator, quoting):
    texts = [*QUOTED, '"', "two\nlines", "a\ttab, a comma", 'three\n\n"lines"']
    rows = {f"{number}.png": text for number, text in enumerate(texts)}
    with (tmp_path / name).open("w") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [("file", "text"), *rows.items()]
        )
    assert read_table(name, (tmp_path / name).read_text())[0] == rows


def test_a_csv_keeps_quotation_marks_that_enclose_a_part(read_table):
    captions, _ = read_table("t.csv", 'file,text\na,"OPEN" sign\nb,a 12" record\n')
    assert captions == {"a": '"OPEN" sign', "b": 'a 12" record'}


def test_parti_prompts_are_read_as_they_stand(embed):
    table = shared("parti/PartiPrompts.tsv")
    report = embed(table, "--output", "out", "--check", status=1)
    assert (report["captions"]["found"], report["problems"]) == (1632, [])


@pytest.mark.parametrize(
    ("name", "text", "notice"),
    [
        ("t.csv", "filepath,caption\na.png,hills\nb.png,lake\n", ""),
        ("t.csv", "filepath\ttitle\na.png\thills\nb.png\tlake\n", ""),
        ("t.csv", "#,file,caption\n1,a.png,hills\n2,b.png,lake\n", ""),
        ("t.csv", "# file,caption\na.png,hills\nb.png,lake\n", ""),
        ("t.csv", 'My 12" set, v2\n;\nfile;text\na.png;hills\nb.png;lake\n', "1 line above"),
        ("t.csv", "Title,Mine\nCaption,\nfile,text\na.png,hills\nb.png,lake\n", "2 lines above"),
        ("t.tsv", '# file, text\n# "new\nfile\ttext\na.png\thills\nb.png\tlake', "2 lines above"),
        ("t.csv", "file,text,tags\na.png,hills,x\nb.png,lake,y\n", "leaves out tags"),
        ("t.jsonl", '{"file":"a.png","text":"hills"}\n{"image":"b.png","caption":"lake"}', ""),
        (
            "t.jsonl",
            '# Mine\n{"file":"a.png","text":"hills"}\n{"file":"b.png","text":"lake"}',
            "comments",
        ),
    ],
    ids=range(10),
)
def test_columns_are_found(read_table, name, text, notice):
    captions, notices = read_table(name, text)
    assert captions == {"a.png": "hills", "b.png": "lake"}
    assert notice in notices
    assert ("leaves out" in notices or "left out" in notices) == bool(notice)


def test_a_first_caption_with_a_columns_name_is_no_header(embed, read_table, tmp_path):
    captions, _ = read_table("t.tsv", "caption\nlogo,text\nhills\n")
    assert list(captions.values()) == ["logo,text", "hills"]
    (tmp_path / "t.csv").write_text("caption\nlogo, text\nhills\n")
    [problem] = embed("t.csv", "--output", "out", "--check", status=1)["problems"]
    assert problem.startswith("Line 2 ")
    assert "put the caption in quotes" in problem


def test_keys_that_the_first_json_line_lacks(embed, tmp_path):
    lines = [{"id": 1}, {"text": "hills"}, {"text": "lake", "file_name": "b.png"}]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for flags in [(), ("--column", "text", "--path-column", "file_name")]:
        [problem] = embed("t.jsonl", "--output", "out", *flags, status=1)["problems"]
        assert "Line 1 of" in problem
        assert sorted(values(tmp_path / "out")) == ["0000001_xl.npy", "b_xl.npy"]
    assert "no column named alt" in embed("t.jsonl", "--column", "alt", status=2)


def test_text_that_is_left_out_or_joined_is_named(embed, read_table, data):
    (data / "a.txt").write_text("green hills\n\nat dawn")
    (data / "sub dir/é 猫.txt").write_text("snow\n \n")
    (data / "z.v2.txt").write_text("owl " * 76)
    notices = " ".join(embed(data)["notices"])
    assert f'first line is left out of 1 caption, such as "{data}/a.txt"' in notices
    assert 'token 75 is left out of 1 caption, such as that of "z.v2.webp"' in notices
    assert "are one row" in read_table("t.csv", 'text,n\n"open,1\nis 6",2\n')[1]
    assert "set the path column if jpg_url" in read_table("t.csv", "jpg_url,text\na,b\n")[1]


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
        (("inches.csv", "--output", "out"), "opens a quote that is never closed"),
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
    (tmp_path / "inches.csv").write_text('text,n\n"open,1\na 12" record,2\n')
    assert cause in embed(*flags, status=2)
    assert values(tmp_path) == {}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def index_keys(folder):
    return [shard["keys"] for shard in json.loads((folder / "index.json").read_text())["shards"]]


@pytest.mark.parametrize("kind", ["npy", "safetensors"])
def test_a_trial_or_another_input_leaves_finished_work(embed, tmp_path, kind):
    job = *prompts(tmp_path, 6), "--format", kind
    embed(*job, "--limit", 2)
    embed(*job, "--limit", 3)
    embed(*job)
    finished = contents(tmp_path / "out")
    assert embed(*job, "--limit", 2)["written"] == 0
    assert embed(*job, "--limit", 2, "--overwrite")["written"] == 0
    assert "other settings" in embed(*job, "--limit", 2, "--store-dtype", "fp16", status=2)

    (tmp_path / "other.txt").write_text("hills 0\nlake\nsnow\n")
    other = "--prompts", "other.txt", *job[2:]
    assert "another input" in embed(*other, status=2)
    assert "another input" in embed(*other, "--check", status=1)["conflict"]
    assert "No worker is started" in embed(*other, "--slurm", 2, status=2)
    assert contents(tmp_path / "out") == finished

    (tmp_path / "moved.txt").write_text((tmp_path / "prompts.txt").read_text().replace("5", "x"))
    assert embed("--prompts", "moved.txt", *job[2:])["encoded"] == 1
    assert embed(*other, "--overwrite")["encoded"] == 2


def test_the_index_lists_only_a_whole_cache(embed, tmp_path):
    job = *prompts(tmp_path, 4098), "--format", "safetensors"
    embed(*job)
    embed(*job, "--limit", 4096)
    text = (tmp_path / "prompts.txt").read_text()
    (tmp_path / "prompts.txt").write_text("new" + text)
    assert "cut down" in embed(*job, "--limit", 4096, status=2)
    assert list(map(len, index_keys(tmp_path / "out"))) == [4096, 2]
    embed(*job, "--shard", "0/2")
    assert not (tmp_path / "out/index.json").exists()
    (tmp_path / "prompts.txt").write_text("hills 1")
    notices = " ".join(embed(*job)["notices"])
    assert "takes 4095 rows out" in notices
    assert "left 1 shard" in notices


def test_captions_that_are_not_found_leave_the_index(embed, data, tmp_path):
    job = data, "--format", "safetensors", "--output", "out"
    embed(*job)
    embed(*job, "--caption-suffix", ".caption", status=1)
    assert index_keys(tmp_path / "out") == [list(PICTURES)]
    finished = contents(tmp_path / "out")
    (data / next(iter(PICTURES))).with_suffix(".caption").write_text("the only one")
    assert "cannot be read now" in embed(*job, "--caption-suffix", ".caption", status=2)
    assert contents(tmp_path / "out") == finished


def test_the_first_releases_files_count_as_finished(embed, tmp_path):
    out = shutil.copytree(RELEASED / "embeddings", tmp_path / "out")
    job = "--prompts", "out/prompts.txt", "--output", "out", "--store-dtype", "fp16"
    released = contents(out)
    embed(*job)
    embed(*job, "--format", "safetensors")
    embed(*job, "--format", "safetensors", "--limit", 1)
    (tmp_path / "other.txt").write_text("lake\nsnow\n")
    other = "--prompts", "other.txt", *job[2:], "--format", "safetensors"
    assert "another input" in embed(*other, status=2)
    assert "An earlier release made 2 files" in embed(*other[:-2], status=2)
    assert contents(out) == released
    # Only the caption with a "!" was tokenized otherwise than kohya's trainer does it.
    embed(*job, "--format", "kohya")
    changed = [name for name, data in contents(out).items() if data != released[name]]
    assert changed == ["0000001_te_outputs.npz"]


@contextmanager
def paused_job(environment, folder, *flags):
    """A job that is paused after its second file, until the block ends."""
    command = [OVERPAINT, "embed", *prompts(folder, 1500), *flags]
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE) as job:
        while not (folder / "out/0000001_xl.npy").exists():
            assert job.poll() is None
            time.sleep(0.001)
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        try:
            yield job
        finally:
            job.send_signal(signal.SIGCONT)
            job.said = job.communicate()[1].decode()


@pytest.mark.parametrize("has_flock", [True, False])
def test_a_second_job_on_the_same_files_is_refused(embed, environment, tmp_path, has_flock):
    environment |= {} if has_flock else plain_file_system(tmp_path)
    with paused_job(environment, tmp_path) as job:
        said = embed(*prompts(tmp_path, 1500), "--store-dtype", "fp16", status=2)
    assert "Another job is writing" in said
    assert job.returncode == 0
    assert len(contents(tmp_path / "out")) == 1500


@pytest.mark.parametrize(
    ("name", "cause"), [("out", "was removed"), ("out/0000000_xl.npy", "lacks 1 file")]
)
def test_a_job_whose_files_are_removed_fails(environment, tmp_path, name, cause):
    with paused_job(environment, tmp_path) as job:
        subprocess.run(["rm", "-r", tmp_path / name], check=True)
    assert job.returncode == 1
    assert cause in job.said.splitlines()[-1]


@pytest.mark.parametrize("kind", ["npy", "safetensors"])
def test_a_read_only_output_is_refused_before_any_work(environment, tmp_path, kind):
    (tmp_path / "out").mkdir()
    script = 'mount -t tmpfs -o ro none out && "$@"'
    job = OVERPAINT, "embed", *prompts(tmp_path, 50), "--format", kind
    command = [*in_namespaces("--mount"), "sh", "-c", script, "sh", *job]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith('/out": Read-only file system.\n')
    assert "Loading" not in result.stderr


@pytest.mark.sweep(keep=lambda count, kills: kills == 2)
@pytest.mark.parametrize(("count", "kills"), [(600, 2), (3000, 6)])
def test_a_job_that_is_killed_again_and_again_ends_the_same(
    embed, environment, tmp_path, count, kills
):
    job = prompts(tmp_path, count)
    embed(*job[:-1], "calm")
    calm = values(tmp_path / "calm")
    for goal in sorted(random.Random(1).sample(range(count * 5 // 6), kills)):
        with subprocess.Popen(
            [OVERPAINT, "embed", *job], cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not (tmp_path / f"out/{goal:07}_xl.npy").exists():
                time.sleep(0.001)
            process.kill()
        assert values(tmp_path / "out").items() <= calm.items()
    embed(*job)
    assert values(tmp_path / "out") == calm
    assert len(list((tmp_path / "out").iterdir())) == count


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
