"""What diffusers computes for Overpaint's settings and network inputs."""

import diffusers
import torch
from PIL import Image

NETWORK_TOLERANCE = 1e-4
LATENT_TOLERANCE = 1e-3

SAMPLERS = {
    "euler": (diffusers.EulerDiscreteScheduler, {}),
    "euler_a": (diffusers.EulerAncestralDiscreteScheduler, {}),
    "ddim": (diffusers.DDIMScheduler, {"clip_sample": False}),
    "dpmpp_2m": (diffusers.DPMSolverMultistepScheduler, {}),
    "dpmpp_2m_sde": (diffusers.DPMSolverMultistepScheduler, {"algorithm_type": "sde-dpmsolver++"}),
    "heun": (diffusers.HeunDiscreteScheduler, {}),
    "unipc": (diffusers.UniPCMultistepScheduler, {}),
    "lcm": (diffusers.LCMScheduler, {}),
}
SCHEDULES = {
    None: {},
    "leading": {"timestep_spacing": "leading"},
    "trailing": {"timestep_spacing": "trailing"},
    "linspace": {"timestep_spacing": "linspace"},
    "karras": {"use_karras_sigmas": True},
    "exponential": {"use_exponential_sigmas": True},
}


def relative_error(actual, expected):
    assert actual.shape == expected.shape
    return ((actual.double() - expected.double()).norm() / expected.double().norm()).item()


def nhwc(x):
    return x.permute(0, 2, 3, 1)


def nchw(x):
    return x.permute(0, 3, 1, 2)


def is_xl(pipeline):
    return hasattr(pipeline, "text_encoder_2")


def text_encoders(pipeline):
    """Each encoder with its tokenizer, in the order in which their states are joined."""
    names = [("text_encoder" + suffix, "tokenizer" + suffix) for suffix in ("", "_2")]
    parts = pipeline.components
    return [(parts[encoder], parts[tokens]) for encoder, tokens in names if parts.get(encoder)]


def make_scheduler(pipeline, settings):
    own = type(pipeline.scheduler), {}
    scheduler_class, options = SAMPLERS.get(settings.get("sampler"), own)
    # A saved config does not say which of its values were defaults.
    config = {key: value for key, value in pipeline.scheduler.config.items() if key[0] != "_"}
    return scheduler_class.from_config(config, **options, **SCHEDULES[settings.get("schedule")])


def prompt_arguments(pipeline, settings):
    prompt, negative = settings["prompt"], settings.get("negative")
    if "clip-skip" not in settings:
        return {"prompt": prompt, "negative_prompt": negative}
    # diffusers counts from the model's usual layer, and skips none for the negative prompt.
    skip = max(settings["clip-skip"] - (2 if is_xl(pipeline) else 1), 0) or None
    if not is_xl(pipeline):
        # diffusers looks for the final norm where transformers 4 kept it.
        vars(pipeline.text_encoder)["text_model"] = pipeline.text_encoder
    arguments = {}
    for prefix, text in (("", prompt), ("negative_", negative)):
        encoded = pipeline.encode_prompt(
            text,
            device="cpu",
            num_images_per_prompt=1,
            do_classifier_free_guidance=False,
            clip_skip=skip,
        )
        arguments[prefix + "prompt_embeds"] = encoded[0]
        if is_xl(pipeline):
            arguments[prefix + "pooled_prompt_embeds"] = encoded[2]
    return arguments


@torch.no_grad()
def paint(pipeline, settings, image=None, output_type="latent"):
    arguments = {
        "num_inference_steps": settings["steps"],
        "guidance_scale": settings["guidance"],
        "eta": settings.get("eta", 0),
        "generator": torch.Generator().manual_seed(settings["seed"]),
        "output_type": output_type,
    }
    if image:
        arguments |= {"image": Image.open(image).convert("RGB"), "strength": settings["strength"]}
    else:
        arguments["width"], arguments["height"] = map(int, settings["size"].split("x"))
    if "guidance-rescale" in settings:
        arguments["guidance_rescale"] = settings["guidance-rescale"]
    name = f"StableDiffusion{'XL' * is_xl(pipeline)}{'Img2Img' * bool(image)}Pipeline"
    runner = getattr(diffusers, name).from_pipe(
        pipeline, scheduler=make_scheduler(pipeline, settings)
    )
    runner.set_progress_bar_config(disable=True)
    return runner(**arguments, **prompt_arguments(pipeline, settings)).images


def unet_arguments(inputs):
    """diffusers' keyword arguments for the inputs of our UNet."""
    arguments = {
        "sample": nchw(inputs["latents"]),
        "timestep": inputs["timestep"].flatten(),
        "encoder_hidden_states": inputs["context"][:, 0],
    }
    if "pooled" in inputs:
        arguments["added_cond_kwargs"] = {
            "text_embeds": inputs["pooled"][:, 0, 0],
            "time_ids": inputs["sizes"][:, 0, 0],
        }
    return arguments


def text_cases(pipeline):
    encoders = text_encoders(pipeline)
    for index, (encoder, tokenizer) in enumerate(encoders):
        ids = tokenizer("a café! at night", padding="max_length", return_tensors="pt").input_ids
        result = encoder(ids, output_hidden_states=True)
        states = result.hidden_states[-2] if is_xl(pipeline) else result.last_hidden_state
        expected = {"states": states[:, None]}
        if is_xl(pipeline) and index + 1 == len(encoders):
            expected["pooled"] = result.text_embeds[:, None, None]
        inputs = {"ids": ids[:, None, :, None], "end": ids.argmax().view(1, 1, 1, 1)}
        yield {"network": "text", "encoder": index}, inputs, expected


def unet_case(pipeline, latents):
    config = pipeline.unet.config
    inputs = {
        "latents": latents,
        "timestep": torch.tensor([981.0, 37.5]).view(2, 1, 1, 1),
        "context": torch.randn(2, 1, 77, config.cross_attention_dim),
    }
    if is_xl(pipeline):
        width = pipeline.text_encoder_2.config.projection_dim
        numbers = (config.projection_class_embeddings_input_dim - width) // (
            config.addition_time_embed_dim
        )
        inputs["pooled"] = torch.randn(2, 1, 1, width)
        inputs["sizes"] = torch.randint(1024, (2, 1, 1, numbers)).float()
    arguments = unet_arguments(inputs)
    if config.time_cond_proj_dim:
        guidance = torch.tensor([0.25, 0.5])
        inputs["guidance"] = 1000 * guidance.view(2, 1, 1, 1)
        arguments["timestep_cond"] = pipeline.get_guidance_scale_embedding(
            guidance, config.time_cond_proj_dim
        )
    return {"network": "unet"}, inputs, {"prediction": nhwc(pipeline.unet(**arguments).sample)}


@torch.no_grad()
def network_cases(pipeline, height=9, width=7):
    """For each network: how the probe calls it, its inputs, and diffusers' outputs."""
    torch.manual_seed(0)
    latents = torch.randn(2, height, width, 4)
    pixels = torch.rand(1, 8 * height, 8 * width, 3) * 2 - 1
    moments = pipeline.vae.encode(nchw(pixels).contiguous()).latent_dist.parameters
    decoded = pipeline.vae.decode(nchw(latents[:1]).contiguous()).sample
    return [
        *text_cases(pipeline),
        unet_case(pipeline, latents),
        ({"network": "encoder"}, {"pixels": pixels}, {"moments": nhwc(moments)}),
        ({"network": "decoder"}, {"latents": latents[:1]}, {"pixels": nhwc(decoded)}),
    ]


def network_errors(probe, settings, cases):
    """The largest relative error of each network."""
    errors = {}
    for call, inputs, expected in cases:
        actual = probe.network(settings, inputs, **call)
        name = call["network"] + "_2" * call.get("encoder", 0)
        assert actual.keys() == expected.keys()
        assert all(x.isfinite().all() for x in actual.values())
        errors[name] = max(relative_error(actual[key], expected[key]) for key in expected)
    return errors
