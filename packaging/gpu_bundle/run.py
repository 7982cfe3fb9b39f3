"""Runs Overpaint's tests and benchmarks, stage by stage, and writes a report."""

import argparse
import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
# Seeding SDXL and compiling its peer take minutes, which later stages are spared.
CACHE = BUNDLE / "cache"
STAGE_SECONDS = 470
# Only the C++ tests may see the stand-in for the driver's NVML.
STAND_IN = "LD_LIBRARY_PATH=../../build/tests/simulated:$LD_LIBRARY_PATH"
BENCHMARKS = {"sd15": "512x512", "sdxl": "1024x1024", "klein4b": "1024x1024"}


def stages(device: str, size: str | None) -> dict[str, list[str]]:
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-k", device]
    commands = {
        "doctor": ["build/bin/overpaint", "doctor", *(["--gpu"] if device == "cuda" else [])],
        "kernels": ["sh", "-c", f"cd tests/core && {STAND_IN} ../../build/bin/test-core"],
        "networks": [*pytest, "tests/reference/test_networks.py"],
        "sampling": [*pytest, "tests/reference/test_sampling.py"],
        # These take the best device. Qwen-Image's oracle needs torchvision, which is not packed.
        "transformers": [
            *pytest[:-1],
            "not (simulated or int16 or qwen)",
            "tests/reference/test_flow_modes.py",
        ],
    }
    for model, native in BENCHMARKS.items():
        bench = [sys.executable, "tests/bench/against_diffusers.py", "--device", device]
        bench += ["--model", model, "--size", size or native, "--rounds", "1"]
        bench += ["--keep-seeded", str(CACHE)]
        commands[f"{model}-eager"] = [*bench, "--peers", "diffusers"]
        commands[f"{model}-compile"] = [*bench, "--compile"]
    return commands


def environment() -> dict[str, str]:
    wanted = (BUNDLE / "python-version").read_text()
    torch = importlib.util.find_spec("torch")
    if (
        wanted != f"{sys.version_info.major}.{sys.version_info.minor}"
        or not torch
        or not torch.origin
    ):
        sys.exit(f"This bundle needs a Python {wanted} that has torch.")
    # The CUDA module must find NVIDIA's libraries as it does in an installation, beside itself.
    wheels = Path(torch.origin).parents[1]
    link = BUNDLE / "build/lib/overpaint/nvidia"
    if not link.is_symlink():
        link.symlink_to(wheels / "nvidia")
    libraries = [BUNDLE / "lib", wheels / "torch/lib"]
    paths = [*map(str, libraries), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return os.environ | {
        "LD_LIBRARY_PATH": ":".join(paths),
        "PYTHONPATH": str(BUNDLE / "python"),
        "PYTHONUNBUFFERED": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "OVERPAINT_ALL_TESTS": "1",
        "HF_HUB_OFFLINE": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(CACHE / "inductor"),
    }


def run_stage(command: list[str], variables: dict[str, str]) -> tuple[str, str]:
    """Gives the verdict, and all that the stage printed."""
    with (
        # A stage that is killed cannot remove its own files.
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command,
            cwd=BUNDLE,
            env=variables | {"TMPDIR": scratch},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        try:
            output = process.communicate(timeout=STAGE_SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return "ran out of time", process.communicate()[0]
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return "failed" if process.returncode else "passed", output


def main() -> int:
    names = list(stages("cuda", None))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help=f"of {', '.join(names)}; all by default")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--size", help="for the benchmarks, in place of each model's own")
    parser.add_argument("--report", type=Path, default=Path("report.md"), help="is added to")
    options = parser.parse_args()
    if unknown := set(options.stages) - set(names):
        parser.error(f"there is no stage named {unknown.pop()}")
    variables = environment()
    if options.device == "cuda":
        variables["OVERPAINT_REQUIRE_GPU"] = "1"
    verdicts = set()
    for name in options.stages or names:
        start = time.monotonic()
        verdict, output = run_stage(stages(options.device, options.size)[name], variables)
        heading = f"{name} on {options.device}: {verdict} in {time.monotonic() - start:.0f} s"
        print(heading, *output.splitlines()[-12:], sep="\n  ", flush=True)
        with options.report.open("a") as report:
            report.write(f"## {heading}\n\n```\n{output}```\n\n")
        verdicts.add(verdict)
    return 0 if verdicts == {"passed"} else 1


if __name__ == "__main__":
    sys.exit(main())
