"""Small models that follow the published ones' conventions, and their single-file form."""

import functools
import re

import diffusers
import seeded
import torch

KINDS = ["sd1", "sd2", "sdxl", "refiner", "tiny", "ssd", "lcm"]


def unet_of(kind):
    if kind not in ("sdxl", "refiner", "ssd"):
        changes = {
            "sd2": {"block_out_channels": (64, 128, 128), "attention_head_dim": (1, 2, 2)},
            "tiny": {"layers_per_block": 1, "mid_block_type": None},
            "lcm": {"time_cond_proj_dim": 16},
            "inpaint": {"in_channels": 9},
        }
        usual = {"block_out_channels": (32, 64, 96), "attention_head_dim": 8}
        return seeded.unet(
            norm_num_groups=32,
            cross_attention_dim=128,
            use_linear_projection=kind == "sd2",
            **usual | changes.get(kind, {}),
        )
    uneven = {
        "transformer_layers_per_block": [1, [2, 1]],
        "reverse_transformer_layers_per_block": [[1, 1, 2], 1],
        "mid_block_type": "UNetMidBlock2D",
    }
    return seeded.unet(
        block_out_channels=(64, 128),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        attention_head_dim=(1, 2),
        norm_num_groups=32,
        use_linear_projection=True,
        cross_attention_dim=128 if kind == "refiner" else 192,
        addition_embed_type="text_time",
        addition_time_embed_dim=256,
        projection_class_embeddings_input_dim=128 + 256 * (5 if kind == "refiner" else 6),
        **uneven if kind == "ssd" else {"transformer_layers_per_block": (1, 2)},
    )


def conventional(kind):
    family = {"ssd": "sdxl", "tiny": "sd1", "inpaint": "sd1"}.get(kind, kind)
    is_xl = family in ("sdxl", "refiner")
    pipeline_class, parts = seeded.small_parts(family)
    parts["unet"] = unet_of(kind)
    if is_xl:
        parts["text_encoder_2"] = seeded.clip(128, 2, "gelu", 128)
        parts["text_encoder"] = seeded.clip(64, 1, "quick_gelu") if family == "sdxl" else None
    elif family == "sd2":
        parts["text_encoder"] = seeded.clip(128, 2, "gelu", layers=23)
    else:
        parts["text_encoder"] = seeded.clip(128, 2, "quick_gelu")
    parts["vae"] = diffusers.AutoencoderKL(
        block_out_channels=(32, 32, 64, 64),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        scaling_factor=0.13025 if is_xl else 0.18215,
    )
    # Linspace is what Euler makes of the published SD1 and SD2 configs, which name no spacing.
    scheduler = seeded.scheduler(family, "leading" if is_xl else "linspace")
    return seeded.assemble(pipeline_class, parts | {"scheduler": scheduler})


def conventional_upscaler():
    unet = seeded.unet(
        in_channels=7,
        num_class_embeds=1000,
        block_out_channels=(32, 64, 128),
        attention_head_dim=8,
        norm_num_groups=32,
        cross_attention_dim=128,
        only_cross_attention=(True, True, False),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        use_linear_projection=True,
    )
    vae = diffusers.AutoencoderKL(
        block_out_channels=(32, 32, 64),
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        scaling_factor=0.08333,
    )
    return seeded.small_upscaler(unet=unet, vae=vae, text_encoder=seeded.clip(128, 2, "gelu"))


def renamed(tensors, rules):
    def rename(name):
        for pattern, replacement in rules:
            name = re.sub(pattern, replacement, name)
        return name

    return {rename(name): x for name, x in tensors.items()}


def original_unet(unet, tensors=None):
    """As in diffusers' conversion script, a level always has three numbers, even if distilled."""

    def block(match):
        side, level, part, index = match[1], int(match[2]), match[3], int(match[4])
        if part == "downsamplers":
            return f"input_blocks.{3 * level + 3}.0.op."
        if part == "upsamplers":
            child = 1 + hasattr(unet.up_blocks[level], "attentions")
            return f"output_blocks.{3 * level + 2}.{child}.conv."
        blocks, first = ("input_blocks", 1) if side == "down" else ("output_blocks", 0)
        return f"{blocks}.{3 * level + index + first}.{int(part == 'attentions')}."

    resnet = {"norm1": "in_layers.0", "conv1": "in_layers.2", "norm2": "out_layers.0"}
    resnet |= {"conv2": "out_layers.3", "time_emb_proj": "emb_layers.1"}
    resnet |= {"conv_shortcut": "skip_connection"}
    return renamed(
        tensors or unet.state_dict(),
        [
            (r"(resnets\.\d\.)(\w+)", lambda match: match[1] + resnet[match[2]]),
            (r"^(down|up)_blocks\.(\d)\.(\w+)\.(\d)\.(conv\.)?", block),
            (r"^mid_block\.resnets\.(\d)", lambda match: f"middle_block.{2 * int(match[1])}"),
            (r"^mid_block\.attentions\.0", "middle_block.1"),
            (r"^time_embedding\.linear_(\d)", lambda match: f"time_embed.{2 * int(match[1]) - 2}"),
            (r"^add_embedding\.linear_(\d)", lambda match: f"label_emb.0.{2 * int(match[1]) - 2}"),
            (r"^class_embedding", "label_emb"),
            (r"^time_embedding", "time_embed"),
            (r"^conv_in", "input_blocks.0.0"),
            (r"^conv_norm_out", "out.0"),
            (r"^conv_out", "out.2"),
        ],
    )


def original_vae(vae):
    tensors = renamed(
        vae.state_dict(),
        [
            (
                r"up_blocks\.(\d)",
                lambda match: f"up.{len(vae.decoder.up_blocks) - 1 - int(match[1])}",
            ),
            (r"down_blocks", "down"),
            (r"mid_block\.resnets\.(\d)", lambda match: f"mid.block_{int(match[1]) + 1}"),
            (r"mid_block\.attentions\.0", "mid.attn_1"),
            (r"resnets", "block"),
            (r"samplers\.0", "sample"),
            (r"conv_shortcut", "nin_shortcut"),
            (r"conv_norm_out", "norm_out"),
            (r"group_norm", "norm"),
            (r"to_out\.0", "proj_out"),
            (r"to_([qkv])", r"\1"),
        ],
    )
    return {name: x[..., None, None] if x.ndim == 2 else x for name, x in tensors.items()}


def open_clip(encoder):
    tensors = renamed(
        encoder.state_dict(),
        [
            (r"^text_model\.", ""),
            (r"embeddings\.position_embedding\.weight", "positional_embedding"),
            (r"^embeddings\.", ""),
            (r"encoder\.layers", "transformer.resblocks"),
            (r"final_layer_norm", "ln_final"),
            (r"layer_norm", "ln_"),
            (r"self_attn", "attn"),
            (r"fc1", "c_fc"),
            (r"fc2", "c_proj"),
        ],
    )
    for name in [name for name in tensors if "q_proj" in name]:
        thirds = [tensors.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        tensors[name.replace("q_proj.", "in_proj_")] = torch.cat(thirds)
    if "text_projection.weight" in tensors:
        tensors["text_projection"] = tensors.pop("text_projection.weight").T
    return tensors


@functools.lru_cache(2)
def single_file(pipeline):
    """All of the pipeline's tensors under a checkpoint's names. Callers must not change them."""
    parts = {
        "model.diffusion_model.": original_unet(pipeline.unet),
        "first_stage_model.": original_vae(pipeline.vae),
    }
    first, second = pipeline.text_encoder, getattr(pipeline, "text_encoder_2", None)
    if second:
        parts[f"conditioner.embedders.{int(bool(first))}.model."] = open_clip(second)
    if first and first.config.hidden_act == "gelu":
        tensors = open_clip(first)
        unused = {name.replace(".22.", ".23."): -x for name, x in tensors.items() if ".22." in name}
        parts["cond_stage_model.model."] = tensors | unused
    elif first:
        owner = "conditioner.embedders.0" if second else "cond_stage_model"
        parts[f"{owner}.transformer.text_model."] = first.state_dict()
    return {
        prefix + name: x.contiguous().clone()
        for prefix, tensors in parts.items()
        for name, x in tensors.items()
    }
