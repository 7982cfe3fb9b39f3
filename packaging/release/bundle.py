"""Copies the libraries that the programs need from a conda environment, with their licences.

usage: bundle.py libraries|headless ENVIRONMENT PREFIX PROGRAM...
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from linkage import DESKTOP, GLIBC, is_elf, read_linkage

LIBTORCH = {"libtorch_cpu.so", "libc10.so", "libgomp.so.1"}
HEADER_ONLY_PACKAGES = {"cli11", "cpp-httplib", "nlohmann_json"}
PUBLIC_DOMAIN_PACKAGES = {"libsqlite"}
# The package and the folder that have a licence which is not in the usual place.
LICENCE_PLACES = {
    "libfreetype6": ("freetype", "info/licenses"),
    "libgcc": ("libgcc", "share/licenses"),
    "libstdcxx": ("libstdcxx", "share/licenses"),
}
COMMAND_LINE_PLUGINS = ["platforms/libqoffscreen", "imageformats/*", "tls/libqopensslbackend"]
STUDIO_PLUGINS = [
    "iconengines/*",
    "platforminputcontexts/*",
    "platforms/libqwayland-generic",
    "platforms/libqxcb",
    "platformthemes/libqxdgdesktopportal",
    "sqldrivers/libqsqlite",
    "wayland-decoration-client/*",
    "wayland-shell-integration/libxdg-shell",
]


def find_plugins(environment: Path, patterns: list[str]) -> set[Path]:
    plugins = set()
    for pattern in patterns:
        found = list(environment.glob(f"lib/qt6/plugins/{pattern}.so"))
        if not found:
            sys.exit(f"Qt in {environment} has no plugin {pattern}.")
        plugins.update(found)
    return plugins


def find_libraries(environment: Path, users: Iterable[Path], left_out: set[str]) -> set[Path]:
    """The libraries that `users` need, directly or through each other."""
    found: set[Path] = set()
    waiting = list(users)
    while waiting:
        needed = set(read_linkage(waiting.pop()).libraries) - left_out
        new = {environment / "lib" / name for name in needed} - found
        found |= new
        waiting += new
    return found


def copy_licences(environment: Path, files: set[Path], extra: set[str], folder: Path) -> None:
    """Copies the licences of the packages that own `files`, and of the packages in `extra`."""
    names = {str(path.resolve().relative_to(environment.resolve())) for path in files}
    records = (json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json"))
    packages = {record["name"]: record for record in records}
    lines = []
    for name, package in sorted(packages.items()):
        if names.isdisjoint(package["files"]) and name not in extra:
            continue
        lines.append(f"{name} {package['version']} {package['build']}: {package['license']}\n")
        if name in PUBLIC_DOMAIN_PACKAGES:
            continue
        owner, place = LICENCE_PLACES.get(name, (name, "info/licenses"))
        texts = Path(packages[owner]["extracted_package_dir"]) / place
        if not texts.is_dir():
            sys.exit(f"The package {name} has no licence text in {texts}.")
        shutil.copytree(texts, folder / name, dirs_exist_ok=True)
    (folder / "conda-forge-packages.txt").write_text("".join(lines))


def copy_files(files: set[Path], source: Path, target: Path) -> None:
    for path in files:
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        if is_elf(copy):
            subprocess.run(["strip", "--strip-unneeded", copy], check=True)


def main(component: str, environment: Path, prefix: Path, command_line: Path, studio: Path) -> None:
    plugins = find_plugins(environment, COMMAND_LINE_PLUGINS + STUDIO_PLUGINS)
    carried = plugins | find_libraries(
        environment, {command_line, studio} | plugins, GLIBC | LIBTORCH | DESKTOP
    )
    licences = prefix / "share/doc/overpaint/licences" / component
    if component == "libraries":
        # Qt finds its plugins and texts from its own library, if the folders keep their names.
        carried |= set(environment.glob("share/qt6/translations/qtbase_*.qm"))
        copy_files(carried, environment, prefix / "lib/overpaint")
        copy_licences(environment, carried, HEADER_ONLY_PACKAGES, licences)
    else:
        users = {command_line} | find_plugins(environment, COMMAND_LINE_PLUGINS)
        lacking = find_libraries(environment, users, GLIBC | LIBTORCH) - carried
        copy_files(lacking, environment / "lib", prefix / "lib/overpaint/headless")
        copy_licences(environment, lacking, set(), licences)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
