"""Measures what `--fast` gains, and what it changes, beside simply taking fewer steps."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[1]))

from places import OVERPAINT  # noqa: E402

PROMPTS = "snowy mountains, lake, at sunset, clouds", "green hills, sunny day", "forest, at night"
WAYS = {"20 steps": ["--steps=20"], "--fast": ["--steps=20", "--fast"], "9 steps": ["--steps=9"]}


def paint(folder, *arguments):
    """Returns the pixels, and the seconds of all but loading."""
    command = [OVERPAINT, "generate", "--json", "--seed=1", "--output", folder / "out.png"]
    result = subprocess.run([*command, *arguments], capture_output=True, check=True)
    report = json.loads(result.stdout)
    seconds = sum(stage["seconds"] for name, stage in report["stages"].items() if name != "load")
    return np.array([Image.open(file) for file in report["outputs"]], float), seconds


def main(options, folder):
    for sampler in options.samplers:
        common = ["--model", options.model, "--sampler", sampler, "--count", str(options.count)]
        rounds = [
            {way: paint(folder, "--prompt", prompt, *common, *WAYS[way]) for way in WAYS}
            for prompt in PROMPTS[: options.rounds]
        ]
        for way in list(WAYS)[1:]:
            ratios = sorted(each["20 steps"][1] / each[way][1] for each in rounds)
            levels = np.mean([abs(each["20 steps"][0] - each[way][0]) for each in rounds])
            print(
                f"{sampler}, {way}: {statistics.median(ratios):.2f} times as fast "
                f"({ratios[0]:.2f} to {ratios[-1]:.2f}), and {levels:.1f} levels from 20 steps"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench fast", description=__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--samplers", nargs="+", default=["dpmpp_2m", "euler_a"])
    parser.add_argument("--count", type=int, default=4, help="pictures for each prompt")
    parser.add_argument("--rounds", type=int, choices=[1, 2, 3], default=3, help="how many prompts")
    with tempfile.TemporaryDirectory() as directory:
        main(parser.parse_args(), Path(directory))
