"""Runs clang-tidy on each batch of our sources, but not again on one that passed as it stands."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TIDY = "clang-tidy-19"


def dependencies(build: Path) -> dict[str, list[Path]]:
    """The files of this project that each object was compiled from, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    result = {}
    for block in listing.strip().split("\n\n"):
        heading, *lines = block.splitlines()
        paths = (Path(os.path.normpath(build / line.strip())) for line in lines)
        result[heading.split(":")[0]] = [path for path in paths if path.is_relative_to(ROOT)]
    return result


def passes(source: str, commands: list[str], inputs: set[Path], build: Path, cache: Path) -> bool:
    fingerprint = hashlib.sha256(" ".join(commands).replace(str(ROOT), "").encode())
    for path in sorted(inputs | {ROOT / ".clang-tidy"}):
        fingerprint.update(path.read_bytes())
    stamp = cache / fingerprint.hexdigest()
    if stamp.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", "-p", build, source], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    inputs_of = dependencies(build)
    units: dict[str, tuple[list[str], set[Path]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "_autogen/" in entry["file"]:
            continue
        commands, inputs = units.setdefault(entry["file"], ([], set()))
        commands.append(entry["command"])
        inputs.update(inputs_of[entry["command"].split(" -o ")[1].split()[0]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: passes(name, *units[name], build, cache), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} batches pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
