"""The valid inputs that each fuzz target starts from, by the target's name."""

import functools
import io
import json
import struct
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROMPT = r"a ((cat:1.2) [b|c] \( BREAK [d:e:0.5] AND <lora:x:0.5:unet=1> # note"
SETTINGS = {
    "prompt": "hills", "steps": 4, "guidance": 7.5, "seed": 2**63, "size": "64x48", "eager": True,
    "sampler": "euler", "lora": ["ink:0.5"], "memory-limit": "2.5GB", "device": "cuda:1",
}  # fmt: skip
PARAMETERS = (
    "a (fox) <lora:ink:0.5>\nNegative prompt: fog\nSteps: 20, Sampler: DPM++ 2M Karras, "
    "CFG scale: 7.5, Seed: 3, Size: 512x768, Denoising strength: 0.4, Clip skip: 2, RNG: CPU, "
    'Refiner: xl [7440042bbd], Loras: "ink: 0.5, paper", Hashes: {"model": "a"}, Module 1: vae, '
    "Version: Overpaint 0.1.0\nTemplate: a {red|blue} fox"
)
COMFYUI = {
    "1": ("CheckpointLoaderSimple", {"ckpt_name": "a.safetensors"}),
    "2": ("LoraLoader", {"model": ["1", 0], "clip": ["1", 1], "lora_name": "ink"}),
    "3": ("CLIPTextEncode", {"text": "a fox", "clip": ["2", 1]}),
    "4": ("EmptyLatentImage", {"width": 512, "height": 768}),
    "5": (
        "KSampler",
        {"model": ["2", 0], "positive": ["3", 0], "negative": ["3", 0], "latent_image": ["4", 0]}
        | {"seed": 3, "steps": 20, "cfg": 7, "sampler_name": "euler", "denoise": 1},
    ),
}
OTHER_TOOLS = [
    {node: {"class_type": kind, "inputs": inputs} for node, (kind, inputs) in COMFYUI.items()},
    {"base_model": "a", "prompt": "b", "resolution": "(768, 1280)", "loras": [["ink", 0.5]]},
    {"positive_prompt": "a", "model": {"name": "b"}, "clip_skip": 1, "width": 8, "height": 8},
    {"model_weights": "a", "image": {"prompt": [{"prompt": "b"}], "sampler": "k_euler_a"}},
    {"uc": "fog", "scale": 5, "noise_schedule": "karras"},
    {"sui_image_params": {"prompt": "a", "loras": ["ink"], "loraweights": ["0.5"]}},
]
PRESET = """version: 1
extends: fast-draft
prompt: [&first "a fox", *first, !!str hills]  # a comment
lora: ["ink:0.5"]
output: out/{index}-{prompt}.png
sweep:
  guidance: {from: 1, to: 3, step: 0.5}
  sampler:
    - euler
    -
"""
RECORD = {"version": 2, "key": "a", "weight_names": "b", "weights": "c", "settings": {}}
TUNING = {"kernel": "winograd", "conditions": "2 threads", "seconds": {"winograd": 0.01}}


def files(pattern):
    found = [path.read_bytes() for path in sorted(ROOT.glob(pattern))]
    assert found, f"No file matches {pattern}"
    return found


def frame(header, attachments=b""):
    text = json.dumps(header).encode()
    return struct.pack("<I", len(text)) + text + attachments


def gguf_file():
    import gguf
    import numpy as np

    with tempfile.NamedTemporaryFile() as file:
        writer = gguf.GGUFWriter(file.name, "qwen3")
        writer.add_array("comfy.gguf.orig_shape.a", [2, 128])
        writer.add_array("tokenizer.ggml.tokens", ["a", "b"])
        writer.add_tensor(
            "a", np.ones((1, 144), np.uint8), raw_dtype=gguf.GGMLQuantizationType.Q4_K
        )
        writer.add_tensor("b", np.ones((2, 3), np.float16))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return file.read()


@functools.cache
def weights_files():
    """A safetensors file, then torch's zip, then torch's legacy format."""
    import torch
    from safetensors.torch import save

    tensors = {
        "lora_unet_a.lora_up.weight": torch.ones(2, 3).half(),
        "lora_unet_a.alpha": torch.tensor(1),
        "b.weight": torch.ones(2, 2, dtype=torch.int8),
        "b.weight_scale": torch.ones(2, 1),
        "c": torch.zeros(0),
    }
    results = [save(tensors, {"format": "pt"})]
    for as_zip in (True, False):
        file = io.BytesIO()
        contents = {"state_dict": tensors | {"view": torch.ones(3, 4).T[1:]}, "step": 1}
        torch.save(contents, file, _use_new_zipfile_serialization=as_zip)
        results.append(file.getvalue())
    return results


def pictures(kind, modes="RGB", **options):
    from PIL import Image

    gradient = Image.radial_gradient("L").resize((8, 6))
    results = []
    for mode in modes.split():
        file = io.BytesIO()
        gradient.convert(mode).save(file, kind, **options)
        results.append(file.getvalue())
    return results


def pictures_with_metadata():
    from PIL import Image, ImageCms

    exif = Image.Exif()
    exif[0x0112] = 6
    exif[0x0110] = 'prompt:{"1": {"class_type": "KSampler"}}'
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + "a\nSteps: 2, Seed: 3".encode("utf-16-be")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    results = pictures("GIF", "P", comment="a\nSteps: 2, Seed: 3, Size: 8x6")
    for kind, modes in {"PNG": "RGBA P", "JPEG": "RGB CMYK", "WEBP": "RGB", "AVIF": "RGBA"}.items():
        results += pictures(kind, modes, exif=exif, icc_profile=profile)
    return results


# Each entry is a function, so that fuzzing one target imports only what its seeds need.
SEEDS = {
    "safetensors": lambda: weights_files()[:1],
    "gguf": lambda: [gguf_file()],
    "pickle": lambda: [zipfile.ZipFile(io.BytesIO(weights_files()[1])).read("archive/data.pkl")],
    "weights-file": weights_files,
    "prompt": lambda: [PROMPT],
    "tokenizer": lambda: ["It's a “ﬁne” café! &amp; &#39;猫 <|endoftext|> 123"],
    "graph": lambda: [file.split(b"\n", 1)[1] for file in files("tests/**/format_1.graph")],
    "tuning": lambda: [{"version": 1, "dispatches": {"conv": TUNING}}],
    "preset": lambda: [PRESET, *files("presets/*.yaml")],
    "overrides": lambda: ["steps=2\nlora=a:0.5\nprompt=\nsweep.seed={from: 1, to: 3}\njob=embed"],
    "settings": lambda: [SETTINGS],
    "framing": lambda: [
        frame({"type": "generate", "job": 1, "body": {"a": [1.5]}, "sizes": [2, 0]}, b"ab")
        + frame({"type": "status"})
    ],
    "request": lambda: [{"settings": SETTINGS, "image": "a.png", "mask": "b.png"}],
    "picture": lambda: pictures_with_metadata() + pictures("BMP", "RGB P"),
    "tga": lambda: pictures("TGA", "RGB P LA") + pictures("TGA", "RGBA P L", compression="tga_rle"),
    "tiff": lambda: pictures("TIFF", "1 P LA RGBA CMYK I;16 F"),
    "mask": lambda: pictures("TGA", "L LA RGB RGBA") + pictures("PNG", "1 I;16"),
    "exif": pictures_with_metadata,
    "parameters": lambda: [PARAMETERS],
    "other-tools": lambda: [*OTHER_TOOLS, '"a fox" -s 20 -S 3 -W 512 -H 768 -A k_lms -U 2'],
    "csv": lambda: [
        'image,caption\r\na.png,"a ""red""\nfox"\nb.png,hills "far" off\n',
        "file_name;text\na.png;a fox\n".encode("utf-16"),
    ],
    "tsv": lambda: ['Prompt\tNote\n"a" fox\t\n"two\nlines"\tb\n'],
    "jsonl": lambda: ['{"file_name": "a.png", "text": "a fox"}\n{"text": ["b"], "n": NaN}\n'],
    "list": lambda: ['\ufeffa.png\r\n"../b c.jpg"\r/c.webp\n', "a.png\n猫.png".encode("utf-16")],
    "frozen-list": lambda: ["overpaint-items 2\0/data\0a\0/data/a.png\0\0a fox\0\0"],
    "frozen-batch": lambda: files("tests/**/frozen.batch"),
    "output-record": lambda: [
        RECORD | {"latents_crc32": 1, "outputs": {"old": RECORD}},
        *files("tests/**/batch_format_1/out/1.png"),
    ],
    "embedding-stamp": lambda: [file[:400] for file in files("tests/**/0000000_xl.npy")],
    "training-log": lambda: ['step,loss,held_out_loss,learning_rate\n500,0.1,"nan",5e-4\n1000,0.'],
}


def seeds_of(target):
    """The target's seeds as bytes. Text becomes UTF-8, and a dictionary JSON."""
    texts = (json.dumps(seed) if isinstance(seed, dict) else seed for seed in SEEDS[target]())
    return [text.encode() if isinstance(text, str) else text for text in texts]
