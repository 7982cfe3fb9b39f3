"""Full-size files of the flow families, with the names and shapes of real ones."""

import json
import re
import shutil

import diffusers
import pytest
import torch
import transformers
import yaml
from places import shared
from sparse import write_sparse

CONFIGS = {
    "klein 4B": "ersatzforge-configs/FLUX.2-klein-4B",
    "klein 9B": "ersatzforge-configs/FLUX.2-klein-9B",
    "Z-Image": "ersatzforge-configs/Z-Image-Turbo",
    "Krea 2": "ersatzforge-configs/Krea-2",
    "Qwen-Image 2.1": "forge-neo-configs/Qwen-Image-2.1",
}
# The pipeline, the transformer and the VAE.
CLASSES = {
    "klein": ("Flux2KleinPipeline", "Flux2Transformer2DModel", "AutoencoderKLFlux2"),
    "Z-Image": ("ZImagePipeline", "ZImageTransformer2DModel", "AutoencoderKL"),
    "Krea": ("Krea2Pipeline", "Krea2Transformer2DModel", "AutoencoderKLQwenImage"),
    "Qwen-Image": (
        "QwenImage21Pipeline",
        "QwenImage21Transformer2DModel",
        "AutoencoderKLQwenImage21",
    ),
}


def listing(name):
    return json.loads(shared(f"invokeai-flow-listings/{name}.json").read_text())


def whole_checkpoint(name):
    text = shared(f"sd-mecha-flow-listings/{name}.yaml").read_text()
    components = yaml.load(text, yaml.CSafeLoader)["components"].values()
    return {key: entry["shape"] for part in components for key, entry in part.items()}


def shapes_of(network):
    return {name: list(tensor.shape) for name, tensor in network.state_dict().items()}


def text_encoder_shapes(model):
    config = transformers.AutoConfig.from_pretrained(shared(CONFIGS[model]) / "text_encoder")
    with torch.device("meta"):
        return shapes_of(transformers.AutoModel.from_config(config))


def with_all_blocks(shapes, counts):
    """The listings have only the first block of each stack."""
    return {
        re.sub(r"^(\w+)\.0\.", rf"\1.{number}.", name)
        if name.split(".")[0] in counts
        else name: shape
        for name, shape in shapes.items()
        for number in range(counts.get(name.split(".")[0], 1))
    }


@pytest.mark.parametrize("model", CONFIGS)
def test_published_configs_leave_no_tensor_over(inspect, tmp_path, model):
    folder = shutil.copytree(
        shared(CONFIGS[model]), tmp_path / "model", copy_function=shutil.copyfile
    )
    pipeline, *classes = CLASSES[model.split()[0]]
    (folder / "model_index.json").write_text(json.dumps({"_class_name": pipeline}))
    write_sparse(folder / "text_encoder/model.safetensors", text_encoder_shapes(model))
    for part, name in zip(("transformer", "vae"), classes, strict=True):
        kind = getattr(diffusers, name)
        with torch.device("meta"):
            network = (
                kind.from_config(kind.load_config(folder / part))
                if (folder / part).exists()
                else kind()
            )
        if not (folder / part).exists():
            network.save_config(folder / part)
        write_sparse(folder / part / "diffusion_pytorch_model.safetensors", shapes_of(network))
        if part == "transformer":
            parameters = sum(tensor.numel() for tensor in network.parameters())
    described = inspect(folder)
    assert (described["remarks"], described["networks"]["transformer"]["parameters"]) == (
        [],
        parameters,
    )


@pytest.mark.parametrize(
    ("model", "name", "counts", "billions"),
    [
        ("klein 9B", "flux2-klein-9b-kv", {"double_blocks": 8, "single_blocks": 24}, 9.08),
        (
            "Z-Image",
            "z-image-turbo",
            {"layers": 30, "noise_refiner": 2, "context_refiner": 2},
            6.15,
        ),
    ],
)
def test_real_lone_files_leave_no_tensor_over(inspect, tmp_path, model, name, counts, billions):
    flux1 = whole_checkpoint("flux-flux") if model == "Z-Image" else {}
    vae = {key[4:]: shape for key, shape in flux1.items() if key.startswith("vae.")}
    write_sparse(tmp_path / "vae/vae.safetensors", vae or listing("models/flux2-vae"))
    write_sparse(tmp_path / "text_encoders/qwen.safetensors", text_encoder_shapes(model))
    shapes = with_all_blocks(listing(f"models/{name}"), counts)
    described = inspect(write_sparse(tmp_path / "diffusion_models/model.safetensors", shapes))
    assert [remark.split()[0] for remark in described["remarks"]] == ["Using", "Using"]
    assert round(described["networks"]["transformer"]["parameters"] / 1e9, 2) == billions


def test_missing_companions_are_offered_for_download(shared_engine, tmp_path):
    path = write_sparse(tmp_path / "a/b/c/z.safetensors", listing("models/z-image-turbo"))
    failure = shared_engine.do("describe", {"model": path}, "failed")["body"]
    templates = "".join(file.read_text() for file in shared("comfyui-templates").glob("*z_image*"))
    assert [file["title"] for file in failure["downloads"]] == [
        "the Qwen3 4B text encoder",
        "the FLUX.1 VAE",
    ]
    for file in failure["downloads"]:
        owner, repository, name = file["name"].split("/", 2)
        assert f"{owner}/{repository}/resolve/main/{name}" in templates


def test_a_real_krea_lora_fits_the_full_model(shared_engine, tmp_path):
    with torch.device("meta"):
        files = {
            "krea": shapes_of(diffusers.Krea2Transformer2DModel()),
            "vae": shapes_of(diffusers.AutoencoderKLQwenImage()),
            "text": text_encoder_shapes("Krea 2"),
            "lora": listing("loras/krea2-kohya"),
        }
    paths = {
        name: write_sparse(tmp_path / f"{name}.safetensors", shapes)
        for name, shapes in files.items()
    }
    shared_engine.send(
        "describe", 1, {"settings": {"model": paths["krea"], "lora": [paths["lora"]]}}
    )
    while (message := shared_engine.wait_for("notice", "done", "failed"))["type"] == "notice":
        assert message["body"]["text"].startswith("Using")
    assert message["type"] == "done", message["body"]


FLUX1_LORAS = [
    "diffusers",
    "peft",
    "control",
    "kohya",
    "kohya-clip",
    "onetrainer-dora",
    "ai-toolkit",
]
UNSUPPORTED = {f"loras/flux1-{name}": "FLUX.1" for name in FLUX1_LORAS} | {
    "models/qwen2.5-vl-7b-fp8-scaled": "Qwen2.5-VL",
    "../flux3-listing/flux3-image-klein-bf16.shapes": "FLUX 3",
    "flux-flux": "FLUX.1",
    "sd3-comfyui": "SD3",
    "t5": "T5",
}


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_other_models_are_refused_by_name(inspect, tmp_path, name):
    if name == "t5":
        index = shared(
            "sdnext-flux-configs/FLUX.1-schnell/text_encoder_2/model.safetensors.index.json"
        )
        shapes = dict.fromkeys(json.loads(index.read_text())["weight_map"], [1])
    else:
        shapes = listing(name) if "/" in name else whole_checkpoint(name)
    error = inspect(write_sparse(tmp_path / "file.safetensors", shapes), status=2)
    assert f"is for {UNSUPPORTED[name]}, which Overpaint does not run" in error


def test_a_flux1_folder_is_refused_by_name(inspect):
    assert "FLUX.1, which Overpaint does not run" in inspect(
        shared("sdnext-flux-configs/FLUX.1-schnell"), status=2
    )
