"""`overpaint quantize`, whose files are read back with the gguf package."""

import json

import flow_files
import gguf
import huggingface_hub
import numpy as np
import oracle
import pytest
import torch
from gguf import GGMLQuantizationType as Type
from PIL import Image
from places import STARTER
from safetensors.torch import load_file, save_file
from test_quantised import TYPES, with_weights

TRAINED = {
    "starter": None,
    "HuggingFaceTB/SmolLM2-135M-Instruct": "model.safetensors",
    "google/ddpm-cifar10-32": "diffusion_pytorch_model.safetensors",
}


def read_gguf(path):
    """Each tensor's values, and its type's name."""
    tensors = gguf.GGUFReader(path).tensors
    values = {
        each.name: torch.tensor(gguf.dequantize(each.data, each.tensor_type)).reshape(
            each.shape.tolist()[::-1]
        )
        for each in tensors
    }
    return values, {each.name: each.tensor_type.name for each in tensors}


@pytest.fixture
def quantize(overpaint):
    def run(*arguments, status=0):
        result = overpaint("quantize", "--json", *arguments, status=status)
        return result.stderr.splitlines()[-1] if status else json.loads(result.stdout)

    return run


@pytest.fixture
def round_trip(probe):
    """Our quantiser's blocks, as the gguf package decodes them."""

    def run(values, name):
        save_file({"x": values}, probe.input)
        probe.ask("quantise", file=probe.input, format=name, output=probe.output)
        blocks = np.fromfile(probe.output, np.uint8).reshape(len(values), -1)
        return torch.tensor(gguf.dequantize(blocks, Type[name]))

    return run


def trained_rows(model):
    """Rows of 256 values from every large weight of a trained model."""
    try:
        path = TRAINED[model] and huggingface_hub.hf_hub_download(model, TRAINED[model])
    except Exception as error:
        pytest.skip(f"{model} cannot be had: {type(error).__name__}")
    tensors = load_file(path or STARTER / "unet/diffusion_pytorch_model.safetensors")
    large = [x for x in tensors.values() if x.ndim > 1 and x.numel() % 4096 == 0]
    return torch.stack([x.flatten()[:4096].float() for x in large])


@pytest.mark.parametrize("model", TRAINED)
def test_no_worse_than_gguf_on_trained_weights(round_trip, model):
    weights = trained_rows(model)

    def errors(values):
        return (values - weights).norm(dim=1) / weights.norm(dim=1)

    ours = {name: errors(round_trip(weights, name)) for name in TYPES[3:]}
    for name in ("Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1"):
        theirs = gguf.dequantize(gguf.quantize(weights.numpy(), Type[name]), Type[name])
        assert (ours[name] <= errors(torch.tensor(theirs))).all(), name
    # The package cannot make K types, but each must beat the plain type of its size.
    order = ["Q8_0", "Q6_K", "Q5_K", "Q5_0", "Q4_K", "Q4_0", "Q3_K", "Q2_K"]
    assert sorted(order, key=lambda name: ours[name].mean()) == order
    assert ours["Q2_K"].mean() < 0.35


@pytest.mark.parametrize("name", TYPES[3:])
def test_flat_and_lopsided_blocks(round_trip, name):
    ramp = torch.linspace(0, 1, 256)
    weights = torch.stack([0 * ramp, 0 * ramp + 0.3, 0 * ramp - 2, ramp, -ramp, ramp * 1e-30])
    assert (round_trip(weights, name) - weights).abs().max() < 0.2


def test_a_folders_transformer(flow_model, quantize, assert_paints_as, inspect, tmp_path):
    base, folder = flow_model("klein")
    reports = {to: quantize(folder, "--to", to) for to in ("q8_0", "q4_k")}
    assert 0 < 4 * reports["q8_0"]["step_error"] < reports["q4_k"]["step_error"] < 0.2
    path = tmp_path / f"{folder.name}-Q4_K.gguf"
    assert reports["q4_k"]["file"] == str(path)
    assert reports["q4_k"]["bytes"] == pytest.approx(path.stat().st_size, rel=0.01)

    values, types = read_gguf(path)
    original = base.transformer.state_dict()
    assert values.keys() == original.keys()
    for name, weight in original.items():
        if "blocks" in name and weight.ndim == 2:
            assert types[name] == ("Q5_0" if weight.shape[1] % 256 else "Q4_K")
            assert oracle.relative_error(values[name], weight) < 0.07
        else:
            assert torch.equal(values[name], weight)
    assert_paints_as(with_weights(base, transformer=values), folder, overlay=f"transformer={path}")
    network = inspect(folder, "--overlay", f"transformer={path}")["networks"]["transformer"]
    assert network["bytes"] == reports["q4_k"]["bytes"]


def test_lone_files_keep_their_names(flow_model, quantize, assert_paints_as, tmp_path):
    base, folder = flow_model("z_image")
    save_file(flow_files.transformer("z_image", base), tmp_path / "z.safetensors")
    save_file(flow_files.text_encoder(base), tmp_path / "qwen.safetensors")
    assert "step_error" in quantize("z.safetensors", "--text-encoder", folder, "--vae", folder)
    assert "No step can be run" in quantize("qwen.safetensors")["notices"][0]
    text, types = read_gguf(tmp_path / "qwen-Q8_0.gguf")
    assert types["model.embed_tokens.weight"] == "Q8_0"
    transformer = flow_files.TO_DIFFUSERS["z_image"](read_gguf(tmp_path / "z-Q8_0.gguf")[0])
    own = base.text_encoder.state_dict()
    text = {name if name in own else name.removeprefix("model."): x for name, x in text.items()}
    pipeline = with_weights(base, transformer=transformer, text_encoder=text)
    assert_paints_as(pipeline, "z-Q8_0.gguf", text_encoder="qwen-Q8_0.gguf", vae=folder)


def test_a_checkpoint_stays_one_file(save, quantize, generate, tmp_path):
    report = quantize(save("sdxl"), "--to", "q4_0")
    assert 0 < report["step_error"] < 0.5
    values, types = read_gguf(report["file"])
    assert {types[name] for name in types if name.startswith("first_stage_model.")} == {"F32"}
    assert {types[name] for name in types if name.startswith("conditioner.")} == {"F32", "Q8_0"}
    save_file(values, tmp_path / "wide.safetensors")
    settings = {"size": "32x32", "steps": 2, "seed": 1, "dtype": "fp32"}
    pictures = []
    for model in (report["file"], "wide.safetensors"):
        generate(model=model, **settings)
        pictures.append(np.asarray(Image.open(tmp_path / "out.png"), float))
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.1


def test_a_preset_and_a_dry_run(overpaint, tmp_path):
    (tmp_path / "p.yaml").write_text("job: quantize\nmodel: starter\nto: q5_k\noutput: small")
    assert "Would save" in overpaint("run", "p.yaml", "--dry-run").stderr
    assert not (tmp_path / "small").exists()
    assert "one step differs by" in overpaint("run", "p.yaml").stderr
    assert (tmp_path / "small/starter-Q5_K.gguf").exists()


def test_refusals(quantize, tmp_path):
    layer = "blocks.0.linear.weight"
    broken = {layer: torch.full((32, 32), torch.nan), "blocks.0.linear.bias": torch.ones(32)}
    save_file(broken, tmp_path / "nan.safetensors")
    save_file({"bias": torch.ones(3), "scale": torch.ones(3)}, tmp_path / "thin.safetensors")
    (tmp_path / "mine.gguf").write_text("mine")
    for arguments, cause in {
        ("nan.safetensors",): f"{layer} in",
        ("thin.safetensors",): "no layer that can be quantised",
        ("starter", "--to", "iq4_xs"): "must be one of q8_0",
        ("starter", "--component", "vae"): "a VAE is not quantised",
        ("starter", "--output", "a.safetensors"): "a folder or a .gguf file",
        ("starter", "--output", "mine.gguf"): "add --overwrite",
    }.items():
        assert cause in quantize(*arguments, status=2)
    assert [path.name for path in tmp_path.glob("*.gguf")] == ["mine.gguf"]
    assert (tmp_path / "mine.gguf").read_text() == "mine"
    quantize("starter", "--output", "mine.gguf", "--overwrite")
    again = "mine.gguf", "--output", "mine.gguf", "--overwrite"
    assert "is the file that is being quantised" in quantize(*again, status=2)
    assert "rounded twice" in quantize("mine.gguf", "--to", "q4_0")["notices"][-1]
