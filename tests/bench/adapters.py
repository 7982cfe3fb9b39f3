"""Trains both adapters on drawn landscapes, beside simple baselines and PyTorch's own step."""

import argparse
import json
import random
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS.parent / "resources/starter/training")]

import numpy as np  # noqa: E402
import torch  # noqa: E402
from landscapes import landscape  # noqa: E402
from PIL import Image  # noqa: E402
from places import OVERPAINT  # noqa: E402
from safetensors.torch import load_file  # noqa: E402
from torch.nn.functional import interpolate, l1_loss  # noqa: E402
from train import train_vae  # noqa: E402

NETWORKS = runpy.run_path(TESTS / "reference/adapters.py")
BATCH = 4


def adapter(*arguments):
    command = [OVERPAINT, "adapter", *map(str, arguments), "--json", "--device=cpu"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def read_pairs(folder, part):
    names = json.loads((folder / "pairs.json").read_text())[part]
    files = [load_file(folder / f"pairs/{name}.safetensors") for name in names]
    return [torch.stack([file[key] for file in files]) for key in ("source", "target")]


def best_linear_map(source, target):
    """The affine map of each pixel with the least L1 loss, by reweighted least squares."""

    def rows(x):
        return torch.nn.functional.pad(x.movedim(1, -1), (0, 1), value=1)

    inputs, columns = rows(source).flatten(0, 2).double(), []
    for wanted in target.transpose(0, 1).flatten(1).double():
        weights = torch.ones_like(wanted)
        for _ in range(30):
            column = torch.linalg.solve(inputs.T * weights @ inputs, inputs.T * weights @ wanted)
            weights = 1 / (inputs @ column - wanted).abs().clamp_min(1e-4)
        columns.append(column.float())
    return lambda x: (rows(x) @ torch.stack(columns, 1)).movedim(-1, 1)


def pytorch_step_seconds(kind, source, target):
    network = NETWORKS[kind]().to(memory_format=torch.channels_last)
    for name, module in list(network.named_modules()):
        if name.endswith("long"):
            module.append(torch.nn.Dropout(0.1))
    optimiser = torch.optim.AdamW(network.parameters(), 5e-4, betas=(0.5, 0.95))
    runs = []
    for _ in range(40):
        start = time.perf_counter()
        l1_loss(network(source[:BATCH]), target[:BATCH]).backward()
        optimiser.step()
        optimiser.zero_grad()
        runs.append(time.perf_counter() - start)
    return statistics.mean(runs[5:])


def main(options, work):
    (work / "pictures").mkdir(parents=True, exist_ok=True)
    pictures = [landscape(10_000 + seed)[0] for seed in range(options.pictures)]
    for index, picture in enumerate(pictures):
        Image.fromarray(picture).save(work / f"pictures/{index}.png")
    if not (work / "vae").exists():
        torch.manual_seed(1)
        random.seed(1)
        second = train_vae(torch.from_numpy(np.stack(pictures)), options.vae_minutes)
        second.save_pretrained(work / "vae")
    for kind, flags in {
        "interposer": ["--to-vae", work / "vae", "--size=128x128"],
        "upscaler": ["--scale=2", "--size=64x64"],
    }.items():
        data = work / kind
        adapter("prepare", work / "pictures", "--vae=starter", *flags, "--output", data)
        run = ["--name", kind, "--steps", options.steps, "--batch", BATCH, "--log-every=25"]
        report = adapter("train", data, *run, "--output", work / "runs")
        training, (source, target) = read_pairs(data, "training"), read_pairs(data, "held_out")
        theirs = pytorch_step_seconds(kind, *training)
        if kind == "interposer":
            baseline, guess = "the best linear map", best_linear_map(*training)(source)
        else:
            baseline, guess = "bicubic", interpolate(source, scale_factor=2, mode="bicubic")
        print(
            f"{kind}: held-out L1 {report['held_out_loss']:.3f}, "
            f"{baseline} {l1_loss(guess, target):.3f}; "
            f"a step {report['seconds_per_step']:.3f} s, PyTorch {theirs:.3f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench adapters", description=__doc__)
    parser.add_argument("--pictures", type=int, default=400)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--vae-minutes", type=float, default=2, help="summed over cores")
    parser.add_argument("--keep", type=Path, help="a folder to leave the runs in")
    with tempfile.TemporaryDirectory() as directory:
        given = parser.parse_args()
        main(given, given.keep or Path(directory))
