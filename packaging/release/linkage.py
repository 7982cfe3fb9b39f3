"""What a program or library needs, and which libraries a package leaves to the system."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

GLIBC = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
    "libutil.so.1",
}
# These are on AppImage's exclude list, since they must suit the system's drivers, fonts and display
# server. The list also has libstdc++, FreeType and HarfBuzz, but RHEL 8's are too old for Qt.
DESKTOP = {
    "libEGL.so.1",
    "libGL.so.1",
    "libGLX.so.0",
    "libICE.so.6",
    "libOpenGL.so.0",
    "libSM.so.6",
    "libX11-xcb.so.1",
    "libX11.so.6",
    "libfontconfig.so.1",
    "libwayland-client.so.0",
    "libxcb.so.1",
    "libz.so.1",
}
ENGLISH = os.environ | {"LC_ALL": "C"}


@dataclass
class Linkage:
    libraries: list[str]
    search_path: list[str]
    # The symbol versions that the file needs from each library, such as "GLIBC_2.28".
    needed_versions: dict[str, list[str]]
    defined_versions: list[str]


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def read_linkage(path: Path) -> Linkage:
    text = subprocess.check_output(["objdump", "-p", path], text=True, env=ENGLISH)
    search_path = re.findall(r"^ +R(?:UN)?PATH +(.*)", text, re.MULTILINE)
    references = re.findall(r"required from (\S+):\n((?: +0x.*\n)+)", text)
    return Linkage(
        libraries=re.findall(r"^ +NEEDED +(\S+)", text, re.MULTILINE),
        search_path=[folder for line in search_path for folder in line.split(":")],
        needed_versions={
            library: [line.split()[-1] for line in lines.splitlines()]
            for library, lines in references
        },
        defined_versions=re.findall(r"^\d+ 0x\w+ 0x\w+ (\S+)", text, re.MULTILINE),
    )
