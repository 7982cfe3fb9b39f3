"""Times compiling and loading full-size SDXL's graphs, and makes the acceptance run on SD2.1."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import acceptance  # noqa: E402
from against_diffusers import in_own_process, save_seeded  # noqa: E402
from engine import Engine  # noqa: E402
from places import OVERPAINT  # noqa: E402


def timed(action):
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def start_engine():
    return Engine([OVERPAINT, "engine"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def time_sdxl(scratch):
    model, graphs = scratch / "sdxl", scratch / "sdxl-graphs"
    in_own_process(save_seeded, "sdxl", model)
    command = [
        OVERPAINT,
        "graph",
        "compile",
        "--json",
        "--vae",
        "--model",
        model,
        "--output",
        graphs,
    ]
    report, seconds = timed(lambda: json.loads(subprocess.check_output(command)))
    print("SDXL at 1024x1024, UNet and VAE")
    print(f"  compile            {sum(graph['seconds'] for graph in report['graphs']):.3f} s")
    print(f"  the whole command  {seconds:.3f} s")
    print(
        f"  largest file       {max(path.stat().st_size for path in graphs.iterdir()) / 1e6:.2f} MB"
    )
    with start_engine() as engine:
        loaded = engine.do("load_graphs", {"model": model, "graphs": graphs})["body"]["graphs"]
        print(f"  load               {sum(graph['seconds'] for graph in loaded):.3f} s")
        _, seconds = timed(
            lambda: engine.do("memory", {"model": model}, action="load", component="unet")
        )
        print(f"  read and pack the UNet's weights  {seconds:.1f} s")


def measure_nine_sizes(model):
    sizes = [f"{width}x{height}" for width in (256, 200, 136) for height in (256, 192, 128)]
    with start_engine() as engine:
        held = []
        for size in sizes:
            engine.picture(model=model, size=size, steps=1, guidance=1)
            held.append(engine.status()["host_memory"])
    print(f"Nine sizes take {held[-1] / held[0] - 1:.1%} more than one's {held[0] / 1e9:.2f} GB")


def accept_sd21(scratch, steps):
    in_own_process(save_seeded, "sd21", scratch / "sd21")
    runs = acceptance.run(scratch / "sd21", scratch, steps)
    print(
        f"SD2.1 at 512x512, {runs['eager']['settings'][0]['dtype']}, {steps} steps at strength 0.8"
    )
    for name, run in runs.items():
        stages = (
            f"{stage} {use['seconds']:.1f} s, {use['host_memory']['peak'] / 1e9:.1f} GB"
            for stage, use in run["stages"].items()
        )
        difference = abs(run["pixels"] - runs["compiled"]["pixels"]).mean()
        print(f"  {name:9}differs from compiled by {difference:.4f}; " + "; ".join(stages))
    measure_nine_sizes(scratch / "sd21")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench graphs", description=__doc__)
    parser.add_argument("--steps", type=int, default=5, help="of the acceptance run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        time_sdxl(Path(directory))
    with tempfile.TemporaryDirectory() as directory:
        accept_sd21(Path(directory), options.steps)
