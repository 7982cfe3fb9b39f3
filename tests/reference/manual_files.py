"""Small stand-ins for the files and published models that the manual's examples name."""

import shutil
import subprocess

import control_models
import diffusers
import flow_files
import flow_models
import sam_models
import seeded
import test_ddpm
import test_lora
import torch
import upscaler_models
from PIL import Image, ImageDraw
from places import OVERPAINT, ROOT, SKETCH, STARTER
from safetensors.torch import save_file


def picture(path, side=64):
    Image.open(SKETCH).convert("RGB").resize((side, side)).save(path)


def photograph(path):
    Image.open(SKETCH).convert("RGB").resize((448, 288)).save(path)


def folder_of_pictures(path):
    path.mkdir()
    picture(path / "first.png")


def mask(size, box):
    def save(path):
        image = Image.new("L", size)
        ImageDraw.Draw(image).rectangle(box, 255)
        image.save(path)

    return save


def starter_unet():
    return diffusers.UNet2DConditionModel.from_pretrained(STARTER / "unet")


def lora(path):
    name, layer = next(each for each in starter_unet().named_modules() if each[0].endswith("to_q"))
    stem = test_lora.kohya("unet", name)
    up, down = torch.randn(layer.out_features, 2) / 9, torch.randn(2, layer.in_features) / 9
    save_file({f"{stem}.lora_up.weight": up, f"{stem}.lora_down.weight": down}, path)


def ip_adapter(path):
    encoder = control_models.image_encoder()
    encoder.save_pretrained(path.parent / "image_encoder")
    adapter = control_models.ip_adapter(seeded.small("sdxl").unet, encoder, is_plus=True)
    save_file(control_models.flattened(adapter), path)


def klein(path):
    flow_models.save(flow_models.small("klein"), path)


def lone_klein(path):
    """A transformer's file, with its companions beside it."""
    pipeline = flow_models.small("klein")
    save_file(flow_files.transformer("klein", pipeline), path)
    save_file(flow_files.text_encoder(pipeline), path.with_name("qwen_3_4b.safetensors"))
    save_file(flow_files.vae("klein", pipeline), path.with_name("flux2-vae.safetensors"))


def quantised_klein(path):
    lone = path.with_name("klein.safetensors")
    lone_klein(lone)
    kind = "q8_0" if "Q8_0" in path.name else "q4_k"
    subprocess.run([OVERPAINT, "quantize", lone, "--to", kind, "--output", path], check=True)


def webui(path):
    shutil.copytree(STARTER, path / "models/Stable-diffusion/dream")


def list_of_pictures(path):
    path.write_text(f"{ROOT}/presets/samples/lake.png\n{ROOT}/presets/samples/hills.png\n")


# The word in an example, the file that it stands for, and the function that makes the file.
# Files in library/ are found by their names.
STAND_INS = {
    "photo.jpg": ("photo.jpg", photograph),
    "painting.jpg": ("painting.jpg", picture),
    "sketch.png": ("sketch.png", picture),
    "small.png": ("small.png", lambda path: picture(path, 16)),
    "room.png": ("room.png", picture),
    "scans/": ("scans", folder_of_pictures),
    "sketches/": ("sketches", folder_of_pictures),
    "spot.png": ("spot.png", mask((448, 288), (100, 100, 200, 200))),
    "left.png": ("left.png", mask((64, 64), (0, 0, 31, 64))),
    "right.png": ("right.png", mask((64, 64), (32, 0, 64, 64))),
    "list.txt": ("list.txt", list_of_pictures),
    "ink": ("library/Lora/ink.safetensors", lora),
    "paper": ("library/Lora/paper.safetensors", lora),
    "4x-UltraSharp": (
        "library/ESRGAN/4x-UltraSharp.pth",
        lambda path: torch.save(upscaler_models.compact(4), path),
    ),
    "RealESRGAN_x4plus.pth": (
        "RealESRGAN_x4plus.pth",
        lambda path: torch.save(upscaler_models.compact(4), path),
    ),
    "control_v11f1e_sd15_tile": (
        "library/ControlNet/control_v11f1e_sd15_tile",
        lambda path: shutil.copytree(STARTER.with_name("edges"), path),
    ),
    "ip-adapter-plus_sdxl_vit-h": (
        "library/ipadapter/ip-adapter-plus_sdxl_vit-h.safetensors",
        ip_adapter,
    ),
    "sdxl": ("sdxl", lambda path: seeded.save(seeded.small("sdxl"), path)),
    "~/stable-diffusion-webui": ("stable-diffusion-webui", webui),
    "black-forest-labs/FLUX.2-klein-4B": ("black-forest-labs/FLUX.2-klein-4B", klein),
    "klein.safetensors": ("klein.safetensors", lone_klein),
    "klein-Q8_0.gguf": ("klein-Q8_0.gguf", quantised_klein),
    "flux-2-klein-4b-Q4_K_M.gguf": ("flux-2-klein-4b-Q4_K_M.gguf", quantised_klein),
    "google/ddpm-cifar10-32": ("google/ddpm-cifar10-32", test_ddpm.save_seeded),
    "facebook/sam-vit-base": (
        "facebook/sam-vit-base",
        lambda path: sam_models.small().save_pretrained(path),
    ),
}
