"""Times a guided step of SD 1.5, seeded at full size: plain, and with each kind of control."""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
import timeit
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import control_models  # noqa: E402
import diffusers  # noqa: E402
import torch  # noqa: E402
from against_diffusers import DTYPES, save_seeded  # noqa: E402
from engine import Engine  # noqa: E402
from places import OVERPAINT, SKETCH  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

SIDE = 512


def save_controls(folder):
    unet = diffusers.UNet2DConditionModel.from_pretrained(folder / "sd15/unet")
    control = control_models.control_net(unet, widths=(16, 32, 96, 256))
    control.half().save_pretrained(folder / "control")
    # The encoder runs before the steps, so a small one serves.
    encoder = control_models.image_encoder()
    encoder.save_pretrained(folder / "image_encoder")
    adapter = control_models.ip_adapter(unet, encoder)
    save_file(control_models.flattened(adapter), folder / "adapter.safetensors")


def our_step(engine, folder, controls, options):
    """The seconds of the fastest step after the first, which also projects the prompts."""
    settings = {"model": folder / "sd15", "prompt": "hills", "size": f"{SIDE}x{SIDE}", "steps": 4}
    settings |= {"device": "cpu", "untuned": True, "threads": options.threads}
    settings |= {"dtype": options.dtype, "sampler": "euler"} | controls
    keys = [
        f"{name}/{index}/{'mask' if name == 'region' else 'image'}"
        for name, records in controls.items()
        for index in range(len(records))
    ]
    body = {"settings": settings, "attachments": keys, "previews": False}
    engine.send("generate", 1, body, [SKETCH.read_bytes()] * len(keys))
    ends = []
    while (reply := engine.wait_for("progress", "done", "failed"))["type"] == "progress":
        if reply["body"]["stage"] == "denoise" and reply["body"]["done"] > 0:
            ends.append(time.perf_counter())
    assert reply["type"] == "done", reply["body"]
    return min(end - start for start, end in itertools.pairwise(ends))


def seconds_of(call):
    """The fastest of as many runs as `our_step` times."""
    return min(timeit.repeat(call, number=1, repeat=3))


def peer_steps(folder, options):
    """diffusers' step without and with the ControlNet, as its pipelines call them."""
    dtype = DTYPES.get(options.dtype, torch.float32)
    layout = {"memory_format": torch.channels_last}
    unet = diffusers.UNet2DConditionModel.from_pretrained(folder / "sd15/unet", dtype=dtype)
    control = diffusers.ControlNetModel.from_pretrained(folder / "control", dtype=dtype)
    unet, control = unet.to(**layout), control.to(**layout)
    latents = torch.randn(2, 4, SIDE // 8, SIDE // 8).to(dtype, **layout)
    inputs = latents, 500, torch.randn(2, 77, 768).to(dtype)
    hint = torch.rand(2, 3, SIDE, SIDE).to(dtype, **layout)

    def controlled():
        down, middle = control(*inputs, hint, return_dict=False)
        unet(*inputs, down_block_additional_residuals=down, mid_block_additional_residual=middle)

    return {"plain": lambda: unet(*inputs), "ControlNet": controlled}


@torch.no_grad()
def main(options, folder):
    if not (folder / "sd15").exists():
        save_seeded("sd15", folder / "sd15")
    if not (folder / "adapter.safetensors").exists():
        save_controls(folder)
    torch.set_num_threads(options.threads)
    cases = {
        "plain": {},
        "IP-Adapter": {"ip-adapter": [{"file": folder / "adapter.safetensors", "image": "a"}]},
        "three regions": {"region": [{"mask": "a", "prompt": text} for text in "abc"]},
        "ControlNet": {"control": [{"file": folder / "control", "image": "a"}]},
    }
    peers = peer_steps(folder, options)
    rounds = []
    with Engine.running(OVERPAINT, os.environ) as engine:
        for _ in range(options.rounds + 1):
            ours = {name: our_step(engine, folder, each, options) for name, each in cases.items()}
            rounds.append(ours | {"diffusers " + k: seconds_of(call) for k, call in peers.items()})
    # The first round warms up. A machine's speed drifts, so each ratio is taken within a round.
    del rounds[0]

    def ratio(name, base):
        ratios = [times[name] / times[base] for times in rounds]
        return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"

    for name in cases:
        line = f"{name:14}{statistics.median(times[name] for times in rounds):6.2f} s"
        line += f", {ratio(name, 'plain')} of plain"
        print(
            line
            + (f"; diffusers takes {ratio('diffusers ' + name, name)}" if name in peers else "")
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench control", description=__doc__)
    parser.add_argument("--keep-seeded", type=Path, help="a folder that keeps 3 GB for later runs")
    # The default is each side's fastest precision. diffusers has no int16, and runs in fp32.
    fastest = "bf16" if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else "int16"
    parser.add_argument("--dtype", default=fastest, choices=["bf16", "int16", "fp32"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=4, help="how often each case takes its turn")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(chosen, chosen.keep_seeded or Path(scratch))
