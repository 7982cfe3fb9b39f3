"""The tensors of the flow families' lone files, as their makers and ComfyUI name them."""

import re

import torch
from diffusers.loaders import single_file_utils

# diffusers' converters are the oracle for the names that this file gives.
TO_DIFFUSERS = {
    "klein": single_file_utils.convert_flux2_transformer_checkpoint_to_diffusers,
    "z_image": single_file_utils.convert_z_image_transformer_checkpoint_to_diffusers,
    "qwen": single_file_utils.convert_qwen_image21_transformer_checkpoint_to_diffusers,
    "krea": single_file_utils.convert_krea2_transformer_checkpoint_to_diffusers,
}
FUSED = {
    "klein": {
        "img_attn.qkv": ["attn.to_q", "attn.to_k", "attn.to_v"],
        "txt_attn.qkv": ["attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"],
    },
    "z_image": {"qkv": ["to_q", "to_k", "to_v"]},
    "qwen": {"gate_up": ["gate_layer", "proj"]},
    "krea": {},
}
# Each line has a pattern for diffusers' name, and what replaces it.
RENAMED = {
    "klein": r"""
        x_embedder img_in
        context_embedder txt_in
        time_guid.*linear_1 time_in.in_layer
        time_guid.*linear_2 time_in.out_layer
        (modulation\w*).linear \1.lin
        norm_out.linear final_layer.adaLN_modulation.1
        proj_out final_layer.linear
        attn.to_qkv_mlp_proj linear1
        attn.to_out.weight linear2.weight
        (single.*)attn.norm_ \1norm.
        attn.norm_added_ txt_attn.norm.
        \.attn.norm_ .img_attn.norm.
        norm.q.weight norm.query_norm.scale
        norm.k.weight norm.key_norm.scale
        attn.to_out.0 img_attn.proj
        attn.to_add_out txt_attn.proj
        ff\. img_mlp.
        ff_context txt_mlp
        linear_in 0
        linear_out 2
        single_transformer single
        ^transformer double""",
    "z_image": r"""
        all_(\w+).2-1 \1
        to_out.0 out
        norm_([qk])\. \1_norm.""",
    "qwen": "",
    "krea": r"""
        img_in first
        time_embed.linear_1 tmlp.0
        time_embed.linear_2 tmlp.2
        time_mod_proj tproj.1
        txt_in.norm.weight txtmlp.0.scale
        txt_in.linear_1 txtmlp.1
        txt_in.linear_2 txtmlp.3
        text_fusion txtfusion
        transformer_blocks blocks
        final_layer.norm.weight last.norm.scale
        final_layer.scale_shift_table last.modulation.lin
        final_layer last
        to_out.0 wo
        to_gate gate
        to_([qkv]) w\1
        norm_([qk]).weight qknorm.\1norm.scale
        \.ff\. .mlp.
        norm1.weight prenorm.scale
        norm2.weight postnorm.scale
        scale_shift_table mod.lin""",
    "wan": r"""
        (resnets.\d+|down_blocks.\d+).norm1 \1.residual.0
        (resnets.\d+|down_blocks.\d+).conv1 \1.residual.2
        (resnets.\d+|down_blocks.\d+).norm2 \1.residual.3
        (resnets.\d+|down_blocks.\d+).conv2 \1.residual.6
        conv_shortcut shortcut
        mid_block.resnets.0 middle.0
        mid_block.attentions.0 middle.1
        mid_block.resnets.1 middle.2
        norm_out head.0
        conv_out head.2
        conv_in conv1
        ^quant_conv conv1
        ^post_quant_conv conv2""",
    # Qwen-Image 2.1's test VAE has one block in each level of its encoder, and two in its decoder.
    "wan 2.2": r"""
        (up|down)_blocks.(\d).resnets \1samples.\2.\1samples
        down_blocks.(\d).downsampler downsamples.\1.downsamples.1
        up_blocks.(\d).upsampler upsamples.\1.upsamples.2""",
}


def renamed(tensors, rules):
    def rename(name):
        for line in RENAMED[rules].strip().splitlines():
            name = re.sub(*line.split(), name)
        return name

    return {rename(name): tensor for name, tensor in tensors.items()}


def assert_same(first, second):
    assert first.keys() == second.keys()
    assert all(torch.equal(first[name], second[name]) for name in first)


def original_names(family, tensors):
    for fused, parts in FUSED[family].items():
        for name in [name for name in tensors if name.endswith(f".{parts[0]}.weight")]:
            rows = [tensors.pop(name.replace(parts[0], part)) for part in parts]
            tensors[name.replace(parts[0], fused)] = torch.cat(rows)
    if family == "klein":
        tensors["norm_out.linear.weight"] = torch.cat(
            tensors["norm_out.linear.weight"].chunk(2)[::-1]
        )
    tensors = renamed(tensors, family)
    return tensors | {name: x.flatten() for name, x in tensors.items() if name.endswith(".mod.lin")}


def transformer(family, pipeline):
    tensors = original_names(family, pipeline.transformer.state_dict())
    assert_same(TO_DIFFUSERS[family](dict(tensors)), pipeline.transformer.state_dict())
    return tensors


def text_encoder(pipeline):
    """ComfyUI keeps the language model under "model.", and a vision tower under "model.visual."."""
    tensors = pipeline.text_encoder.state_dict()
    return {
        "model." + name.removeprefix("model.").removeprefix("language_model."): tensor
        for name, tensor in tensors.items()
        if name != "lm_head.weight"
    }


def vae(family, pipeline):
    tensors = pipeline.vae.state_dict()
    if family == "qwen":
        return renamed(renamed(tensors, "wan"), "wan 2.2")
    if family != "krea":
        return tensors

    def flat_number(match):
        return f"upsamples.{4 * int(match[1]) + (int(match[3]) if match[2] == 'resnets' else 3)}"

    original = {
        re.sub(r"up_blocks.(\d).(\w+).(\d)", flat_number, name).replace(
            "down_blocks", "downsamples"
        ): x
        for name, x in renamed(tensors, "wan").items()
    }
    assert_same(single_file_utils.convert_wan_vae_to_diffusers(dict(original)), tensors)
    return original
