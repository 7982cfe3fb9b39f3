"""Runs the commands and presets that the manual shows, and checks its links and generated page."""

import re
import shlex
import subprocess

import mock_hub
import pytest
from manual_files import STAND_INS
from places import ROOT, STARTER
from serving import serving

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These build, install or test Overpaint, or open its window, and are tried with the packages.
NOT_RUN = re.compile(
    r"\./dev (?!run --)|cmake |git |cd |sudo |tar |python3 |~/\.cache/|\S*overpaint-studio"
)


def examples_in(page):
    """Each command as a line, and each preset as its text, in the page's order."""
    for language, text in re.findall(r"^```(sh|yaml)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "yaml":
            yield "preset", text
            continue
        for line in text.replace("\\\n", " ").splitlines():
            if not NOT_RUN.match(line):
                yield "command", line.replace("./dev run --", "overpaint")


def quicker(words):
    """Makes the pictures small that would take minutes: one at 4K, and those of klein."""
    if words[0] == "generate" and "klein" in " ".join(words):
        return [*words, "--size", "64x64", "--steps", "2"]
    return ["384x288" if word == "4096x3072" else word for word in words]


class Reader:
    """Types a page's examples in one folder, which has the files that they name."""

    def __init__(self, folder, overpaint):
        self.folder, self.overpaint = folder, overpaint
        for name in ("presets", "resources"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "library").mkdir()
        overpaint("models", "add-folder", "library")

    def provide_files(self, text):
        for word in re.findall(r"[\w~./-]+", text):
            name, save = STAND_INS.get(word, (None, None))
            if name and not (self.folder / name).exists():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                save(self.folder / name)
        if "night.png" in text.replace("--output night.png", "").replace("> night.png", ""):
            self.provide_result(self.folder / "night.png")

    def provide_result(self, path):
        if not path.exists():
            self.overpaint("generate", "--prompt", "at night", "--size", "64x64", "--output", path)

    def run_preset(self, text):
        (self.folder / "example.yaml").write_text(text)
        self.overpaint("run", "example.yaml")

    def run_command(self, line, **variables):
        words = shlex.split(line.replace("~/", f"{self.folder}/"), comments=True)
        assert words[0] == "overpaint"
        words = quicker(words[1:])
        arguments = words[: words.index(">")] if ">" in words else words
        result = self.overpaint(*arguments, **variables)
        if ">" in words:
            assert result.stdout
        if "--output" in words:
            assert list(self.folder.glob(words[words.index("--output") + 1].split(".")[0] + "*"))


@pytest.fixture
def reader(overpaint, tmp_path):
    return Reader(tmp_path, overpaint)


@pytest.fixture
def hub_variables():
    files = {
        str(path.relative_to(STARTER)): path.read_bytes()
        for path in STARTER.rglob("*")
        if path.is_file()
    }
    with mock_hub.serving(files) as hub:
        yield {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0"}


def pages_with_examples():
    pages = [page for page in PAGES if any(examples_in(page))]
    return [page for page in pages if page.stem not in ("downloads", "http-api")]


@pytest.mark.parametrize("page", pages_with_examples(), ids=lambda page: page.stem)
def test_a_pages_examples_run(reader, page, environment, tmp_path):
    # Slurm itself is tried in tests/cli.
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho 7\n")
    (tmp_path / "sbatch").chmod(0o755)
    for kind, text in examples_in(page):
        reader.provide_files(text)
        if kind == "preset":
            reader.run_preset(text)
        else:
            reader.run_command(text, PATH=f"{tmp_path}:{environment['PATH']}")


def test_the_downloads_run(reader, hub_variables, tmp_path):
    for _, line in examples_in(ROOT / "docs/downloads.md"):
        reader.run_command(line.replace("owner/model", "test/model"), **hub_variables)
    assert list(tmp_path.glob("hf/hub/models--test--model/snapshots/*/unet/config.json"))


def test_the_curl_line_gets_a_picture(environment, tmp_path):
    (_, serve), (_, curl) = examples_in(ROOT / "docs/http-api.md")
    with serving(environment, *serve.removesuffix("&").split()[2:]) as server:
        script = curl.replace(":7860", f":{server.port}")
        subprocess.run(["bash", "-o", "pipefail", "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "night.png").read_bytes().startswith(b"\x89PNG")


def test_the_reference_of_settings_is_current(overpaint):
    written = overpaint("manual", "settings").stdout
    assert "| `control.strength` |" in written
    assert (ROOT / "docs/settings.md").read_text() == written, "Run ./dev manual."


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / (name or page.name)
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_troubleshooting_quotes_real_messages():
    sources = [path for folder in ("app", "core", "ui") for path in ROOT.glob(f"{folder}/**/*.cpp")]
    code = re.sub(r'"\s*\n\s*"', "", "".join(path.read_text() for path in sources))
    own = (ROOT / "docs/troubleshooting.md").read_text().split("\n## ", 2)[2]
    messages = re.findall(r"^\| `(.*?)` \|", own, re.M)
    assert len(messages) > 10
    assert [part for each in messages for part in each.split("…") if part.strip() not in code] == []
