"""Sharp previews, against diffusers' AutoencoderTiny."""

import io
import re

import diffusers
import pytest
import seeded
import torch
from PIL import Image
from safetensors.torch import load
from upscaler_models import differences


@pytest.fixture(scope="module")
def taesd():
    widths = {"encoder_block_out_channels": (8,) * 4, "decoder_block_out_channels": (16,) * 4}
    network = diffusers.AutoencoderTiny(**widths)
    seeded.randomise(network, torch.Generator().manual_seed(1))
    return network


@pytest.fixture
def last_preview(engine, small_model):
    """Returns the last preview, the final latents as the UNet has them, and the notices."""

    def run(**changes):
        pipeline, folder = small_model("file_sd1")
        settings = {"model": folder, "prompt": "a fox", "size": "64x48", "steps": 2, "seed": 1}
        settings |= {"sampler": "euler", "dtype": "fp32", "save": ["latents"]}
        engine.send("generate", 1, {"settings": settings | changes, "previews": True})
        notices = []
        while (message := engine.wait_for("preview", "notice", "done", "failed"))["type"] != "done":
            assert message["type"] != "failed", message["body"]
            if message["type"] == "notice":
                notices.append(message["body"]["text"])
            else:
                preview = Image.open(io.BytesIO(message["attachments"][0]))
        latents = load(message["attachments"][1])["latent_tensor"]
        return preview, latents * pipeline.vae.config.scaling_factor, notices

    return run


@torch.no_grad()
def decoded(taesd, latents):
    pixels = (taesd.decode(latents).sample[0] / 2 + 0.5).clamp(0, 1).permute(1, 2, 0)
    assert pixels.std() > 0.05
    return Image.fromarray((255 * pixels).round().byte().numpy())


def test_a_named_decoder(taesd, last_preview, tmp_path):
    taesd.save_pretrained(tmp_path / "tiny")
    preview, latents, _ = last_preview(**{"preview-decoder": tmp_path / "tiny"})
    assert differences(preview, decoded(taesd, latents)).mean() < 0.1


def test_an_installed_decoder_is_used_for_its_family_alone(taesd, last_preview, engine, tmp_path):
    folder = tmp_path / "comfy/models/vae_approx"
    folder.mkdir(parents=True)
    original = {
        re.sub(r"layers\.(\d+)", lambda match: str(int(match[1]) + 1), name): x
        for name, x in taesd.decoder.state_dict().items()
    }
    torch.save(original, folder / "taesdxl_decoder.pth")
    engine.do("library", add=tmp_path / "comfy")
    assert last_preview()[0].size == (8, 6)

    torch.save(original, folder / "taesd_decoder.pth")
    preview, latents, _ = last_preview()
    assert differences(preview, decoded(taesd, latents)).mean() < 0.1
    assert engine.states()["preview_decoder"] == "host"
    assert last_preview(**{"preview-decoder": "none"})[0].size == (8, 6)

    (folder / "taesd_decoder.pth").write_bytes(b"damaged")
    preview, _, notices = last_preview()
    assert preview.size == (8, 6)
    assert any("previews are coarse" in notice for notice in notices)
