"""What diffusers paints with a flow model, for Overpaint's settings."""

import diffusers
import numpy as np
import torch
from PIL import Image

OWN_PIPELINES = {
    ("ZImagePipeline", "img2img"): diffusers.ZImageImg2ImgPipeline,
    ("ZImagePipeline", "inpainting"): diffusers.ZImageInpaintPipeline,
    ("Flux2KleinPipeline", "inpainting"): diffusers.Flux2KleinInpaintPipeline,
}


def is_klein(pipeline):
    return isinstance(pipeline, diffusers.Flux2KleinPipeline)


def is_qwen(pipeline):
    return isinstance(pipeline, diffusers.QwenImage21Pipeline)


def arguments_for(pipeline, settings):
    arguments = {
        "prompt": settings["prompt"],
        "num_inference_steps": settings["steps"],
        "true_cfg_scale" if is_qwen(pipeline) else "guidance_scale": settings["guidance"],
        "generator": torch.Generator().manual_seed(settings["seed"]),
    }
    if is_klein(pipeline):
        negative = pipeline.encode_prompt(settings.get("negative", ""))[0]
        arguments["negative_prompt_embeds"] = negative
    else:
        arguments["negative_prompt"] = settings.get("negative", "")
    if "size" in settings:
        arguments["width"], arguments["height"] = map(int, settings["size"].split("x"))
    if "reference" in settings:
        arguments["image"] = [Image.open(path) for path in settings["reference"]]
    if "reference_size" in settings:
        arguments["output_resolution"] = settings["reference_size"]
    return arguments


def encode(pipeline, picture, generator):
    """The picture's normalised latents, [1, channels, height, width]."""
    if is_klein(pipeline):
        return pipeline._encode_vae_image(pipeline.image_processor.preprocess(picture), None)
    pixels = pipeline.image_processor.preprocess(
        picture.convert("RGBA" if is_qwen(pipeline) else "RGB")
    )
    latents = pipeline.vae.encode(pixels[:, :, None]).latent_dist.sample(generator)[:, :, 0]
    mean, deviation = (
        torch.tensor(pipeline.vae.config[key]) for key in ("latents_mean", "latents_std")
    )
    return (latents - mean[:, None, None]) / deviation[:, None, None]


def pack(pipeline, latents):
    patch = 2 if isinstance(pipeline, diffusers.Krea2Pipeline) else 1
    return torch.nn.functional.pixel_unshuffle(latents, patch).flatten(2).transpose(1, 2)


def repaint(pipeline, arguments, picture, mask, strength):
    """The lines of diffusers' img2img and inpainting pipelines, over a text-to-image pipeline."""
    steps = arguments["num_inference_steps"]
    skipped = int(steps - steps * strength)
    pipeline(**arguments | {"generator": None, "output_type": "latent"})
    sigmas = pipeline.scheduler.sigmas[skipped:]
    clean = encode(pipeline, picture, arguments["generator"])
    noise = torch.randn(clean.shape, generator=arguments["generator"])
    start = clean.lerp(noise, sigmas[0])

    def restore_unmasked(_, step, __, tensors):
        small = np.array(mask.resize(clean.shape[:1:-1], Image.NEAREST)) / 255
        weights = pack(pipeline, torch.tensor(small, dtype=torch.float).expand_as(clean))
        kept = pack(pipeline, clean.lerp(noise, sigmas[step + 1]))
        return {"latents": kept.lerp(tensors["latents"], weights)}

    return pipeline(
        **arguments,
        sigmas=np.linspace(1, 1 / steps, steps)[skipped:],
        latents=start if is_klein(pipeline) else pack(pipeline, start),
        callback_on_step_end=restore_unmasked if mask else None,
    )


@torch.no_grad()
def paint(pipeline, settings):
    arguments = arguments_for(pipeline, settings)
    if "image" not in settings:
        return pipeline(**arguments).images[0]
    picture = Image.open(settings["image"])
    mask = Image.open(settings["mask"]) if "mask" in settings else None
    arguments["width"], arguments["height"] = picture.size
    own = OWN_PIPELINES.get((type(pipeline).__name__, "inpainting" if mask else "img2img"))
    if not own:
        return repaint(pipeline, arguments, picture, mask, settings["strength"]).images[0]
    if mask:
        arguments["mask_image"] = mask
    if "image" in arguments:
        arguments["image_reference"] = arguments.pop("image")[0]
    runner = own(**pipeline.components)
    runner.set_progress_bar_config(disable=True)
    return runner(**arguments, image=picture, strength=settings["strength"]).images[0]


def levels_between(path, expected, mask=None):
    """The mean difference. Overpaint keeps the pixels outside of a mask, and diffusers does not."""
    actual = Image.open(path)
    assert (actual.size, actual.mode) == (expected.size, expected.mode)
    differences = np.abs(np.array(actual, float) - np.array(expected))
    return differences[np.array(Image.open(mask)) > 0].mean() if mask else differences.mean()
