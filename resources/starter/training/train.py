"""Trains the starter model and saves it in diffusers' layout, in fp16.

Stages that have finished are kept in the work folder and not run again.
"""

import argparse
import json
import random
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import (
    AutoencoderKL,
    EulerDiscreteScheduler,
    StableDiffusionPipeline,
    UNet2DConditionModel,
)
from landscapes import SIDE, caption, doodle, landscape, sample_sketch
from optimiser import HAS_BF16, minimise
from torch.nn.functional import l1_loss, mse_loss
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

PICTURES = 4000
DOODLES = 400
TEXT_WIDTH = 32


def to_signal(pictures: torch.Tensor) -> torch.Tensor:
    return pictures.permute(0, 3, 1, 2).float() / 127.5 - 1


def train_vae(pictures: torch.Tensor, minutes: float) -> Any:
    vae = AutoencoderKL(
        block_out_channels=(16, 32, 48, 64),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        norm_num_groups=2,
        mid_block_add_attention=False,
        sample_size=SIDE,
        force_upcast=False,
    ).to(memory_format=torch.channels_last)

    def crop(side: int) -> torch.Tensor:
        top, left = random.randint(0, SIDE - side), random.randint(0, SIDE - side)
        return pictures[random.randrange(len(pictures)), top : top + side, left : left + side]

    def loss_at(spent: float) -> torch.Tensor:
        # Group norms see other statistics in a crop, so the last stretch uses whole pictures.
        side, batch = (64, 6) if spent < 0.55 else (128, 3) if spent < 0.8 else (SIDE, 2)
        target = to_signal(torch.stack([crop(side) for _ in range(batch)]))
        posterior = vae.encode(target).latent_dist
        result = vae.decode(posterior.sample()).sample.float()
        edges = sum(l1_loss(result.diff(dim=axis), target.diff(dim=axis)) for axis in (2, 3))
        divergence: torch.Tensor = posterior.kl().float().mean() * (64 / side) ** 2
        return l1_loss(result, target) + 2 * mse_loss(result, target) + edges + 4e-6 * divergence

    minimise(loss_at, vae.named_parameters(), 3e-3, minutes)
    return vae


@torch.no_grad()
def encode(vae: Any, pictures: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", enabled=HAS_BF16):
        parts = [vae.encode(to_signal(part)).latent_dist.mean for part in pictures.split(2)]
    return torch.cat(parts).float()


def train_denoiser(
    latents: torch.Tensor, phrases: list[list[str]], tokenizer: Any, scheduler: Any, minutes: float
) -> tuple[Any, Any]:
    text = CLIPTextModel(
        CLIPTextConfig(
            hidden_size=TEXT_WIDTH,
            intermediate_size=4 * TEXT_WIDTH,
            num_hidden_layers=2,
            num_attention_heads=2,
        )
    )
    # Words that training never sees stay zero, and so do little.
    torch.nn.init.zeros_(text.get_input_embeddings().weight)
    unet = UNet2DConditionModel(
        sample_size=SIDE // 8,
        block_out_channels=(32, 64, 128),
        down_block_types=("DownBlock2D", "DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        attention_head_dim=4,
        cross_attention_dim=TEXT_WIDTH,
        norm_num_groups=8,
        use_linear_projection=True,
    ).to(memory_format=torch.channels_last)
    rng = random.Random(0)

    def loss_at(_: float) -> torch.Tensor:
        chosen = rng.sample(range(len(latents)), 16)
        captions = [caption(phrases[index], rng) for index in chosen]
        ids = tokenizer(captions, padding="max_length", max_length=77, return_tensors="pt")
        clean = latents[chosen]
        noise = torch.randn_like(clean)
        timesteps = ((torch.arange(16) + torch.rand(16)) * 1000 / 16).long().clamp(max=999)
        alpha = scheduler.alphas_cumprod[timesteps].view(-1, 1, 1, 1)
        noisy = alpha.sqrt() * clean + (1 - alpha).sqrt() * noise
        velocity = alpha.sqrt() * noise - (1 - alpha).sqrt() * clean
        context = text(ids.input_ids).last_hidden_state
        predicted = unet(noisy.contiguous(memory_format=torch.channels_last), timesteps, context)
        return mse_loss(predicted.sample.float(), velocity)

    minimise(loss_at, [*unet.named_parameters(), *text.named_parameters()], 2.5e-3, minutes)
    return unet, text


def save(pipeline: Any, vocabulary: Path, output: Path) -> None:
    for network in (pipeline.vae, pipeline.text_encoder, pipeline.unet):
        network.half().to(memory_format=torch.contiguous_format)
    pipeline.save_pretrained(output)
    # The published layout is half the size of tokenizer.json.
    (output / "tokenizer" / "tokenizer.json").unlink()
    for name in ("vocab.json", "merges.txt"):
        shutil.copyfile(vocabulary / name, output / "tokenizer" / name)
    for path in output.rglob("*config.json"):
        config = json.loads(path.read_text())
        for local_detail in ("_name_or_path", "is_local", "local_files_only"):
            config.pop(local_detail, None)
        path.write_text(json.dumps(config, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vocabulary", type=Path, required=True, help="CLIP's tokenizer folder")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--vae-minutes", type=float, default=14, help="summed over cores")
    parser.add_argument("--unet-minutes", type=float, default=40, help="summed over cores")
    options = parser.parse_args()
    torch.manual_seed(0)
    random.seed(0)

    drawn = [landscape(seed) for seed in range(PICTURES)]
    doodles = [doodle(seed) for seed in range(DOODLES)]
    pictures = torch.from_numpy(np.stack([picture for picture, _ in drawn] + doodles))
    if not (options.work / "vae").exists():
        train_vae(pictures, options.vae_minutes).save_pretrained(options.work / "vae")
    vae = AutoencoderKL.from_pretrained(options.work / "vae").to(memory_format=torch.channels_last)
    if not (options.work / "latents.pt").exists():
        torch.save(encode(vae, pictures[:PICTURES]), options.work / "latents.pt")
    latents = torch.load(options.work / "latents.pt")
    vae.register_to_config(scaling_factor=1 / latents.std().item())

    tokenizer = CLIPTokenizer.from_pretrained(options.vocabulary)
    scheduler = EulerDiscreteScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        rescale_betas_zero_snr=True,
        steps_offset=1,
    )
    phrases = [words for _, words in drawn]
    unet, text = train_denoiser(
        latents / latents.std(), phrases, tokenizer, scheduler, options.unet_minutes
    )
    torch.save((unet.state_dict(), text.state_dict()), options.work / "denoiser.pt")
    pipeline = StableDiffusionPipeline(
        vae, text, tokenizer, unet, scheduler, None, None, requires_safety_checker=False
    )
    save(pipeline, options.vocabulary, options.output)
    sample_sketch().save(options.output.parent / "sketch.png")


if __name__ == "__main__":
    main()
