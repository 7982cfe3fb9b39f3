"""FLUX.2 klein 4B at full size with seeded weights, and how diffusers runs it on our inputs."""

import diffusers
import flow_models
import oracle
import seeded
import torch
import transformers

NAME = "klein4b"


def transformer():
    return diffusers.Flux2Transformer2DModel(
        num_layers=5,
        num_single_layers=20,
        num_attention_heads=24,
        joint_attention_dim=7680,
        guidance_embeds=False,
    )


def save_seeded(folder):
    """The text encoder is not timed, so it has the real width and next to nothing inside."""
    generator = torch.Generator().manual_seed(1)
    with torch.device("meta"):
        denoiser = transformer()
        text = transformers.Qwen3Model(
            transformers.Qwen3Config(**flow_models.text_config(hidden_size=2560))
        )
    networks = {
        "transformer": denoiser.to(torch.bfloat16).to_empty(device="cpu"),
        "text_encoder": text.to(torch.bfloat16).to_empty(device="cpu"),
        "vae": diffusers.AutoencoderKLFlux2(),
    }
    networks = {name: seeded.randomise(each, generator) for name, each in networks.items()}
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)
    pipeline = diffusers.Flux2KleinPipeline(
        scheduler, tokenizer=None, is_distilled=True, **networks
    )
    pipeline.save_pretrained(folder)


def step(network, inputs):
    latents, context = oracle.nchw(inputs["latents"]), inputs["context"][:, 0]
    pipeline = diffusers.Flux2KleinPipeline
    prediction = network(
        hidden_states=pipeline._pack_latents(latents),
        encoder_hidden_states=context,
        timestep=inputs["timestep"].flatten() / 1000,
        img_ids=pipeline._prepare_latent_ids(latents).to(latents.device),
        txt_ids=pipeline._prepare_text_ids(context).to(latents.device),
    ).sample
    return prediction.transpose(1, 2).unflatten(2, latents.shape[2:])


def decode(vae, inputs):
    return vae.decode(torch.nn.functional.pixel_shuffle(oracle.nchw(inputs["latents"]), 2)).sample


NETWORKS = {
    "step": (diffusers.Flux2Transformer2DModel, "transformer", step),
    "decode": (diffusers.AutoencoderKLFlux2, "vae", decode),
}
