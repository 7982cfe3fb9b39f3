"""Times a guided step of SD 1.5, seeded at full size: plain, and with each kind of control."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import control_models  # noqa: E402
import diffusers  # noqa: E402
import torch  # noqa: E402
from against_diffusers import DTYPES, save_seeded  # noqa: E402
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


def run_overpaint(folder, flags, options):
    command = [OVERPAINT, "generate", "--json", "--device=cpu", "--untuned", "--prompt=hills"]
    command += ["--model", folder / "sd15", f"--size={SIDE}x{SIDE}", f"--steps={options.steps}"]
    command += [f"--threads={options.threads}", f"--dtype={options.dtype}", "--sampler=euler"]
    command += ["--output", folder / "out.png", *flags]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return report["stages"]["denoise"]["seconds"] / options.steps


def peer_steps(folder, options):
    """diffusers' step without and with the ControlNet, as its pipelines call them."""
    dtype, layout = DTYPES[options.dtype], {"memory_format": torch.channels_last}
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
        "plain": [],
        "ControlNet": ["--control", folder / "control", f"image={SKETCH}"],
        "IP-Adapter": ["--ip-adapter", folder / "adapter.safetensors", f"image={SKETCH}"],
        "three regions": [
            word for text in "abc" for word in ("--region", f"mask={SKETCH}", f"prompt={text}")
        ],
    }
    peers = peer_steps(folder, options)
    peers["ControlNet"]()
    ours, theirs = {name: [] for name in cases}, {name: [] for name in peers}
    for _ in range(options.rounds):
        for name, flags in cases.items():
            ours[name].append(run_overpaint(folder, flags, options))
            if name in peers:
                start = time.perf_counter()
                peers[name]()
                theirs[name].append(time.perf_counter() - start)
    plain = statistics.median(ours["plain"])
    for name, runs in ours.items():
        step = statistics.median(runs)
        line = (
            f"{name:14}{step:6.2f} s ({min(runs):.2f} to {max(runs):.2f}), {step / plain - 1:+.1%}"
        )
        if name in peers:
            peer = statistics.median(theirs[name])
            line += f"; diffusers {peer:.2f} s, ratio {peer / step:.2f}"
        print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench control", description=__doc__)
    parser.add_argument("--keep-seeded", type=Path, help="a folder that keeps 3 GB for later runs")
    parser.add_argument("--dtype", default="bf16", choices=["bf16", "fp32"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3, help="how often each case takes its turn")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(chosen, chosen.keep_seeded or Path(scratch))
