"""Compares a full-size model with diffusers in fp32: each network, and a short img2img."""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import diffusers
import oracle
import seeded
import torch
from PIL import Image
from places import SKETCH, STARTER
from probe import Probe

SIDE = 256
SETTINGS = {
    "prompt": "a lake in the mountains",
    "negative": "blurry",
    "sampler": "euler",
    "steps": 4,
    "strength": 0.75,
    "guidance": 3,
    "seed": 1,
}


def load(name, scratch):
    """The pipeline, and the name under which Overpaint finds the same weights."""
    if name in ("sd15", "sd21", "sdxl"):
        pipeline = seeded.full_size(name).to(torch.float16)
        pipeline.save_pretrained(scratch / "model", max_shard_size="2GB")
        return pipeline.to(torch.float32), scratch / "model"
    source = STARTER if name == "starter" else name
    # Overpaint takes the fp16 files from the hub, and the plain ones from a folder.
    variants = [None, "fp16"] if Path(source).is_dir() else ["fp16", None]
    options = {"dtype": torch.float32, "safety_checker": None, "use_safetensors": True}
    try:
        pipeline = diffusers.DiffusionPipeline.from_pretrained(
            source, variant=variants[0], **options
        )
    except (OSError, ValueError):
        pipeline = diffusers.DiffusionPipeline.from_pretrained(
            source, variant=variants[1], **options
        )
    return pipeline, name


def ask_diffusers(name, scratch, picture):
    pipeline, model = load(name, scratch)
    cases = oracle.network_cases(pipeline, SIDE // 8, SIDE // 8)
    torch.save([str(model), cases, oracle.paint(pipeline, SETTINGS, picture)], scratch / "expected")


def main(name, scratch):
    picture = scratch / "input.png"
    Image.open(SKETCH).resize((SIDE, SIDE)).save(picture)
    # SDXL takes 14 GB on each side, and only a process that ends gives all of that back.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(ask_diffusers, name, scratch, picture).result()
    model, cases, expected = torch.load(scratch / "expected")

    passed = True
    for path in ("eager", "compiled"):
        settings = {"model": model, "eager": path == "eager"}
        with Probe(scratch) as probe:
            errors = oracle.network_errors(probe, settings, cases)
            actual = probe.latents(SETTINGS | settings, picture)
        errors["final latents"] = oracle.relative_error(actual, expected)
        for part, error in errors.items():
            limit = oracle.LATENT_TOLERANCE if part == "final latents" else oracle.NETWORK_TOLERANCE
            passed &= error < limit
            print(f"{path:9} {part:14} {error:.1e} {'ok' if error < limit else 'FAILED'}")
    return 0 if passed else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], Path(folder)))
