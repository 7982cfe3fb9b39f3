"""diffusers pipelines with seeded weights: small ones of each family, and full-size ones."""

import functools
import shutil

import diffusers
import torch
import transformers
from places import STARTER

diffusers.logging.set_verbosity_error()
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
diffusers.logging.disable_progress_bar()

KINDS = ["sd1", "sd2", "sd2_v", "sd2_zero_snr", "sdxl", "refiner", "distilled", "one_resnet", "lcm"]


@torch.no_grad()
def randomise(network, generator):
    """Draws weights with which every norm, bias and attention score affects the output."""
    for name, parameter in network.named_parameters():
        if parameter.ndim == 1:
            centre = 1 if name.endswith("weight") else 0
            parameter.uniform_(centre - 0.3, centre + 0.3, generator=generator)
        else:
            bound = (3 / parameter[0].numel()) ** 0.5
            # Real CLIP embeddings are small enough for the first norm's epsilon to matter.
            bound /= 10 if name.endswith("_embedding.weight") else 1
            parameter.uniform_(-bound, bound, generator=generator)
    return network.eval().requires_grad_(False)


@functools.cache
def tokenizer(pad="<|endoftext|>"):
    return transformers.CLIPTokenizer.from_pretrained(STARTER / "tokenizer", pad_token=pad)


def clip(width, heads, activation, projection=None, layers=4):
    config = transformers.CLIPTextConfig(
        hidden_size=width,
        intermediate_size=2 * width + 3,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        hidden_act=activation,
        projection_dim=projection or width,
    )
    if projection:
        return transformers.CLIPTextModelWithProjection(config)
    return transformers.CLIPTextModel(config)


def unet(**changes):
    config = {
        "sample_size": 8,
        "block_out_channels": (24, 36, 60),
        "down_block_types": ("CrossAttnDownBlock2D", "CrossAttnDownBlock2D", "DownBlock2D"),
        "up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D", "CrossAttnUpBlock2D"),
        "attention_head_dim": 3,
        "norm_num_groups": 6,
        "cross_attention_dim": 20,
    }
    return diffusers.UNet2DConditionModel(**config | changes)


def xl_unet(context, size_numbers, pooled=14):
    return unet(
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        attention_head_dim=(2, 4, 5),
        transformer_layers_per_block=(1, 2, 3),
        use_linear_projection=True,
        cross_attention_dim=context,
        addition_embed_type="text_time",
        addition_time_embed_dim=8,
        projection_class_embeddings_input_dim=pooled + 8 * size_numbers,
    )


def small_parts(kind):
    """The pipeline's class, and all of its arguments but the VAE and the scheduler."""
    if kind in ("sdxl", "refiner"):
        second = {"text_encoder_2": clip(18, 3, "gelu", 14), "tokenizer_2": tokenizer("!")}
        if kind == "sdxl":
            first = {"text_encoder": clip(20, 4, "quick_gelu"), "tokenizer": tokenizer()}
            return diffusers.StableDiffusionXLPipeline, first | second | {"unet": xl_unet(38, 6)}
        return diffusers.StableDiffusionXLImg2ImgPipeline, second | {
            "text_encoder": None,
            "tokenizer": None,
            "unet": xl_unet(18, 5),
            "requires_aesthetics_score": True,
            "force_zeros_for_empty_prompt": False,
        }
    sd2 = kind.startswith("sd2")
    changes = {
        "sd2": {"attention_head_dim": (2, 3, 5), "use_linear_projection": True},
        "distilled": {"layers_per_block": 1, "mid_block_type": None},
        "one_resnet": {"layers_per_block": (1, 2, 1), "mid_block_type": "UNetMidBlock2D"},
        "lcm": {"time_cond_proj_dim": 16},
    }
    return diffusers.StableDiffusionPipeline, {
        "text_encoder": clip(20, 4, "gelu" if sd2 else "quick_gelu"),
        "tokenizer": tokenizer("!") if sd2 else tokenizer(),
        "unet": unet(**changes.get("sd2" if sd2 else kind, {})),
        "safety_checker": None,
        "feature_extractor": None,
        "requires_safety_checker": False,
    }


def scheduler(kind, spacing="leading"):
    config = {
        "beta_start": 0.00085,
        "beta_end": 0.012,
        "beta_schedule": "scaled_linear",
        "steps_offset": 1,
        "timestep_spacing": spacing,
        "prediction_type": "v_prediction" if kind in ("sd2_v", "sd2_zero_snr") else "epsilon",
    }
    if kind == "lcm":
        return diffusers.LCMScheduler(**config)
    if kind in ("sdxl", "refiner"):
        return diffusers.EulerDiscreteScheduler(**config)
    if kind == "sd2_zero_snr":
        config |= {"rescale_betas_zero_snr": True, "timestep_spacing": "trailing"}
        return diffusers.EulerDiscreteScheduler(**config)
    return diffusers.DDIMScheduler(**config, clip_sample=False, set_alpha_to_one=False)


def assemble(pipeline_class, parts):
    generator = torch.Generator().manual_seed(0)
    for part in parts.values():
        if isinstance(part, torch.nn.Module):
            randomise(part, generator)
    return pipeline_class(**parts)


def small(kind, **changes):
    pipeline_class, parts = small_parts(kind)
    vae = diffusers.AutoencoderKL(
        block_out_channels=(6, 12, 18, 21),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        norm_num_groups=3,
        scaling_factor=0.13025 if kind in ("sdxl", "refiner") else 0.18215,
    )
    return assemble(pipeline_class, parts | {"vae": vae, "scheduler": scheduler(kind)} | changes)


def save(pipeline, folder):
    """Saves a pipeline with the vocabulary files of published models, which are quicker to read."""
    pipeline.save_pretrained(folder)
    for path in folder.glob("tokenizer*/tokenizer.json"):
        path.unlink()
        for name in ("vocab.json", "merges.txt"):
            shutil.copyfile(STARTER / "tokenizer" / name, path.with_name(name))


def small_upscaler(**own_parts):
    """Stability's x4 upscaler, with narrow layers."""
    betas = {"beta_start": 0.0001, "beta_end": 0.02, "beta_schedule": "scaled_linear"}
    parts = {
        "text_encoder": clip(20, 4, "gelu"),
        "tokenizer": tokenizer("!"),
        "unet": unet(
            in_channels=7,
            sample_size=48,
            num_class_embeds=1000,
            only_cross_attention=(True, True, False),
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
            use_linear_projection=True,
        ),
        "vae": diffusers.AutoencoderKL(
            block_out_channels=(6, 12, 18),
            down_block_types=("DownEncoderBlock2D",) * 3,
            up_block_types=("UpDecoderBlock2D",) * 3,
            norm_num_groups=3,
            scaling_factor=0.08333,
        ),
        "low_res_scheduler": diffusers.DDPMScheduler(**betas),
        "scheduler": diffusers.DDIMScheduler(
            **betas,
            prediction_type="v_prediction",
            clip_sample=False,
            set_alpha_to_one=False,
            steps_offset=1,
        ),
    }
    return assemble(diffusers.StableDiffusionUpscalePipeline, parts | own_parts)


def full_size_networks(name):
    """The UNet and the VAE of sd15, sd21 or sdxl, not yet seeded."""
    unets = {
        "sd15": {"sample_size": 64, "cross_attention_dim": 768},
        "sd21": {
            "sample_size": 96,
            "cross_attention_dim": 1024,
            "attention_head_dim": (5, 10, 20, 20),
            "use_linear_projection": True,
        },
        "sdxl": {
            "sample_size": 128,
            "cross_attention_dim": 2048,
            "block_out_channels": (320, 640, 1280),
            "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
            "up_block_types": ("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
            "attention_head_dim": (5, 10, 20),
            "transformer_layers_per_block": (1, 2, 10),
            "use_linear_projection": True,
            "addition_embed_type": "text_time",
            "addition_time_embed_dim": 256,
            "projection_class_embeddings_input_dim": 2816,
        },
    }
    vae = diffusers.AutoencoderKL(
        block_out_channels=(128, 256, 512, 512),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        layers_per_block=2,
    )
    return {"unet": diffusers.UNet2DConditionModel(**unets[name]), "vae": vae}


def full_size_encoders(name):
    def encoder(model_class, width, layers, activation):
        config = transformers.CLIPTextConfig(
            hidden_size=width,
            intermediate_size=4 * width,
            num_hidden_layers=layers,
            num_attention_heads=width // 64,
            hidden_act=activation,
            projection_dim=width,
        )
        return model_class(config)

    first = (1024, 23, "gelu") if name == "sd21" else (768, 12, "quick_gelu")
    parts = {
        "text_encoder": encoder(transformers.CLIPTextModel, *first),
        "tokenizer": tokenizer("!") if name == "sd21" else tokenizer(),
    }
    if name == "sdxl":
        second = encoder(transformers.CLIPTextModelWithProjection, 1280, 32, "gelu")
        parts |= {"text_encoder_2": second, "tokenizer_2": tokenizer("!")}
    return parts


def full_size(name):
    parts = full_size_networks(name) | full_size_encoders(name)
    parts["scheduler"] = scheduler({"sd21": "sd2_v"}.get(name, name))
    if name == "sdxl":
        return assemble(diffusers.StableDiffusionXLPipeline, parts)
    parts |= {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
    return assemble(diffusers.StableDiffusionPipeline, parts)
