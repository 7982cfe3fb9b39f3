"""Times the wait for a model's first step, and the built-in model beside busy processes."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from places import OVERPAINT  # noqa: E402


def generating(folder, *arguments):
    command = [OVERPAINT, "generate", "--prompt=hills", "--output", folder / "out.png", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def seconds_to_first_step(folder, model):
    start = time.perf_counter()
    with generating(folder, "--model", model) as process:
        next(line for line in process.stderr if line.startswith("Step 0"))
        seconds = time.perf_counter() - start
        process.kill()
    return seconds


def seconds_beside(folder, processes):
    busy = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(processes)]
    try:
        start = time.perf_counter()
        with generating(folder, "--model=starter", "--count=4") as process:
            process.communicate()
        assert process.returncode == 0
        return time.perf_counter() - start
    finally:
        for each in busy:
            each.kill()
            each.wait()


def spread(values):
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench start", description=__doc__)
    parser.add_argument("models", nargs="*", help="such as one that --keep-seeded has kept")
    with tempfile.TemporaryDirectory() as directory:
        folder, cores = Path(directory), len(os.sched_getaffinity(0))
        for model in parser.parse_args().models:
            # The first run brings the files into the cache.
            times = [seconds_to_first_step(folder, model) for _ in range(6)][1:]
            print(f"{model}: the first step begins after {spread(times)} s")
        shares = [seconds_beside(folder, 0) / seconds_beside(folder, cores) for _ in range(3)]
        print(f"share of its own speed beside {cores} busy processes: {spread(shares)}")
