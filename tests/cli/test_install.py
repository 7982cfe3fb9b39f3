"""Installing from a build, the checks on the packages, and ./dev on a system without apt."""

import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from places import BUILD, ROOT

ID = "io.overpaint.Overpaint"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--component", "overpaint", "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "my programs é")
    shutil.rmtree(folder)


def test_a_moved_installation_paints_without_the_checkout(installed, tmp_path):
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
        assert not [path for path in loaded if path.startswith((str(ROOT), str(BUILD)))]
    tracing = run(program, "--version", env={"LD_DEBUG": "libs"}).stderr
    assert re.search(r"calling init: .*/my programs é/.*/libtorch_cpu\.so", tracing)
    assert not [path for path in installed.rglob("*") if path.is_symlink()]


def test_the_desktop_files_pass_their_validators(installed, tmp_path):
    share = installed / "share"
    assert run("desktop-file-validate", share / f"applications/{ID}.desktop").stdout == ""
    validate = ["appstreamcli", "validate", "--no-net", share / f"metainfo/{ID}.metainfo.xml"]
    report = subprocess.run(validate, capture_output=True, text=True).stdout
    # The project has no web site, which AppStream warns of from its version 1 on.
    assert set(re.findall(r"^[EW]: \S+ (\S+)", report, re.M)) <= {"url-homepage-missing"}
    assert "Validation" in report
    shutil.copytree(share / "mime", tmp_path / "mime")
    run("update-mime-database", tmp_path / "mime")
    assert "x-overpaint-project:*.overpaint" in (tmp_path / "mime/globs2").read_text()
    assert (share / f"icons/hicolor/scalable/apps/{ID}.svg").exists()
    page = run("man", "--warnings", "-l", share / "man/man1/overpaint.1.gz")
    assert ("overpaint adapter train" in page.stdout, page.stderr) == (True, "")
    licences = {path.name for path in share.glob("doc/overpaint/licences/*/*")}
    assert licences >= {"torch", "nvidia_cuda_runtime"}
    entry = (share / f"applications/{ID}.desktop").read_text()
    assert all(f"{kind};" in entry for kind in ("x-overpaint-project", "image/png", "image/jpeg"))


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


def compile_library(path, source, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("gcc", "-shared", "-fPIC", "-o", path, "-x", "c", "-", *options, input=source)


def check_tree(*arguments):
    command = [sys.executable, "-B", ROOT / "packaging/release/check.py", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == bool(result.stderr)
    return result.stderr


@pytest.mark.parametrize(
    ("name", "call", "options", "fault"),
    [
        ("libown.so", "puts", ["-Wl,-rpath,$ORIGIN"], ""),
        ("libown.so", "gettid", [], "libown.so needs GLIBC_2.30 of the system's libc.so.6.\n"),
        ("libown.so", "zip_open", ["-lzip"], "libown.so needs libzip.so."),
        ("libown.so", "puts", ["-Wl,-rpath,/opt/qt"], 'libown.so looks for libraries in "/opt/qt"'),
        ("libfontconfig.so.1", "puts", [], "libfontconfig.so.1 must come from the system.\n"),
    ],
)
def test_a_tree_that_suits_only_some_systems_is_refused(tmp_path, name, call, options, fault):
    source = f"void {call}(void); void f(void) {{ {call}(); }}"
    compile_library(tmp_path / name, source, "-fno-builtin", *options)
    report = check_tree(tmp_path)
    assert report.startswith(fault) if fault else report == ""


def test_a_main_package_must_stay_under_200_mb(tmp_path):
    compile_library(tmp_path / "tree/libown.so", "void f(void) {}")
    with (tmp_path / "overpaint.deb").open("wb") as package:
        package.truncate(200_000_001)
    assert check_tree(tmp_path / "tree", package.name) == "overpaint.deb is over 200 MB.\n"


def test_without_apt_dev_names_what_is_missing(tmp_path):
    for program in ("bash", "dirname", "realpath", "cmake", "g++", "pkg-config"):
        (tmp_path / program).symlink_to(shutil.which(program))
    (tmp_path / "libzip.pc").write_text("Name: libzip\nDescription: zip\nVersion: 1\n")
    variables = {"PATH": str(tmp_path), "HOME": str(tmp_path), "PKG_CONFIG_LIBDIR": str(tmp_path)}
    result = subprocess.run([ROOT / "dev", "run"], env=variables, capture_output=True, text=True)
    assert result.returncode == 1
    assert "  the program ninja (in Debian, ninja-build)\n" in result.stderr
    assert "  the pkg-config module Qt6Widgets (in Debian, qt6-base-dev)\n" in result.stderr
    assert not re.search("cmake|libzip|nlohmann", result.stderr)
