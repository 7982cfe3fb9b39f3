"""Seeded ControlNets and IP-Adapters for a UNet, in the forms that they are published in."""

import copy

import checkpoints
import diffusers
import seeded
import torch
import transformers

HINT_WIDTHS = (4, 6, 8, 10)


def randomised(network, seed=1):
    """Unlike a new ControlNet's, its zero convolutions are not zero."""
    return seeded.randomise(network, torch.Generator().manual_seed(seed))


def control_net(unet, seed=1, widths=HINT_WIDTHS):
    made = diffusers.ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=widths)
    return randomised(made, seed)


def union(unet):
    width = unet.config.block_out_channels[0]
    own = {"num_trans_channel": width, "num_proj_channel": width, "num_trans_head": 2}
    own |= {"num_control_type": 8, "conditioning_embedding_out_channels": HINT_WIDTHS}
    config = {key: value for key, value in unet.config.items() if key[0] != "_"}
    return randomised(diffusers.ControlNetUnionModel.from_config(config | own))


def original_names(tensors, unet):
    last = 2 * (2 * len(HINT_WIDTHS) - 1)
    return checkpoints.renamed(
        checkpoints.original_unet(unet, tensors),
        [
            (r"^controlnet_down_blocks\.(\d+)", r"zero_convs.\1.0"),
            (r"^controlnet_mid_block", "middle_block_out.0"),
            (r"^controlnet_cond_embedding", "input_hint_block"),
            (r"(?<=input_hint_block\.)conv_in", "0"),
            (r"(?<=input_hint_block\.)blocks\.(\d)", lambda match: str(2 * int(match[1]) + 2)),
            (r"(?<=input_hint_block\.)conv_out", str(last)),
        ],
    )


def as_difference(control, unet):
    base = unet.state_dict()
    changes = {name: x - base.get(name, 0) for name, x in control.state_dict().items()}
    tensors = {"control_model." + k: x for k, x in original_names(changes, unet).items()}
    return tensors | {"difference": torch.tensor(1.0)}


def control_lora(unet, rank=3):
    """Returns the file's tensors, and the ControlNet that they stand for."""
    control, base, tensors = control_net(unet), unet.state_dict(), {}
    torch.manual_seed(2)
    for name, weight in control.state_dict().items():
        if name not in base or weight.ndim == 1:
            tensors[name] = weight
            continue
        up = torch.randn(len(weight), rank, *[1] * (weight.ndim - 2)) * 0.2
        down = weight[:rank].clone()
        layer = name.removesuffix("weight")
        tensors |= {layer + "up": up, layer + "down": down}
        weight.copy_(base[name] + (up.flatten(1) @ down.flatten(1)).view_as(weight))
    return original_names(tensors, unet) | {"lora_controlnet": torch.zeros(0)}, control


def image_encoder(projection=16):
    sizes = {"hidden_size": 24, "intermediate_size": 40, "projection_dim": projection}
    config = transformers.CLIPVisionConfig(
        num_hidden_layers=3, num_attention_heads=3, patch_size=32, hidden_act="gelu", **sizes
    )
    return randomised(transformers.CLIPVisionModelWithProjection(config))


def resampler_shapes(inputs, context, width=128):
    shapes = {"latents": (1, 5, width), "proj_in.weight": (width, inputs), "proj_in.bias": (width,)}
    shapes |= {"proj_out.weight": (context, width), "proj_out.bias": (context,)}
    shapes |= {"norm_out.weight": (context,), "norm_out.bias": (context,)}
    for layer in range(4):
        own = {"0.to_q": (width, width), "0.to_kv": (2 * width, width), "0.to_out": (width, width)}
        own |= {"1.1": (4 * width, width), "1.3": (width, 4 * width)}
        shapes |= {f"layers.{layer}.{name}.weight": shape for name, shape in own.items()}
        for norm in ("0.norm1", "0.norm2", "1.0"):
            shapes |= {f"layers.{layer}.{norm}.{part}": (width,) for part in ("weight", "bias")}
    return shapes


def ip_adapter(unet, encoder, is_plus=False, seed=3):
    """The two dicts that a .bin file has."""
    generator = torch.Generator().manual_seed(seed)
    context = unet.config.cross_attention_dim

    def draw(name, shape):
        values = torch.randn(shape, generator=generator)
        if len(shape) == 1:
            return 0.2 * values + name.endswith("weight")
        return values / shape[-1] ** 0.5

    base = {"proj.weight": (4 * context, encoder.config.projection_dim)}
    base |= {"proj.bias": (4 * context,), "norm.weight": (context,), "norm.bias": (context,)}
    projection = resampler_shapes(encoder.config.hidden_size, context) if is_plus else base
    layers = {}
    for number, name in enumerate(unet.attn_processors):
        if ".attn2." in name:
            width = unet.get_submodule(name.removesuffix(".processor")).inner_dim
            layers |= {f"{number}.to_{part}_ip.weight": (width, context) for part in "kv"}
    parts = {"image_proj": projection, "ip_adapter": layers}
    return {part: {k: draw(k, shape) for k, shape in own.items()} for part, own in parts.items()}


def flattened(adapter):
    return {f"{part}.{name}": x for part, own in adapter.items() for name, x in own.items()}


def with_ip_adapters(pipeline, encoder, adapters, scale):
    own = {"unet": copy.deepcopy(pipeline.unet), "image_encoder": encoder}
    own["feature_extractor"] = transformers.CLIPImageProcessorPil()
    loaded = type(pipeline).from_pipe(pipeline, **own)
    names = [""] * len(adapters)
    loaded.load_ip_adapter(copy.deepcopy(adapters), names, names, image_encoder_folder=None)
    loaded.set_ip_adapter_scale(scale)
    return loaded
