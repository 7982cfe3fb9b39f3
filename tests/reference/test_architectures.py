"""Full-size networks, built from the published configs, ask for the tensors that diffusers has."""

import json
import shutil

import diffusers
import pytest
import seeded
import torch
import transformers
from places import shared

PUBLISHED = {
    "sdnext-configs/sd15": "SD 1.x",
    "sdnext-configs/sdxl": "SDXL",
    "sdnext-configs/sdxl-refiner": "SDXL refiner",
    "sd21-base-configs": "SD 2.x",
    "forge-configs/runwayml/stable-diffusion-v1-5": "SD 1.x",
    "forge-configs/stabilityai/stable-diffusion-2-1": "SD 2.x",
    "forge-configs/stabilityai/stable-diffusion-xl-base-1.0": "SDXL",
}
DISTILLED = [
    (f"bk-sdm-configs/unet_config{version}/bk_{size}/config.json")
    for version in ("", "_v2", "_v2-base")
    for size in ("base", "small", "tiny")
]


def shapes(network):
    return {
        name.removeprefix("text_model."): list(tensor.shape)
        for name, tensor in network.named_parameters()
    }


def assert_same_unet(ours, unet):
    assert ours["unet"] == shapes(unet)
    heads = {name: layer.heads for name, layer in unet.named_modules() if hasattr(layer, "heads")}
    assert dict(ours["heads"]) == heads


def without_weights(network_class, path):
    with torch.device("meta"):
        return network_class.from_config(json.loads(path.read_text()))


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_configs(probe, name):
    folder = shared(name)
    ours = probe.ask("weights", folder=folder)
    assert ours["family"] == PUBLISHED[name]
    assert_same_unet(
        ours, without_weights(diffusers.UNet2DConditionModel, folder / "unet/config.json")
    )
    assert ours["vae"] == shapes(
        without_weights(diffusers.AutoencoderKL, folder / "vae/config.json")
    )

    index = json.loads((folder / "model_index.json").read_text())
    encoders = [key for key in ("text_encoder", "text_encoder_2") if index.get(key, [None])[0]]
    for asked, key in zip(ours["text"], encoders, strict=True):
        config = transformers.CLIPTextConfig.from_pretrained(folder / key)
        with torch.device("meta"):
            theirs = shapes(getattr(transformers, index[key][1])(config))
        if ours["family"] == "SDXL" and key == "text_encoder":
            # SDXL reads this encoder's second-last layer and nothing after it.
            unread = ("final_layer_norm", "encoder.layers.11.")
            theirs = {name: shape for name, shape in theirs.items() if not name.startswith(unread)}
        assert asked == theirs


@pytest.mark.parametrize("name", DISTILLED)
def test_distilled_unets(probe, tmp_path, name):
    folder = tmp_path / "model"
    shutil.copytree(shared("sdnext-configs/sd15"), folder, copy_function=shutil.copyfile)
    shutil.copyfile(shared(name), folder / "unet/config.json")
    unet = without_weights(diffusers.UNet2DConditionModel, shared(name))
    assert_same_unet(probe.ask("weights", folder=folder), unet)


@pytest.mark.parametrize(
    ("architecture", "name"),
    [
        ("sd15", "sdnext-configs/sd15"),
        ("sd21", "forge-configs/stabilityai/stable-diffusion-2-1"),
        ("sdxl", "sdnext-configs/sdxl"),
    ],
)
def test_both_sides_of_the_benchmark_time_the_published_networks(probe, architecture, name):
    ours = probe.ask("weights", architecture=architecture)
    assert ours == probe.ask("weights", folder=shared(name))
    with torch.device("meta"):
        theirs = seeded.full_size_networks(architecture)
    assert_same_unet(ours, theirs["unet"])
    assert ours["vae"] == shapes(theirs["vae"])
