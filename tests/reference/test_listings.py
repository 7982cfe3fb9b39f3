"""Full-size files with the names and shapes of real ones."""

import json
import shutil

import pytest
from places import STARTER, shared
from sparse import listing, stripped, write_sparse

UNET, VAE = "model.diffusion_model.", "first_stage_model."
L = ("CLIP-v1-SD", "cond_stage_model.transformer.text_model.")
H = ("CLIP-v2-SD", "cond_stage_model.model.")
XL = [
    ("CLIP-v1-SD", "conditioner.embedders.0.transformer.text_model."),
    ("CLIP-XL-SD", "conditioner.embedders.1.model."),
]
REAL = {
    "sd1": ("UNET-v1-SD", [L]),
    "sd1_old_prefix": ("UNET-v1-SD", [("CLIP-v1-SD", "cond_stage_model.transformer.")]),
    "sd1_ema": ("UNET-v1-SD", [L, ("UNET-v1-EMA", "model_ema.diffusion_model")]),
    "sd1_inpainting": ("UNET-v1-Inpainting", [L]),
    "sd2": ("UNET-v2-SD", [H]),
    "sd2_23_layers": ("UNET-v2-Inpainting", [("CLIP-v2-WD", H[1])]),
    "sd_turbo": ("UNET-v2-SD", [("CLIP-v2-SD", "conditioner.embedders.0.model.")]),
    "sdxl": ("UNET-XL-SD", XL),
    "refiner": ("UNET-XL-Refiner", [("CLIP-XL-SD", "conditioner.embedders.0.model.")]),
    "pix2pix": ("UNET-v1-Pix2Pix", [L]),
    "depth": ("UNET-v2-Depth", [H, ("Depth-v2-SD", "depth_model.model.")]),
}


@pytest.fixture
def real(tmp_path):
    def write(kind, extra=None):
        unet, others = REAL[kind]
        shapes = listing(unet, UNET) | listing("VAE-v1-SD", VAE) | (extra or {})
        for other in others:
            shapes |= listing(*other)
        return write_sparse(tmp_path / "model.safetensors", shapes)

    return write


@pytest.mark.parametrize(
    ("kind", "family", "parameters"),
    [
        ("sd1", "SD 1.x", 859_520_964),
        ("sd1_old_prefix", "SD 1.x", 859_520_964),
        ("sd1_ema", "SD 1.x", 859_520_964),
        ("sd1_inpainting", "SD 1.x", 859_535_364),
        ("sd2", "SD 2.x", 865_910_724),
        ("sd2_23_layers", "SD 2.x", 865_925_124),
        ("sd_turbo", "SD 2.x", 865_910_724),
        ("sdxl", "SDXL", 2_567_463_684),
        ("refiner", "SDXL refiner", 2_259_526_660),
    ],
)
def test_a_real_listing_is_detected_and_lacks_no_key(inspect, real, kind, family, parameters):
    model = inspect(real(kind))
    assert (model["family"], model["remarks"]) == (family, [])
    assert model["networks"]["unet"]["parameters"] == parameters
    assert (model["defaults"]["steps"] == 4) == (kind == "sd_turbo")


@pytest.mark.sweep
def test_a_full_size_checkpoint_runs_with_a_real_loras_layers(generate, real, tmp_path):
    write_sparse(tmp_path / "line.safetensors", stripped("thickline_fp16.safetensors"))
    report = generate(model=real("sd1"), lora="line.safetensors", size="64x64", steps=1)
    assert report["notices"] == []


@pytest.mark.parametrize(
    ("kind", "configs"),
    [
        ("sd1", "sdnext-configs/sd15"),
        ("sd2_23_layers", "forge-configs/stabilityai/stable-diffusion-2-inpainting"),
        ("sdxl", "sdnext-configs/sdxl"),
        ("refiner", "sdnext-configs/sdxl-refiner"),
    ],
)
def test_the_inferred_architecture_is_the_published_one(probe, real, kind, configs):
    inferred = probe.ask("weights", file=real(kind))
    assert inferred == probe.ask("weights", folder=shared(configs))


@pytest.mark.parametrize("name", ["sd1", "sd2", "sdxl", "refiner", "ssd", "vega"])
def test_names_equal_an_independent_table(probe, tmp_path, name):
    table = json.loads(shared(f"ai-toolkit-keymaps/stable_diffusion_{name}.json").read_text())
    names = table["ldm_diffusers_keymap"]
    shapes = {original: [index + 1] for index, original in enumerate(names)}
    ours = probe.ask("convert", file=write_sparse(tmp_path / "names.safetensors", shapes))
    by_shape = {shape[0]: key.split(".", 1)[1] for key, shape in ours["shapes"].items()}
    for original, theirs in names.items():
        expected = theirs.split("_", 1)[1].removeprefix("text_model.")
        # The real projection has two axes, and is renamed as it is transposed.
        if not original.endswith("text_projection"):
            assert by_shape[shapes[original][0]] == expected
        if original.startswith(UNET):
            assert UNET + ours["original"][expected] == original


@pytest.mark.parametrize(
    ("kind", "extra", "name"),
    [
        ("pix2pix", {}, "pix2pix"),
        ("depth", {}, "depth"),
        ("sdxl", {"edm_mean": [1, 4, 1, 1], "edm_std": [1, 4, 1, 1]}, "Playground"),
        ("sdxl", {"edm_vpred.sigma_max": []}, "CosXL"),
        ("sd2", {UNET + "label_emb.0.0.weight": [1280, 2048]}, "unCLIP"),
        (None, {"double_blocks.0.img_mod.lin.weight": [18432, 3072]}, "FLUX.1"),
        (None, {UNET + "joint_blocks.0.x_block.attn.qkv.weight": [4608, 1536]}, "SD3"),
    ],
)
def test_a_look_alike_is_refused_by_name(inspect, real, tmp_path, kind, extra, name):
    path = real(kind, extra) if kind else write_sparse(tmp_path / "model.safetensors", extra)
    assert name in inspect(path, status=2)


def test_other_real_files_are_told_apart(inspect, generate, tmp_path):
    def write(shapes):
        return write_sparse(tmp_path / "file.safetensors", shapes)

    for shapes, kind, family in [
        (listing("LoRA-v1A-UNET") | listing("LoRA-v1A-CLIP"), "lora", "SD 1.x"),
        (stripped("Alien Style.safetensors"), "lora", "SDXL"),
        (stripped("EasyNegative.safetensors"), "embedding", "SD 1.x"),
        (listing("VAE-v1-SD"), "vae", ""),
    ]:
        found = inspect(write(shapes))
        assert (found["kind"], found["family"]) == (kind, family)
    assert "is a VAE, not a checkpoint" in generate(model=write(shapes), status=2)
    control = write(listing("ControlNet-v1-SD", "control_model."))
    assert "is a ControlNet, not a checkpoint" in generate(model=control, status=2)
    assert "--overlay" in inspect(write(listing("UNET-v1-SD", UNET)), status=2)


def test_real_loras_apply_whole_and_only_to_their_family(overpaint, inspect, real, tmp_path):
    xl = write_sparse(tmp_path / "xl.safetensors", stripped("Alien Style.safetensors"))
    sd1 = write_sparse(tmp_path / "sd1.safetensors", stripped("thickline_fp16.safetensors"))
    assert overpaint("models", "inspect", real("sdxl"), "--lora", xl).stderr == ""
    assert "is for SD 1.x, and the model is SDXL" in inspect(real("sdxl"), "--lora", sd1, status=2)
    assert "is for SDXL, and the model is SD 1.x" in inspect(real("sd1"), "--lora", xl, status=2)


def test_a_real_embedding_of_the_wrong_width(generate, real):
    embedding = shared("invokeai/test_embedding.safetensors")
    cause = generate(model=real("sd2_23_layers"), embedding=embedding, status=2)
    assert '"test_embedding" is 768 wide, for SD 1.x, and this SD 2.x' in cause


def test_a_real_fp16_folder(inspect, tmp_path):
    name = "Juggernaut XL v9"
    source = shared(f"invokeai-stripped/{name}")
    for path in source.rglob("*.json"):
        inner = path.relative_to(source)
        (tmp_path / name / inner).parent.mkdir(parents=True, exist_ok=True)
        if path.name.endswith(".safetensors.json"):
            write_sparse(
                tmp_path / name / inner.with_suffix(""), stripped(f"{name}/{inner.with_suffix('')}")
            )
        else:
            shutil.copyfile(path, tmp_path / name / inner)
    for tokenizer in ("tokenizer", "tokenizer_2"):
        for file in ("vocab.json", "merges.txt"):
            shutil.copyfile(STARTER / "tokenizer" / file, tmp_path / name / tokenizer / file)
    assert inspect(name)["family"] == "SDXL"


def test_real_controls_fit_their_family_whole(overpaint, inspect, real, tmp_path):
    def of_invokeai(name, path):
        tensors = json.loads(shared(f"invokeai-control/{name}.safetensors.json").read_text())
        shapes = {key: value["shape"] for key, value in tensors.items() if "shape" in value}
        return write_sparse(tmp_path / path, shapes)

    canny = "control_v11p_sd15_canny/"
    weights = "diffusion_pytorch_model.fp16"
    of_invokeai(canny + weights, f"canny/{weights}.safetensors")
    shutil.copy(shared(f"invokeai-control/{canny}config.json"), tmp_path / "canny")
    write_sparse(tmp_path / "old.safetensors", listing("ControlNet-v1-SD", "control_model."))
    of_invokeai("image_encoder/model", "image_encoder/model.safetensors")
    flags = ["--control", "canny", "--control", "old.safetensors"]
    for name in ("ip-adapter_sd15", "ip-adapter-plus-face_sd15"):
        flags += ["--ip-adapter", of_invokeai(name, f"{name}.safetensors")]
    compiling = "graph", "compile", "--size=64x64", "--device=cpu", "--output=graphs", "--model"
    assert "Ignored" not in overpaint(*compiling, real("sd1"), *flags).stderr
    for flag, file in (flags[:2], flags[-2:]):
        refusal = overpaint(*compiling, real("sdxl"), flag, file, status=2).stderr
        assert "is for SD 1.x, and the model is SDXL" in refusal
    found = inspect("old.safetensors")
    assert (found["kind"], found["family"]) == ("controlnet", "SD 1.x")
