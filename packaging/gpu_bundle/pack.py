"""Packs the engine, its tests and diffusers for a GPU host that has the same torch wheel."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]
LIMIT = 50_000_000
PROGRAMS = [
    "bin/overpaint",
    "bin/overpaint-probe",
    "bin/test-core",
    "lib/overpaint/liboverpaint_cuda.so",
    "tests/simulated/libnvidia-ml.so.1",
]
UNUSED = [
    "**/*.pyi",
    "*.dist-info/sboms",
    "numpy/*/tests",
    "numpy/_core/_simd.*",
    "numpy/distutils",
    *(f"PIL/_{name}.*" for name in ("avif", "imagingcms", "imagingft")),
    *(f"pillow.libs/lib{name}*" for name in ("avif", "brotli", "freetype", "harfbuzz", "lcms")),
]
# The host has these: its C and C++ libraries, its driver's, and all that comes with torch.
HOST_LIBRARIES = re.compile(
    r"/(torch|nvidia)/|/lib(nvidia-ml|c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|gomp)\.so"
)


def with_dependencies(*roots: str) -> dict[str, str]:
    """The installed versions of those distributions, and of all that they need."""
    versions: dict[str, str] = {}
    waiting = list(roots)
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name in versions:
            continue
        versions[name] = metadata.version(name)
        needs = map(Requirement, metadata.requires(name) or [])
        waiting += [
            need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})
        ]
    return versions


def add_programs(build: Path, bundle: Path) -> None:
    (bundle / "lib").mkdir()
    for name in PROGRAMS:
        copy = bundle / "build" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "-o", copy, build / name], check=True)
        listing = subprocess.check_output(["ldd", build / name], text=True)
        for library in re.findall(r"=> (/.+) \(0x", listing):
            if not HOST_LIBRARIES.search(library):
                shutil.copy(library, bundle / "lib")


def add_python(version: str, folder: Path, host_has: list[str]) -> None:
    wanted = with_dependencies("diffusers", "transformers", "pytest")
    # Nothing is downloaded on the host, so the hub's transfer library is left out too.
    present = {*with_dependencies("torch"), "hf-xet", *map(canonicalize_name, host_has)}
    pins = [f"{name}=={number}" for name, number in wanted.items() if name not in present]
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile"]
    options += ["--only-binary=:all:", f"--python-version={version}", f"--target={folder}"]
    options += [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 29)]
    options += ["--platform=manylinux2014_x86_64"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *pins], check=True)
    for unused in [path for pattern in UNUSED for path in folder.glob(pattern)]:
        shutil.rmtree(unused) if unused.is_dir() else unused.unlink(missing_ok=True)


def add_tests(bundle: Path) -> None:
    ignored = shutil.ignore_patterns("*.cpp", "*.h", "__pycache__")
    shutil.copytree(ROOT / "tests", bundle / "tests", ignore=ignored)
    shutil.copy(ROOT / "pyproject.toml", bundle)
    shutil.copy(Path(__file__).with_name("run.py"), bundle)
    model = "resources/starter/model"
    shutil.copytree(ROOT / model / "tokenizer", bundle / model / "tokenizer")
    (bundle / "build/share/overpaint").mkdir(parents=True)
    (bundle / "build/share/overpaint/starter").symlink_to(f"../../../{model}")
    for vocabulary in ("clip", "qwen"):
        shutil.copytree(
            ROOT / "resources" / vocabulary, bundle / "build/share/overpaint" / vocabulary
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu-bundle", description=__doc__)
    parser.add_argument("--python", default="3.12", help="the version of the host's Python")
    parser.add_argument(
        "--host-has",
        nargs="*",
        default=["numpy", "pillow"],
        metavar="PACKAGE",
        help="what the host has beside torch; numpy and pillow by default",
    )
    options = parser.parse_args()
    python = options.python
    archive = ROOT / "build/overpaint-gpu.tar.xz"
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        bundle = Path(scratch) / "overpaint-gpu"
        bundle.mkdir()
        add_programs(ROOT / "build", bundle)
        add_python(python, bundle / "python", options.host_has)
        add_tests(bundle)
        (bundle / "python-version").write_text(python)
        command = [
            "tar",
            "--use-compress-program=xz -T1 --x86 --lzma2=preset=9",
            "-cf",
            "draft",
            bundle.name,
        ]
        subprocess.run(command, cwd=scratch, check=True)
        (Path(scratch) / "draft").replace(archive)
    print(f"{archive}: {archive.stat().st_size / 1e6:.1f} MB, for Python {python}")
    if archive.stat().st_size > LIMIT:
        sys.exit("That is over the limit of 50 MB.")


if __name__ == "__main__":
    main()
