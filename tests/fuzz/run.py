"""Builds the parsers with libFuzzer and the sanitizers, and fuzzes each from a few real inputs."""

import io
import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors.torch import save

ROOT = Path(__file__).resolve().parents[2]
SANITIZE = [
    "-fsanitize=fuzzer,address,undefined",
    "-fno-sanitize-recover=all",
    "-fno-sanitize=vptr",
]
SOURCES = [
    "parsers_fuzzer", "safetensors", "pickle", "pickled_tensors", "prompt", "graph_file",
    "graph_json", "validation", "json", "config",
]  # fmt: skip


def build(folder):
    """The parsers are compiled again, and all that they call comes from the ordinary build."""
    commands = json.loads((folder.parent / "compile_commands.json").read_text())
    entry = next(entry for entry in commands if "fuzz_targets" in entry["command"])

    def compile_one(name):
        [source] = [*ROOT.glob(f"core/*/{name}.cpp"), *ROOT.glob(f"tests/fuzz/{name}.cpp")]
        words = entry["command"].replace('\\"', '"').split()
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith(("-I", "-D", "-isystem", "-std")) or before == "-isystem"
        ]
        output = folder / f"{name}.o"
        flags = [*kept, *SANITIZE, "-O1", "-gline-tables-only", "-fPIC"]
        subprocess.run(["clang++-19", *flags, "-c", source, "-o", output], check=True)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, SOURCES))
    listing = ["ninja", "-C", folder.parent, "-t", "commands", "-s", "bin/overpaint-probe"]
    link = subprocess.check_output(listing, text=True).split()
    libraries = [
        word for word in link if word.startswith("-Wl,") or ".so" in word or word.endswith(".a")
    ]
    command = [
        "clang++-19",
        *SANITIZE,
        # The libraries are built in batches, which hold the parsers too. The first ones count.
        "-Wl,--allow-multiple-definition",
        *objects,
        *libraries,
        "-l:libgomp.so.1",
        "-o",
        folder / "fuzzer",
    ]
    subprocess.run(command, cwd=folder.parent, check=True)


def seeds():
    tensors = {"a.weight": torch.ones(2, 3).half(), "b": torch.zeros(0), "c": torch.tensor(1)}
    archive = io.BytesIO()
    torch.save({"state_dict": torch.nn.Linear(2, 3).state_dict(), "x": {"y": tensors}}, archive)
    return {
        "safetensors": save(tensors, {"format": "pt"}),
        "pickle": zipfile.ZipFile(archive).read("archive/data.pkl"),
        "prompt": rb"a ((cat:1.2) [b|c] \( BREAK [d:e:0.5] AND <lora:x:0.5:unet=1> # note",
        "graph": (ROOT / "tests/core/format_1.graph").read_bytes().split(b"\n", 1)[1],
    }


if __name__ == "__main__":
    work, seconds = Path(sys.argv[1]).resolve() / "fuzz", sys.argv[2]
    work.mkdir(exist_ok=True)
    build(work)
    for parser, seed in seeds().items():
        (work / parser).mkdir(exist_ok=True)
        (work / parser / "seed").write_bytes(seed)
        print(f"Fuzzing the {parser} parser", flush=True)
        options = [
            f"-max_total_time={seconds}",
            "-timeout=10",
            "-verbosity=0",
            "-print_final_stats=1",
        ]
        variables = os.environ | {"FUZZED_PARSER": parser, "ASAN_OPTIONS": "detect_leaks=0"}
        subprocess.run([work / "fuzzer", *options, parser], cwd=work, env=variables, check=True)
