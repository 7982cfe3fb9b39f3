"""Runs libFuzzer on each parser, under caps on time and memory. ./dev fuzz builds and starts it."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS, seeds_of

DEFAULT_SECONDS = 15
MAX_INPUT_BYTES = 8192
MAX_SECONDS_PER_INPUT = 10
MAX_MEMORY_MB = 2048
# A few bytes can describe a valid picture of a gigabyte. For these targets, larger allocations fail
# as if memory had run out, and the time goes to other inputs.
PICTURE_TARGETS = {"picture", "tga", "tiff", "mask"}
MAX_PICTURE_MB = 32


def fuzz(build, target, seeds, seconds):
    """Prints the outcome, and returns whether the target ran without a fault."""
    folder = build / "fuzz" / target
    corpus, faults = folder / "corpus", folder / "faults"
    for subfolder in (corpus, faults):
        subfolder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [
        build / "bin" / "fuzz-parsers",
        f"-max_total_time={seconds}",
        f"-max_len={MAX_INPUT_BYTES}",
        f"-timeout={MAX_SECONDS_PER_INPUT}",
        f"-rss_limit_mb={MAX_MEMORY_MB}",
        f"-artifact_prefix={faults}/",
        "-verbosity=0",
        "-print_final_stats=1",
        corpus,
        # An input that failed is tried again by each later run.
        faults,
    ]
    log = folder / "log.txt"
    with tempfile.TemporaryDirectory() as home, log.open("w") as output:
        variables = os.environ | {"FUZZED_PARSER": target, "HOME": home, "XDG_CONFIG_HOME": home}
        variables["UBSAN_OPTIONS"] = "print_stacktrace=1"
        if target in PICTURE_TARGETS:
            variables["ASAN_OPTIONS"] = (
                f"allocator_may_return_null=1:max_allocation_size_mb={MAX_PICTURE_MB}"
            )
        result = subprocess.run(command, cwd=home, env=variables, stdout=output, stderr=output)
    text = log.read_text(errors="replace")
    if result.returncode != 0:
        print(f"FAILED {target}; the whole output is in {log}\n{text[-8000:]}", flush=True)
        return False
    inputs = re.search(r"number_of_executed_units: (\d+)", text)[1]
    print(f"passed {target}: {int(inputs):,} inputs", flush=True)
    return True


def main(build, words):
    seconds, targets = DEFAULT_SECONDS, []
    for word in words:
        if word.isdecimal() and int(word) > 0:
            seconds = int(word)
        elif word in SEEDS:
            targets.append(word)
        else:
            print(f'"{word}" is neither seconds nor a target: {", ".join(SEEDS)}.', file=sys.stderr)
            return 2
    seeds = {target: seeds_of(target) for target in targets or SEEDS}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(build, name, seeds[name], seconds), seeds))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
