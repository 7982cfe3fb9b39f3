"""Times upscalers from 512 to 2048 pixels against spandrel and OpenVINO, and then at 8K."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

if "--avx2" in sys.argv:
    # The libraries read these as they load.
    os.environ |= {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    os.environ["OVERPAINT_CPU"] = "avx2"

import numpy as np  # noqa: E402
import torch  # noqa: E402
import upscaler_models  # noqa: E402
from against_diffusers import DTYPES, for_openvino  # noqa: E402
from PIL import Image  # noqa: E402
from places import OVERPAINT, shared  # noqa: E402

FILES = {
    "Compact": "real-esrgan/realesr-animevideov3.pth",
    "RRDBNet": "real-esrgan/RealESRGAN_x4plus_anime_6B.safetensors",
}


def photograph(folder, side):
    path = folder / f"{side}.png"
    whole = Image.open(shared("exif-orientation") / "Landscape_1.jpg").crop((300, 0, 1500, 1200))
    whole.resize((side, side), Image.LANCZOS).save(path, icc_profile=None)
    return path


def ours(model, picture, options):
    """Returns the result, the seconds from bytes in memory to bytes in memory, and the peak."""
    output = picture.with_name("out.png")
    flags = "--model", model, "--output", output, "--threads", options.threads, "--device=cpu"
    command = map(str, [OVERPAINT, "upscale", picture, *flags, "--untuned", "--json"])
    # A child's peak starts from its parent's memory, so a small process stands between.
    waiter = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)\n"
        "print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    report, peak = subprocess.check_output([sys.executable, "-c", waiter, *command]).splitlines()
    return Image.open(output), json.loads(report)["stages"]["upscale"]["seconds"], int(peak)


def peers(model, pixels, options):
    """Each peer runs in the fastest precision that the processor has."""
    has_bf16 = not options.avx2 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    name = "bf16" if has_bf16 else "fp32"
    layout = {"dtype": DTYPES[name], "memory_format": torch.channels_last}
    network = upscaler_models.load(model).model.to(**layout)
    compiled = for_openvino(upscaler_models.load(model).model, (pixels,), name, options.threads)
    return {
        f"spandrel, {name}": lambda: network(pixels.to(**layout)),
        f"OpenVINO, {name}": lambda: compiled(pixels),
    }


def timed(call):
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    levels = 255 * result[0].float().clamp(0, 1).permute(1, 2, 0)
    return Image.fromarray(levels.round().byte().numpy()), seconds


def compare(model, picture, options):
    pixels = torch.from_numpy(np.array(Image.open(picture))).permute(2, 0, 1)[None] / 255
    calls = peers(model, pixels, options)
    expected, _ = timed(lambda: upscaler_models.load(model).model(pixels))
    for call in calls.values():
        call()
    rounds = [
        {"Overpaint": ours(model, picture, options)} | {k: timed(call) for k, call in calls.items()}
        for _ in range(options.rounds)
    ]
    for name, (result, *_) in rounds[-1].items():
        # A machine's speed drifts, so each ratio is taken within a round.
        ratios = [each[name][1] / each["Overpaint"][1] for each in rounds]
        print(
            f"  {name:16}{statistics.median(each[name][1] for each in rounds):7.2f} s,"
            f" {statistics.median(ratios):.2f} of ours ({min(ratios):.2f} to {max(ratios):.2f}),"
            f" {upscaler_models.differences(result, expected).mean():.3f} levels from fp32",
            flush=True,
        )


@torch.no_grad()
def main(options, folder):
    torch.set_num_threads(options.threads)
    for name in options.networks:
        file = FILES[name]
        print(name, flush=True)
        if options.rounds:
            compare(shared(file), photograph(folder, 512), options)
        for side in options.sides:
            _, seconds, peak = ours(shared(file), photograph(folder, side), options)
            print(
                f"  {side} to {4 * side}: {seconds:.1f} s, {1e6 * seconds / side**2:.2f} s for each"
                f" megapixel of the input, and a peak of {peak / 1e9:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench upscalers", description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="limit every tool to AVX2")
    parser.add_argument("--networks", nargs="*", choices=FILES, default=list(FILES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="how often each tool takes its turn")
    parser.add_argument("--sides", type=int, nargs="*", default=[1024, 2048])
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
