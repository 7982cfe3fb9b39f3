"""Times Overpaint and diffusers in turn, each in its own process, on the same work."""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import diffusers  # noqa: E402
import oracle  # noqa: E402
import seeded  # noqa: E402
import torch  # noqa: E402
from places import OVERPAINT, STARTER  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

PARTS = {"step": "prediction", "decode": "pixels"}
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def save_seeded(architecture, folder):
    seeded.full_size(architecture).to(torch.float16).save_pretrained(folder)


@torch.inference_mode()
def run_diffusers(folder, tensors, dtypes, options, repeats):
    """Like `overpaint bench`: an untimed run of each part, for its output, then timed ones."""
    on_gpu = options.device == "cuda"
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = repeats > 0
    types = {part: DTYPES[name] for part, name in dtypes.items()}

    def load(network_class, name, dtype):
        network = network_class.from_pretrained(folder / name, dtype=dtype)
        return network.to(options.device, memory_format=torch.channels_last)

    unet = load(diffusers.UNet2DConditionModel, "unet", types["step"])
    decode = load(diffusers.AutoencoderKL, "vae", types["decode"]).decode
    if options.compile and repeats:
        # This mode replays CUDA graphs.
        unet, decode = (torch.compile(f, mode="reduce-overhead") for f in (unet, decode))
    exact = ("step.timestep", "step.sizes")
    inputs = {
        name.removeprefix("step."): x.to(
            options.device, None if name in exact else types[name.split(".")[0]]
        )
        for name, x in load_file(tensors).items()
    }
    calls = {
        "step": lambda: unet(**oracle.unet_arguments(inputs)).sample,
        "decode": lambda: decode(oracle.nchw(inputs["decode.latents"])).sample,
    }
    report = {}
    for part, call in calls.items():
        report[part] = {"output": oracle.nhwc(call()).float().cpu().numpy(), "runs": []}
        warm_ups = 3 if on_gpu and repeats else 0
        for _ in range(warm_ups + repeats):
            start = time.perf_counter()
            call()
            if on_gpu:
                torch.cuda.synchronize()
            report[part]["runs"].append(time.perf_counter() - start)
        del report[part]["runs"][:warm_ups]
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return report | {"peak": torch.cuda.max_memory_reserved() if on_gpu else host}


def run_overpaint(folder, tensors, options):
    command = [OVERPAINT, "bench", "--json", "--device", options.device, "--model", folder]
    command += ["--tensors", tensors, "--size", options.size, "--repeats", str(options.repeats)]
    command += ["--dtype", options.dtype] if options.dtype else []
    report = json.loads(subprocess.check_output(command))
    for part, output in PARTS.items():
        report[part]["output"] = load_file(tensors)[f"{part}.{output}"].numpy().copy()
    return report | {"peak": report["peak_gpu_memory"] or report["peak_host_memory"]}


def print_table(reports, truth):
    def row(title, ours, theirs, form):
        print(f"{title:22}{ours:>12{form}}{theirs:>12{form}}{theirs / (ours or 1e-30):>22.2f}")

    print(f"{'':22}{'Overpaint':>12}{'diffusers':>12}{'diffusers / Overpaint':>22}")
    for part in PARTS:
        runs = [[run for report in side for run in report[part]["runs"]] for side in reports]
        row(f"{part}, seconds", *map(statistics.median, runs), ".4f")
    for part in PARTS:
        expected = torch.from_numpy(truth[part]["output"])
        outputs = [torch.from_numpy(side[0][part]["output"]) for side in reports]
        row(f"{part}, error to fp32", *(oracle.relative_error(x, expected) for x in outputs), ".2e")
    peaks = [max(report["peak"] for report in side) / 1e9 for side in reports]
    row("peak memory, GB", *peaks, ".2f")


def main(options, scratch):
    if options.device == "cpu":
        os.environ["OMP_NUM_THREADS"] = str(options.threads)
    options.repeats = options.repeats or (2 if options.device == "cpu" else 20)
    folder, tensors = STARTER if options.model == "starter" else Path(options.model), scratch / "io"
    if options.model in ("sd15", "sd21", "sdxl"):
        folder = scratch / "model"
        in_own_process(save_seeded, options.model, folder)
    ours, theirs = [], []
    for _ in range(options.rounds):
        ours.append(run_overpaint(folder, tensors, options))
        dtypes = {"step": ours[0]["dtype"], "decode": ours[0]["vae_dtype"]}
        theirs.append(
            in_own_process(run_diffusers, folder, tensors, dtypes, options, options.repeats)
        )
    exact = dict.fromkeys(PARTS, "fp32")
    truth = (
        theirs[0]
        if dtypes == exact
        else in_own_process(run_diffusers, folder, tensors, exact, options, 0)
    )
    print(
        f"{options.model} at {ours[0]['size']}, {'/'.join(dtypes.values())}, "
        f"{ours[0]['hardware']}, {ours[0]['threads']} threads, "
        f"median of {options.rounds * options.repeats} runs, "
        f"diffusers {'under torch.compile' if options.compile else 'eager'}"
    )
    print_table((ours, theirs), truth)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--model", default="sd15", help="a folder, or a seeded sd15, sd21 or sdxl")
    parser.add_argument("--size", default="512x512")
    parser.add_argument("--dtype", choices=DTYPES, help="the engine's own choice if unset")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--compile", action="store_true", help="diffusers under torch.compile")
    parser.add_argument("--threads", type=int, default=2, help="on a CPU")
    parser.add_argument("--rounds", type=int, default=2, help="how often each side takes its turn")
    parser.add_argument("--repeats", type=int, help="timed runs in each turn: 2, or 20 on a GPU")
    with tempfile.TemporaryDirectory() as directory:
        main(parser.parse_args(), Path(directory))
