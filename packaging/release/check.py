"""Checks that a tree runs on any system with glibc 2.28, and that its packages are small.

usage: check.py TREE [MAIN_PACKAGE...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from linkage import DESKTOP, GLIBC, Linkage, is_elf, read_linkage

# The newest symbol versions in RHEL 8, the oldest system that the packages are for.
NEWEST = {"GLIBC": (2, 28), "ZLIB": (1, 2, 9)}
DRIVER = {"libcuda.so.1"}
MOST_BYTES = 200_000_000


def is_in_oldest_system(version: str) -> bool:
    family, _, number = version.rpartition("_")
    return family in NEWEST and tuple(map(int, number.split("."))) <= NEWEST[family]


def linkage_faults(linkage: Linkage, carried: dict[str, Linkage]) -> Iterator[str]:
    for library in linkage.libraries:
        if library not in carried.keys() | GLIBC | DESKTOP | DRIVER:
            yield f"needs {library}, which is neither in the tree nor sure to be on the system"
    for library, versions in linkage.needed_versions.items():
        for version in versions:
            if library in carried and version not in carried[library].defined_versions:
                yield f"needs {version}, which the tree's {library} lacks"
            if library in GLIBC | DESKTOP and not is_in_oldest_system(version):
                yield f"needs {version} of the system's {library}"
    for folder in linkage.search_path:
        # NVIDIA's cuSPARSELt ends its list with a colon, and must be passed on unmodified.
        if folder and not folder.startswith(("$ORIGIN", "${ORIGIN}")):
            yield f'looks for libraries in "{folder}", outside the tree'


def tree_faults(tree: Path) -> Iterator[str]:
    files = {
        path: read_linkage(path) for path in tree.rglob("*") if path.is_file() and is_elf(path)
    }
    carried = {path.name: files[path] for path in files if path.parent.name != "headless"}
    if not files:
        yield f"{tree} has no programs"
    for name in carried.keys() & (GLIBC | DESKTOP):
        yield f"{name} must come from the system"
    with_headless = {path.name: files[path] for path in files if path.name not in DESKTOP}
    for path, linkage in sorted(files.items()):
        available = with_headless if path.parent.name == "headless" else carried
        for fault in linkage_faults(linkage, available):
            yield f"{path.relative_to(tree)} {fault}"


def main(tree: Path, packages: list[Path]) -> int:
    faults = list(tree_faults(tree))
    faults += [
        f"{path.name} is over 200 MB" for path in packages if path.stat().st_size > MOST_BYTES
    ]
    for fault in faults:
        print(f"{fault}.", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
