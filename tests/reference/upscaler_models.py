"""Small upscalers from spandrel's classes, in each form that they are published in."""

import numpy as np
import spandrel
import torch
from checkpoints import renamed
from PIL import Image
from spandrel.architectures import ESRGAN, SPAN, Compact

BSRGAN_NAMES = [
    (r"^model\.0\.", "conv_first."),
    (r"^model\.1\.sub\.(\d+)\.(RDB\d\.conv\d)\.0", r"RRDB_trunk.\1.\2"),
    (r"^model\.1\.sub\.\d+", "trunk_conv"),
    (r"^model\.(3|6)\.", lambda match: f"upconv{int(match[1]) // 3}."),
    (r"^model\.8\.", "HRconv."),
    (r"^model\.10\.", "conv_last."),
]
REAL_ESRGAN_NAMES = [
    *BSRGAN_NAMES,
    (r"^RRDB_trunk\.(\d+)\.RDB", r"body.\1.rdb"),
    ("^trunk_conv", "conv_body"),
    ("^upconv", "conv_up"),
    ("^HRconv", "conv_hr"),
]


def lively(network, last_bias, gain):
    """Seeded weights under which the result is neither flat nor clipped."""
    generator = torch.Generator().manual_seed(1)
    tensors = network.state_dict()
    for x in tensors.values():
        scale = x[0].numel() ** -0.5 if x.ndim == 4 else 0.1
        x.copy_(scale * torch.randn(x.shape, generator=generator))
    *_, weight, bias = (x for name, x in tensors.items() if name != "no_norm")
    weight.mul_(gain)
    bias.fill_(last_bias)
    return tensors


def rrdb(scale=4, unshuffle=None, names=(), **options):
    inputs = 3 * (unshuffle or 1) ** 2
    network = ESRGAN.ESRGAN(
        in_nc=inputs, num_filters=16, num_blocks=2, scale=scale, shuffle_factor=unshuffle, **options
    )
    return renamed(lively(network, 0.5, 0.3), names)


def compact(scale=2, channels=3):
    network = Compact.Compact(
        num_in_ch=channels, num_out_ch=channels, num_feat=24, num_conv=3, upscale=scale
    )
    return lively(network, 0, 0.5)


def span(scale=2, norm=True):
    network = SPAN.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=12, upscale=scale, norm=norm)
    return lively(network, 0.5, 0.002 if norm else 0.3)


def load(path):
    tensors = spandrel.ModelLoader().load_state_dict_from_file(path)
    if "conv_cat.weight" not in tensors or "conv_1.sk.weight" in tensors:
        return spandrel.ModelLoader().load_from_state_dict(tensors).eval()
    # spandrel folds a SPAN's branches at every call, and this file has only their result.
    width = len(tensors["conv_cat.weight"])
    network = SPAN.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=width).eval()
    assert not network.load_state_dict(tensors, strict=False).unexpected_keys
    for layer in network.modules():
        layer.update_params = lambda: None
    return network


@torch.no_grad()
def upscale(path, picture):
    """spandrel's result for the whole picture, in fp32."""
    pixels = torch.from_numpy(np.array(picture.convert("RGB"))).permute(2, 0, 1)[None] / 255
    result = load(path)(pixels)[0].clamp(0, 1).permute(1, 2, 0)
    return Image.fromarray((255 * result).round().byte().numpy())


def differences(first, second):
    """In levels, for each pixel and channel."""
    assert first.size == second.size
    return abs(np.asarray(first, float) - np.asarray(second, float))
