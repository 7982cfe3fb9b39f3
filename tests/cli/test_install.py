"""The archive's files, installed in one place, moved, and run with an empty environment."""

import re
import shutil
import subprocess

import pytest
from PIL import Image
from places import BUILD

ID = "io.overpaint.Overpaint"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not (BUILD / "packaging").exists():
        pytest.skip("This build has no packages")
    folder = tmp_path_factory.mktemp("install")
    for component in ("overpaint", "libraries"):
        run("cmake", "--install", BUILD, "--component", component, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "my programs é")
    shutil.rmtree(folder)


def test_it_paints_with_its_own_libraries_and_plugins(installed, tmp_path):
    (tmp_path / "p.yaml").write_text("model: starter\nsize: 64x64\nsteps: 2\noutput: out.png\n")
    picture = installed / "share/overpaint/sketch.png"
    Image.open(picture).convert("RGB").save(tmp_path / "in.webp")
    program = installed / "bin/overpaint"
    run(program, "run", "p.yaml", "--image=in.webp", env={}, cwd=tmp_path)
    assert Image.open(tmp_path / "out.png").size == (64, 64)
    version = r"0\.\d+\.\d+, commit \S+, LibTorch 2\.\d+\.\d+, CUDA 13\.\d+"
    for each in (program, installed / "bin/overpaint-studio"):
        tracing = {"LD_DEBUG": "libs", "QT_QPA_PLATFORM": "offscreen"}
        result = run(each, "--version", env=tracing)
        assert re.search(version, result.stdout)
        loaded = re.findall(r"calling init: (.*)", result.stderr)
        outside = {
            path.split("/")[-1].split(".")[0] for path in loaded if "my programs" not in path
        }
        system = "ld-linux-x86-64 libc libm libdl librt libpthread libutil libresolv "
        system += "libstdc++ libgcc_s libcuda"
        assert outside <= set(system.split())


def test_the_desktop_files_pass_their_validators(installed, tmp_path):
    share = installed / "share"
    assert run("desktop-file-validate", share / f"applications/{ID}.desktop").stdout == ""
    run("appstreamcli", "validate", "--no-net", share / f"metainfo/{ID}.metainfo.xml")
    shutil.copytree(share / "mime", tmp_path / "mime")
    run("update-mime-database", tmp_path / "mime")
    assert "x-overpaint-project:*.overpaint" in (tmp_path / "mime/globs2").read_text()
    assert (share / f"icons/hicolor/scalable/apps/{ID}.svg").exists()
    page = run("man", "--warnings", "-l", share / "man/man1/overpaint.1.gz")
    assert ("overpaint adapter train" in page.stdout, page.stderr) == (True, "")
    licences = {path.name for path in share.glob("doc/overpaint/licences/*/*")}
    assert licences > {"torch", "nvidia_cuda_runtime", "libqt6core6", "libssl3", "GPL-3"}


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("tu", "tune"),
        ("adapter ''", "prepare train --help"),
        ("generate --seed 1 --sampler dpmpp_2", "dpmpp_2m dpmpp_2m_sde"),
        ("generate --eager --unt", "--untuned"),
        ("generate --image ''", ""),
    ],
)
def test_the_shell_completes(installed, line, offers):
    script = f"""source "$0"; COMP_WORDS=(overpaint {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _overpaint; echo "${{COMPREPLY[*]}}" """
    completion = installed / "share/bash-completion/completions/overpaint"
    assert run("bash", "-c", script, completion).stdout.strip() == offers
