"""Times the HTTP server: its overhead, its progress during a job, and 2,000 jobs of 50 clients."""

import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from engine import Engine  # noqa: E402
from places import OVERPAINT  # noqa: E402
from serving import ENDLESS, QUICK, decoded, serving, wait_until  # noqa: E402


def milliseconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - start)


def time_overhead(server, engine):
    """Both sides make the same picture with previews, in turn."""
    settings = {"prompt": "green hills", "steps": 1, "seed": 1, "size": "512x512"}
    settings |= {"model": "starter", "profile": "a1111"}
    fields = QUICK | {"steps": 1, "width": 512, "height": 512}
    pairs = [
        (
            milliseconds(server.post, "txt2img", fields),
            milliseconds(engine.do, "generate", settings),
        )
        for _ in range(31)
    ][1:]
    low, median, high = statistics.quantiles(served - alone for served, alone in pairs)
    alone = statistics.median(alone for _, alone in pairs)
    print(f"overhead: {median:.1f} ms (quartiles {low:.1f} and {high:.1f}) on {alone:.0f} ms")


def time_progress(server):
    with ThreadPoolExecutor() as pool:
        pool.submit(server.post, "txt2img", ENDLESS | {"width": 512, "height": 512})
        wait_until(lambda: server.get("progress")["current_image"])
        times = [milliseconds(server.get, "progress") for _ in range(300)]
        server.post("interrupt")
    print(f"progress with a preview: {statistics.median(times):.1f} ms, at most {max(times):.1f}")


def run_many(server):
    def is_own(seed):
        fields = QUICK | {"prompt": f"hill {seed}", "seed": seed, "steps": 1, "width": 32}
        text = decoded(server.post("txt2img", fields)["images"][0]).text["parameters"]
        return text.startswith(f"hill {seed}\n") and f"Seed: {seed}," in text

    sizes, right = [], 0
    with ThreadPoolExecutor(50) as pool:
        for first in range(0, 2000, 500):
            right += sum(pool.map(is_own, range(first, first + 500)))
            pages = Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]
            sizes.append(round(int(pages) * os.sysconf("SC_PAGESIZE") / 1e6))
    print(f"{right} of 2000 jobs got their own picture; MB after each 500: {sizes}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME"), home)
        with serving(os.environ | homes, "--model", "starter") as server:
            with Engine.running(OVERPAINT, os.environ | homes) as engine:
                time_overhead(server, engine)
            time_progress(server)
            run_many(server)
