"""Trains an edge ControlNet for the starter model, and saves it in diffusers' layout, in fp16."""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from diffusers import ControlNetModel, StableDiffusionPipeline
from landscapes import caption, landscape
from numpy.typing import NDArray
from optimiser import minimise
from torch.nn.functional import mse_loss
from train import encode

PICTURES = 3000
BATCH = 8


def edges(picture: NDArray[np.uint8], rng: random.Random) -> torch.Tensor:
    """Canny at a random sensitivity. Some lines are thickened, as those of a drawing are."""
    low = rng.uniform(25, 100)
    lines = cv2.Canny(picture, low, 2 * low)
    if rng.random() < 0.3:
        lines = cv2.dilate(lines, np.ones((rng.randint(2, 4),) * 2, np.uint8))
    return torch.from_numpy(lines).float().div(255).expand(3, -1, -1)


def train_control(pipeline: Any, minutes: float) -> Any:
    drawn = [landscape(seed) for seed in range(PICTURES)]
    pictures = torch.from_numpy(np.stack([picture for picture, _ in drawn]))
    latents = encode(pipeline.vae, pictures) * pipeline.vae.config.scaling_factor
    unet = pipeline.unet.requires_grad_(False).to(memory_format=torch.channels_last)
    control = ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=(8, 16, 32, 64))
    control.to(memory_format=torch.channels_last)
    rng = random.Random(0)

    def loss_at(_: float) -> torch.Tensor:
        chosen = rng.sample(range(PICTURES), BATCH)
        hints = torch.stack([edges(drawn[index][0], rng) for index in chosen])
        captions = [caption(drawn[index][1], rng) for index in chosen]
        with torch.no_grad():
            context, _negative = pipeline.encode_prompt(captions, "cpu", 1, False)
        clean = latents[chosen]
        noise = torch.randn_like(clean)
        # A picture's layout is decided at the high noise levels, so those are drawn more often.
        shares = ((torch.arange(BATCH) + torch.rand(BATCH)) / BATCH).sqrt()
        timesteps = (shares * 1000).long().clamp(max=999)
        alpha = pipeline.scheduler.alphas_cumprod[timesteps].view(-1, 1, 1, 1)
        noisy = alpha.sqrt() * clean + (1 - alpha).sqrt() * noise
        velocity = alpha.sqrt() * noise - (1 - alpha).sqrt() * clean
        inputs = noisy.contiguous(memory_format=torch.channels_last), timesteps, context
        hints = hints.contiguous(memory_format=torch.channels_last)
        down, middle = control(*inputs, hints, return_dict=False)
        predicted = unet(
            *inputs, down_block_additional_residuals=down, mid_block_additional_residual=middle
        )
        return mse_loss(predicted.sample.float(), velocity)

    minimise(loss_at, control.named_parameters(), 2e-3, minutes)
    return control


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="the starter model's folder")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=15, help="summed over cores")
    options = parser.parse_args()
    torch.manual_seed(0)

    pipeline = StableDiffusionPipeline.from_pretrained(options.model, dtype=torch.float32)
    control = train_control(pipeline, options.minutes)
    control.half().to(memory_format=torch.contiguous_format).save_pretrained(options.output)
    path = options.output / "config.json"
    config = json.loads(path.read_text())
    config.pop("_name_or_path", None)
    path.write_text(json.dumps(config, indent=2) + "\n")


if __name__ == "__main__":
    main()
