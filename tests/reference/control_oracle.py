"""What diffusers paints with ControlNets, IP-Adapters and regions."""

import copy

import diffusers
import numpy as np
import oracle
import torch
from diffusers.models.attention_processor import AttnProcessor2_0
from PIL import Image
from torch.nn.functional import adaptive_avg_pool2d

WIDTH, HEIGHT = 96, 64
SETTINGS = {"prompt": "a fox", "negative": "blur", "steps": 4, "guidance": 2, "seed": 7}
SETTINGS |= {"sampler": "euler", "size": f"{WIDTH}x{HEIGHT}"}


@torch.no_grad()
def paint(pipeline, task="", controlnet=None, **arguments):
    """`task` is the middle of the pipeline's name, such as "ControlNetImg2Img"."""
    parts = {"scheduler": oracle.make_scheduler(pipeline, SETTINGS)}
    parts |= {"controlnet": controlnet} if controlnet else {}
    name = f"StableDiffusion{'XL' * oracle.is_xl(pipeline)}{task}Pipeline"
    runner = getattr(diffusers, name).from_pipe(pipeline, **parts)
    runner.set_progress_bar_config(disable=True)
    usual = {"prompt": SETTINGS["prompt"], "negative_prompt": SETTINGS["negative"]}
    usual |= {"num_inference_steps": SETTINGS["steps"], "guidance_scale": SETTINGS["guidance"]}
    usual |= {"width": WIDTH, "height": HEIGHT}
    generator = torch.Generator().manual_seed(SETTINGS["seed"])
    return runner(generator=generator, **usual | arguments).images[0]


def mask_of(path):
    return torch.from_numpy(np.array(Image.open(path).convert("L")))[None, None] / 255


class RegionalAttention:
    """Krita AI's method: one cross-attention for each region, blended by the regions' masks."""

    def __init__(self, contexts, masks):
        total = sum(masks)
        self.contexts = contexts
        self.masks = [(1 - total).clamp(min=0), *(mask / total.clamp(min=1) for mask in masks)]

    def __call__(self, attention, states, encoder_hidden_states=None, attention_mask=None):
        attend = AttnProcessor2_0()
        if encoder_hidden_states is None:
            return attend(attention, states)
        factor = round((WIDTH * HEIGHT / states.shape[1]) ** 0.5)
        negative = encoder_hidden_states[:1]
        contexts = [encoder_hidden_states, *(torch.cat([negative, own]) for own in self.contexts)]
        return sum(
            attend(attention, states, context)
            * adaptive_avg_pool2d(mask, (HEIGHT // factor, WIDTH // factor)).view(1, -1, 1)
            for context, mask in zip(contexts, self.masks, strict=True)
        )


@torch.no_grad()
def with_regions(pipeline, regions):
    """`regions` has a prompt for each mask's path."""
    options = {"device": "cpu", "num_images_per_prompt": 1, "do_classifier_free_guidance": False}
    prompts = [f"{prompt}, {SETTINGS['prompt']}" for prompt in regions.values()]
    contexts = [pipeline.encode_prompt(prompt, **options)[0] for prompt in prompts]
    unet = copy.deepcopy(pipeline.unet)
    unet.set_attn_processor(RegionalAttention(contexts, [mask_of(path) for path in regions]))
    return type(pipeline).from_pipe(pipeline, unet=unet)


def with_masked_residuals(control, mask):
    def scaled(residual):
        return residual * adaptive_avg_pool2d(mask_of(mask), residual.shape[2:])

    masked = copy.deepcopy(control)
    masked.register_forward_hook(lambda _, __, out: ([*map(scaled, out[0])], scaled(out[1])))
    return masked
