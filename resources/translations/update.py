"""Updates overpaint_LANGUAGE.ts from the sources, and installs it for the current user."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]
QT_TOOLS = Path("/usr/lib/qt6/bin")


def declared_texts(schema: object) -> Iterator[str]:
    """The settings' titles and help. They are declared without Qt, so lupdate cannot find them."""
    if isinstance(schema, dict):
        for key, value in schema.items():
            if key in ("title", "description") and isinstance(value, str):
                yield value
            else:
                yield from declared_texts(value)
    elif isinstance(schema, list):
        for value in schema:
            yield from declared_texts(value)


def main(build: Path, language: str) -> None:
    schema = json.loads(subprocess.check_output([build / "bin/overpaint", "presets", "--schema"]))
    source = FOLDER / f"overpaint_{language}.ts"
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as settings:
        for text in sorted(set(declared_texts(schema))):
            settings.write(f'QT_TRANSLATE_NOOP("Setting", {json.dumps(text)});\n')
        settings.flush()
        inputs = [ROOT / "ui", settings.name, "-I", ROOT / "ui", "-locations", "none"]
        subprocess.run([QT_TOOLS / "lupdate", *map(str, inputs), "-ts", source], check=True)
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    installed = data / "overpaint/translations" / source.with_suffix(".qm").name
    installed.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([QT_TOOLS / "lrelease", source, "-qm", installed], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
