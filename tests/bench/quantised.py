"""Times klein 4B, seeded at full size, as Q8_0 and Q4_K: against its own 16-bit weights, with a
LoRA, and against stable-diffusion.cpp on the same files."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import diffusers  # noqa: E402
import flow_files  # noqa: E402
import klein  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from places import OVERPAINT  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

FORMATS = ["Q8_0", "Q4_K"]
LORA_RANK = 32
PROMPT = "a red fox asleep in deep snow"


def seeded_like(name, tensor):
    if tensor.ndim == 1:
        return torch.full(tensor.shape, float(not name.endswith("bias")), dtype=torch.bfloat16)
    bound = (3 / tensor[0].numel()) ** 0.5
    return torch.empty(tensor.shape, dtype=torch.bfloat16).uniform_(-bound, bound)


def save_seeded(folder):
    """Saves the three files that ComfyUI would have, and a LoRA of every layer in the blocks."""
    torch.manual_seed(1)
    with torch.device("meta"):
        transformer = flow_files.original_names("klein", klein.transformer().state_dict())
        config = transformers.Qwen3Config(
            hidden_size=2560, intermediate_size=9728, num_hidden_layers=36, num_key_value_heads=8
        )
        text = {"model." + k: x for k, x in transformers.Qwen3Model(config).state_dict().items()}
        lora = {}
        for name, weight in transformer.items():
            if "blocks" in name and weight.ndim == 2:
                layer = "diffusion_model." + name.removesuffix("weight")
                lora[layer + "lora_A.weight"] = torch.empty(LORA_RANK, weight.shape[1])
                lora[layer + "lora_B.weight"] = torch.empty(len(weight), LORA_RANK)
    save_file(diffusers.AutoencoderKLFlux2().state_dict(), folder / "vae.safetensors")
    for name, tensors in {"lora": lora, "qwen": text, "klein": transformer}.items():
        values = {key: seeded_like(key, tensor) for key, tensor in tensors.items()}
        save_file(values, folder / f"{name}.safetensors")


def files_of(folder, form):
    ending = ".safetensors" if form == "16 bits" else f"-{form}.gguf"
    return folder / f"klein{ending}", folder / f"qwen{ending}", folder / "vae.safetensors"


def run_overpaint(folder, form, options, *flags):
    model, text, vae = files_of(folder, form)
    for path in (model, text):
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
    command = [OVERPAINT, "generate", "--json", "--device=cpu", "--untuned", "--seed=1", *flags]
    command += ["--model", model, "--text-encoder", text, "--vae", vae, "--prompt", PROMPT]
    command += [f"--size={options.size}", f"--steps={options.steps}", "--threads", options.threads]
    command += ["--output", folder / "out.png"] + ["--dtype", options.dtype] * bool(options.dtype)
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    stages = report["stages"]
    return {
        "step": stages["denoise"]["seconds"] / options.steps,
        "load": stages["load"]["seconds"],
        "peak": max(stage["host_memory"]["peak"] for stage in stages.values()) / 1e9,
        "file": max(model.stat().st_size, text.stat().st_size) / 1e9,
    }


def run_peer(folder, form, options):
    """The seconds of its last step, since the first one also loads the weights."""
    model, text, vae = files_of(folder, form)
    width, height = options.size.split("x")
    command = [options.peer, "--diffusion-model", model, "--llm", text, "--vae", vae, "-p", PROMPT]
    command += ["-W", width, "-H", height, "--steps", "2", "--cfg-scale", "1", "--diffusion-fa"]
    command += ["--sampling-method", "euler", "-t", options.threads, "-o", folder / "peer.png"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"2/2 - ([\d.]+)s/it", log)[0])


def main(options, folder):
    if not (folder / "klein.safetensors").exists():
        save_seeded(folder)
    for form in FORMATS:
        for source, made in zip(
            files_of(folder, "16 bits")[:2], files_of(folder, form), strict=False
        ):
            if not made.exists():
                command = [OVERPAINT, "quantize", source, "--to", form.lower(), "--output", made]
                subprocess.run(command, check=True)

    lora = "--lora", f"{folder}/lora.safetensors:0.1"
    cases = {(form, ()): [] for form in ["16 bits", *FORMATS]} | {("Q4_K", lora): []}
    for _ in range(options.rounds):
        for (form, flags), runs in cases.items():
            runs.append(run_overpaint(folder, form, options, *flags))
    print(f"{'':16}{'step, s':>10}{'all loading, s':>16}{'peak, GB':>10}{'largest file':>14}")
    steps = {}
    for (form, flags), runs in cases.items():
        name = form + " + LoRA" * bool(flags)
        step, load, peak, file = (statistics.median(run[key] for run in runs) for key in runs[0])
        steps[name] = step
        each = " ".join(f"{run['step']:.2f}" for run in runs)
        print(
            f"{name:16}{step:10.2f}{load:16.2f}{peak:10.2f}{file:14.2f}   steps: {each}", flush=True
        )
    for form in FORMATS if options.peer else []:
        seconds = run_peer(folder, form, options)
        print(
            f"stable-diffusion.cpp, {form}: {seconds:.1f} s, {seconds / steps[form]:.2f} times ours"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench quantised", description=__doc__)
    parser.add_argument("--keep-seeded", type=Path, help="a folder that keeps 30 GB for later runs")
    parser.add_argument("--peer", type=Path, help="stable-diffusion.cpp's program, sd-cli")
    parser.add_argument("--size", default="512x512")
    parser.add_argument("--dtype", help="the engine's own choice if unset")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="how often each case takes its turn")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(chosen, chosen.keep_seeded or Path(scratch))
