"""Times Overpaint and its peers in turn, each in its own process, on the same work."""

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
import klein  # noqa: E402
import oracle  # noqa: E402
import seeded  # noqa: E402
import torch  # noqa: E402
from places import OVERPAINT, SKETCH, STARTER  # noqa: E402
from safetensors.torch import load_file  # noqa: E402

PARTS = {"step": "prediction", "decode": "pixels"}
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}
PEERS = ["diffusers", "torch.compile", "openvino", "openvino-int8"]


EXACT = ("step.timestep", "step.sizes")
NETWORKS = {
    "step": (
        diffusers.UNet2DConditionModel,
        "unet",
        lambda unet, inputs: unet(**oracle.unet_arguments(inputs)).sample,
    ),
    "decode": (
        diffusers.AutoencoderKL,
        "vae",
        lambda vae, inputs: vae.decode(oracle.nchw(inputs["latents"])).sample,
    ),
}
IMG2IMG = """
import sys, diffusers, torch, PIL.Image
model, dtype, image, size, output = sys.argv[1:]
paint = diffusers.AutoPipelineForImage2Image.from_pretrained(model, dtype=getattr(torch, dtype))
for network in (paint.unet, paint.vae):
    network.to(memory_format=torch.channels_last)
image = PIL.Image.open(image).convert("RGB").resize(tuple(map(int, size.split("x"))))
paint("hills", image, strength=0.5, num_inference_steps=8).images[0].save(output)
"""


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def save_seeded(architecture, folder):
    partial = folder.with_suffix(".partial")
    if architecture == klein.NAME:
        klein.save_seeded(partial)
    else:
        seeded.full_size(architecture).to(torch.float16).save_pretrained(partial)
    partial.rename(folder)


class Call(torch.nn.Module):
    """A network with tensors alone for arguments, as tracing needs."""

    def __init__(self, network, function, names):
        super().__init__()
        self.network, self.function, self.names = network, function, names

    def forward(self, *tensors):
        return self.function(self.network, dict(zip(self.names, tensors, strict=True)))


def for_openvino(call, tensors, file, dtype, threads, int8_weights):
    """`file` keeps the converted model for the later rounds, since converting takes minutes."""
    import openvino  # noqa: PLC0415 (a GPU host has none)

    if not file.exists():
        shapes = [x.shape for x in tensors]
        converted = openvino.convert_model(call, example_input=tensors, input=shapes)
        openvino.save_model(converted, file, compress_to_fp16=False)
    model = openvino.Core().read_model(file)
    if int8_weights:
        import nncf  # noqa: PLC0415

        model = nncf.compress_weights(model)
    precision = {"fp32": "f32", "bf16": "bf16"}[dtype]
    wishes = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": threads}
    compiled = openvino.compile_model(model, "CPU", wishes | {"PERFORMANCE_HINT": "LATENCY"})
    return lambda *inputs: torch.from_numpy(compiled([x.numpy() for x in inputs])[0])


def prepare(peer, part, folder, tensors, dtype, options):
    """Gives the function that runs one part."""
    stored = DTYPES["fp32" if peer.startswith("openvino") else dtype]
    inputs = {
        name.split(".")[1]: x.to(options.device, None if name in EXACT else stored)
        for name, x in load_file(tensors).items()
        if name.startswith(part) and not name.endswith(PARTS[part])
    }
    networks = klein.NETWORKS if (folder / "transformer").exists() else NETWORKS
    network_class, name, function = networks[part]
    network = network_class.from_pretrained(folder / name, dtype=stored)
    network.to(options.device, memory_format=torch.channels_last)
    call, arguments = Call(network, function, list(inputs)).eval(), tuple(inputs.values())
    if peer.startswith("openvino"):
        file = tensors.with_name(f"{part}.xml")
        call = for_openvino(call, arguments, file, dtype, options.threads, peer.endswith("int8"))
    elif peer == "torch.compile":
        # The first replays CUDA graphs, and the second packs the weights for oneDNN.
        on_gpu = {"mode": "reduce-overhead"}
        wishes = on_gpu if options.device == "cuda" else {"options": {"freezing": True}}
        call = torch.compile(call, **wishes)
    return lambda: call(*arguments)


@torch.no_grad()
def run_peer(peer, folder, tensors, dtypes, options, repeats):
    """Like `overpaint bench`: an untimed run of each part, for its output, then timed ones."""
    on_gpu = options.device == "cuda"
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = repeats > 0
    report = {}
    for part in options.parts:
        call = prepare(peer, part, folder, tensors, dtypes[part], options)
        report[part] = {"output": oracle.nhwc(call()).float().cpu().numpy(), "runs": []}
        warm_ups = 3 if on_gpu and repeats else 0
        for _ in range(warm_ups + repeats):
            start = time.perf_counter()
            call()
            if on_gpu:
                torch.cuda.synchronize()
            report[part]["runs"].append(time.perf_counter() - start)
        del report[part]["runs"][:warm_ups], call
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return report | {"peak": torch.cuda.max_memory_reserved() if on_gpu else host}


def run_overpaint(folder, tensors, options):
    command = [OVERPAINT, "bench", "--json", "--device", options.device, "--model", folder]
    command += [
        "--tensors",
        tensors,
        "--untuned",
        "--size",
        options.size,
        "--repeats",
        str(options.repeats),
    ]
    command += ["--dtype", options.dtype] if options.dtype else []
    report = json.loads(subprocess.check_output(command))
    if report["fallbacks"]:
        sys.exit(" ".join(report["fallbacks"]))
    for part, output in PARTS.items():
        report[part]["output"] = load_file(tensors)[f"{part}.{output}"].numpy().copy()
    return report | {"peak": report["peak_gpu_memory"] or report["peak_host_memory"]}


def time_img2img(folder, dtype, options, scratch):
    """From the start of each command to its saved file."""
    ours = [OVERPAINT, "generate", "--model", folder, "--image", SKETCH, "--prompt", "hills"]
    ours += ["--size", options.size, "--steps=8", "--strength=0.5", "--device=cpu", "--output"]
    name = str(DTYPES[dtype]).removeprefix("torch.")
    seconds = []
    for command in (ours, [sys.executable, "-c", IMG2IMG, folder, name, SKETCH, options.size]):
        start = time.perf_counter()
        subprocess.run([*command, scratch / "whole.png"], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"img2img of 4 steps: {seconds[0]:.1f} s, diffusers {seconds[1]:.1f} s")


def print_table(reports, truth, parts):
    def row(title, values, form):
        print(f"{title:22}" + "".join(f"{value:>15{form}}" for value in values), flush=True)

    row("", reports, "")
    for part in parts:
        turns = {
            name: [statistics.median(report[part]["runs"]) for report in side]
            for name, side in reports.items()
        }
        row(f"{part}, seconds", map(statistics.median, turns.values()), ".4f")
        # Each peer's turn is compared with the turn of Overpaint's that came just before it.
        ours, *peers = turns.values()
        ratios = [[1.0]] + [
            [theirs / own for theirs, own in zip(side, ours[index :: len(peers)], strict=True)]
            for index, side in enumerate(peers)
        ]
        for title, pick in (("ratio", statistics.median), ("least", min), ("most", max)):
            row(f"{part}, {title}", map(pick, ratios), ".2f")
        expected = torch.from_numpy(truth[part]["output"])
        outputs = [torch.from_numpy(side[0][part]["output"]) for side in reports.values()]
        row(f"{part}, error to fp32", [oracle.relative_error(x, expected) for x in outputs], ".2e")
    row(
        "peak memory, GB",
        [max(one["peak"] for one in side) / 1e9 for side in reports.values()],
        ".2f",
    )


def main(options, scratch):
    if options.device == "cpu":
        os.environ["OMP_NUM_THREADS"] = str(options.threads)
    if options.avx2:
        os.environ |= dict.fromkeys(["OVERPAINT_CPU", "ATEN_CPU_CAPABILITY"], "avx2")
        os.environ |= dict.fromkeys(["ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"], "AVX2")
    options.repeats = options.repeats or (2 if options.device == "cpu" else 20)
    folder, tensors = STARTER if options.model == "starter" else Path(options.model), scratch / "io"
    if options.model in ("sd15", "sd21", "sdxl", klein.NAME):
        folder = (options.keep_seeded or scratch) / options.model
        if not folder.exists():
            in_own_process(save_seeded, options.model, folder)
    # The other peers keep a second copy of the weights, which for klein is 15 GB in fp32.
    has_all_peers = options.device == "cpu" and options.model != klein.NAME
    peers = (
        ["torch.compile"]
        if options.compile
        else options.peers or PEERS[: 4 if has_all_peers else 1]
    )
    reports = {name: [] for name in ["Overpaint", *peers]}
    for peer in peers * options.rounds:
        ours = run_overpaint(folder, tensors, options)
        reports["Overpaint"].append(ours)
        # No peer has products in int16.
        dtypes = {
            part: ours[key].replace("int16", "fp32")
            for part, key in (("step", "dtype"), ("decode", "vae_dtype"))
        }
        work = folder, tensors, dtypes, options, options.repeats
        reports[peer].append(in_own_process(run_peer, peer, *work))
        for part in options.parts:
            own, theirs = (
                statistics.median(side[part]["runs"]) for side in (ours, reports[peer][-1])
            )
            print(f"{part}: {own:.3f} s, and {peer} {theirs:.3f} s", file=sys.stderr)
    exact = dict.fromkeys(PARTS, "fp32")
    truth = (
        reports["diffusers"][0]
        if dtypes == exact and "diffusers" in peers
        else in_own_process(run_peer, "diffusers", folder, tensors, exact, options, 0)
    )
    print(
        f"{options.model} at {ours['size']}, {ours['dtype']} beside {'/'.join(dtypes.values())}, "
        f"{ours['hardware']}, {ours['threads']} threads, "
        f"median of {options.rounds * options.repeats} runs of each peer"
    )
    print_table(reports, truth, options.parts)
    if options.img2img:
        time_img2img(folder, dtypes["step"], options, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "--model", default="sd15", help="a folder, or a seeded sd15, sd21, sdxl or klein4b"
    )
    parser.add_argument("--keep-seeded", type=Path, help="a folder that keeps it for later runs")
    parser.add_argument("--size", default="512x512")
    parser.add_argument(
        "--dtype", choices=[*DTYPES, "int16"], help="the engine's own choice if unset"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--compile", action="store_true", help="short for --peers torch.compile")
    parser.add_argument(
        "--peers", nargs="+", choices=PEERS, help="all; diffusers on a GPU or for klein"
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--avx2", action="store_true", help="limit every side to AVX2")
    parser.add_argument("--img2img", action="store_true", help="time a whole command too, on a CPU")
    parser.add_argument("--threads", type=int, default=2, help="on a CPU")
    parser.add_argument("--rounds", type=int, default=3, help="how often each side takes its turn")
    parser.add_argument("--repeats", type=int, help="timed runs in each turn: 2, or 20 on a GPU")
    with tempfile.TemporaryDirectory() as directory:
        main(parser.parse_args(), Path(directory))
