"""Quantised files, against the formats' own libraries: gguf, and ComfyUI's comfy-kitchen."""

import copy
import json
import struct

import checkpoints
import flow_files
import gguf
import numpy as np
import oracle
import pytest
import torch
from comfy_kitchen.backends.eager import quantization as kitchen
from gguf import GGMLQuantizationType as Type
from places import SIMULATED
from probe import RefusedError
from safetensors.torch import save_file
from test_flow_files import DIALECTS, lora_for

TYPES = [
    "F32",
    "F16",
    "BF16",
    "Q8_0",
    "Q4_0",
    "Q4_1",
    "Q5_0",
    "Q5_1",
    *(f"Q{n}_K" for n in range(2, 7)),
]


def write_gguf(path, stored, architecture="pig", keys=None):
    """`stored` has each tensor's type, and its bytes in rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, architecture)
    for key, values in (keys or {}).items():
        writer.add_array(key, values)
    for name, (kind, rows) in stored.items():
        writer.add_tensor(name, rows, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def save_gguf(path, tensors, architecture="pig", kind=Type.Q8_0):
    """Quantises the weights of whole blocks as ComfyUI does. Returns what the file's values are."""
    stored, shapes, rounded = {}, {}, {}
    for name, tensor in tensors.items():
        values, own = tensor.numpy(), Type.F32
        if tensor.ndim > 1 and tensor.numel() % 256 == 0 and "pad_token" not in name:
            own = kind
            if tensor.shape[-1] % 32:
                shapes[f"comfy.gguf.orig_shape.{name}"] = list(tensor.shape)
                values = values.reshape(-1, 256)
        elif tensor.ndim == 2 and len(tensor) == 1:
            values = values[0]
        stored[name] = own, gguf.quantize(np.ascontiguousarray(values), own)
        rounded[name] = torch.tensor(gguf.dequantize(stored[name][1], own)).reshape(tensor.shape)
    write_gguf(path, stored, architecture, shapes)
    return rounded


def with_weights(pipeline, **networks):
    changed = copy.copy(pipeline)
    for name, tensors in networks.items():
        network = copy.deepcopy(getattr(pipeline, name))
        assert not network.load_state_dict(tensors, strict=False).unexpected_keys
        setattr(changed, name, network)
    return changed


@pytest.mark.parametrize("name", TYPES)
def test_random_blocks_decode_exactly_as_in_gguf(probe, tmp_path, name):
    kind = Type[name]
    values, size = gguf.GGML_QUANT_SIZES[kind]
    rows = np.random.default_rng(0).integers(256, size=(300, 512 // values * size), dtype=np.uint8)
    path = write_gguf(
        tmp_path / "a.gguf", {"odd": (Type.F16, np.ones(3, np.float16)), "x": (kind, rows)}
    )
    with np.errstate(all="ignore"):
        expected = gguf.dequantize(rows, kind)
    np.testing.assert_array_equal(probe.tensors("read", file=path)["x"].float().numpy(), expected)


@pytest.mark.parametrize(
    ("family", "kind"), [("klein", "Q4_0"), ("z_image", "Q8_0"), ("krea", "Q5_1")]
)
def test_a_transformer_as_a_model_and_as_an_overlay(
    flow_model, assert_paints_as, inspect, tmp_path, family, kind
):
    base, folder = flow_model(family)
    path = tmp_path / "base.gguf"
    rounded = save_gguf(path, flow_files.transformer(family, base), kind=Type[kind])
    pipeline = with_weights(base, transformer=flow_files.TO_DIFFUSERS[family](rounded))
    assert assert_paints_as(pipeline, path, text_encoder=folder, vae=folder)["notices"] == []
    described = inspect(path, "--text-encoder", folder, "--vae", folder)
    assert kind in described["networks"]["transformer"]["types"]
    if family == "klein":
        assert assert_paints_as(pipeline, folder, overlay=f"transformer={path}")["notices"] == []


@pytest.fixture(scope="module")
def klein_q4(flow_model, tmp_path_factory):
    """A GGUF of the transformer, and its values."""
    path = tmp_path_factory.mktemp("q4") / "base.gguf"
    tensors = flow_files.transformer("klein", flow_model("klein")[0])
    return path, save_gguf(path, tensors, kind=Type.Q4_0)


def transformer_bytes(report):
    return next(each["bytes"] for each in report["components"] if each["name"] == "transformer")


@pytest.mark.parametrize("dialect", ["ai-toolkit", "lokr"])
def test_loras_on_quantised_weights(flow_model, klein_q4, assert_paints_as, tmp_path, dialect):
    (base, folder), (path, rounded) = flow_model("klein"), klein_q4
    lora, merged = lora_for(rounded, DIALECTS[dialect][1])
    save_file(lora, tmp_path / "ink.safetensors")
    pipeline = with_weights(base, transformer=flow_files.TO_DIFFUSERS["klein"](merged))
    twice = "--lora", "ink.safetensors:0.2", "--lora", "ink.safetensors:0.3"
    report = assert_paints_as(pipeline, folder, *twice, overlay=f"transformer={path}", steps=2)
    wide = 4 * sum(x.numel() for x in rounded.values())
    if dialect == "lokr":
        assert "take the memory of unquantised ones" in report["notices"][0]
        assert transformer_bytes(report) >= wide
    else:
        assert report["notices"] == []
        assert transformer_bytes(report) < wide / 2


@pytest.mark.parametrize("way", ["compiled", "eager", "simulated"])
def test_the_weights_stay_packed(flow_model, klein_q4, assert_paints_as, way):
    (base, folder), (path, rounded) = flow_model("klein"), klein_q4
    pipeline = with_weights(base, transformer=flow_files.TO_DIFFUSERS["klein"](dict(rounded)))
    flags = ["--overlay", f"transformer={path}"] + ["--eager"] * (way == "eager")
    program = {"program": SIMULATED} if way == "simulated" else {}
    report = assert_paints_as(
        pipeline, folder, *flags, steps=1, guidance=1, size="32x32", **program
    )
    assert report["notices"] == []
    assert transformer_bytes(report) == pytest.approx(path.stat().st_size, rel=0.1)


def test_a_file_that_is_cut_short_while_it_is_mapped(overpaint, engine, tmp_path):
    overpaint("quantize", "starter", "--output", "unet.gguf")
    settings = {"model": "starter", "prompt": "hills", "size": "32x32", "steps": 1}
    settings["overlay"] = f"unet={tmp_path}/unet.gguf"
    engine.picture(**settings)
    with (tmp_path / "unet.gguf").open("r+b") as file:
        file.truncate(100_000)
    assert "did not finish" in engine.do("generate", settings, "failed")["body"]["error"]


def save_as_llama_cpp(pipeline, folder):
    """Saves a Qwen3-VL as llama.cpp converts it, and returns the values that its two files have."""
    tensors = pipeline.text_encoder.state_dict()
    text_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3VL, 36)
    vision_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, 27)
    names = {}
    for name in tensors:
        layer, part = name.removeprefix("model.").rsplit(".", 1)
        if "deepstack" in layer:
            _, _, index, own = layer.split(".")
            known = f"v.deepstack.{8 + 8 * int(index)}.{own.removeprefix('linear_')}"
        elif "visual" in layer:
            merger = {"norm": "v.post_ln", "linear_fc1": "mm.0", "linear_fc2": "mm.2"}
            known = merger.get(layer.removeprefix("visual.merger.")) or vision_names.get_name(layer)
        else:
            known = text_names.get_name(layer.replace("language_model", "model"))
        names[f"{known}.{part}"] = name
    text = {key: tensors[name] for key, name in names.items() if "visual" not in name}
    vision = {key: tensors[name] for key, name in names.items() if "visual" in name}
    vision["v.patch_embd.weight"], vision["v.patch_embd.weight.1"] = vision[
        "v.patch_embd.weight"
    ].unbind(2)
    rounded = save_gguf(folder / "Qwen3VL-Q8_0.gguf", text, "qwen3vl")
    rounded |= save_gguf(folder / "mmproj-Q8_0.gguf", vision, "clip")
    frames = [rounded["v.patch_embd.weight"], rounded.pop("v.patch_embd.weight.1")]
    rounded["v.patch_embd.weight"] = torch.stack(frames, 2)
    return {names[key]: tensor for key, tensor in rounded.items()}


def test_a_text_encoder_with_its_mmproj(
    flow_model, assert_paints_as, picture_file, inspect, tmp_path
):
    base, folder = flow_model("qwen")
    pipeline = with_weights(base, text_encoder=save_as_llama_cpp(base, tmp_path))
    text = tmp_path / "Qwen3VL-Q8_0.gguf"
    edit = {"reference": [picture_file("cat.png", 64, 96)], "reference_size": 64}
    assert assert_paints_as(pipeline, folder, text_encoder=text, **edit)["notices"] == []
    assert inspect(text)["family"] == "Qwen3-VL of width 32"
    assert "is a vision tower" in inspect(tmp_path / "mmproj-Q8_0.gguf", status=2)
    (tmp_path / "mmproj-Q8_0.gguf").unlink()
    [notice] = assert_paints_as(pipeline, folder, text_encoder=text)["notices"]
    assert "put its mmproj file in the same folder" in notice


@pytest.mark.parametrize("kind", ["sd1", "sdxl"])
def test_a_unet(small_model, probe, overpaint, tmp_path, kind):
    pipeline, folder = small_model("file_" + kind)
    rounded = save_gguf(tmp_path / "unet.gguf", checkpoints.original_unet(pipeline.unet))
    save_file(rounded, tmp_path / "unet.safetensors")
    packed, wide = (
        probe.tensors(
            "tensors",
            {"model": folder, "overlay": [f"unet={tmp_path}/unet.{ending}"]},
            network="unet",
        )
        for ending in ("gguf", "safetensors")
    )
    flow_files.assert_same(packed, wide)
    assert not all(torch.equal(packed[name], x) for name, x in pipeline.unet.state_dict().items())
    overpaint("models", "export", folder, "--overlay", "unet=unet.gguf", "--output", "exported")


def marker(**settings):
    return torch.tensor(list(json.dumps(settings).encode()), dtype=torch.uint8)


def convrot(weight, group=256):
    levels, scale = kitchen.quantize_int8_convrot_weight(weight, group)
    settings = {"format": "int8_tensorwise", "convrot": True, "convrot_groupsize": group}
    return (
        {"": levels, "_scale": scale},
        settings,
        kitchen.dequantize_int8_convrot_weight(levels, scale, group),
    )


def nvfp4(weight):
    whole = weight.abs().max() / (448 * 6)
    pairs, scales = kitchen.quantize_nvfp4(weight, whole)
    stored = {"": pairs, "_scale": scales, "_scale_2": whole}
    return (
        stored,
        {"format": "nvfp4"},
        kitchen.dequantize_nvfp4(pairs, whole, scales, torch.float32),
    )


@pytest.mark.parametrize("in_metadata", [False, True])
def test_convrot_and_nvfp4_mixed_in_one_file(
    flow_model, assert_paints_as, probe, tmp_path, in_metadata
):
    base, folder = flow_model("klein")
    rounded, stored, formats = flow_files.transformer("klein", base), {}, {}
    for number, (name, weight) in enumerate(rounded.items()):
        parts = {"": weight}
        if "blocks" in name and weight.ndim == 2:
            group = 256 if weight.shape[1] % 256 == 0 else 64
            parts, settings, rounded[name] = convrot(weight, group) if number % 3 else nvfp4(weight)
            formats[name.removesuffix(".weight")] = settings
        stored |= {name + ending: tensor.contiguous() for ending, tensor in parts.items()}
    assert {settings["format"] for settings in formats.values()} == {"nvfp4", "int8_tensorwise"}
    if not in_metadata:
        stored |= {
            f"{layer}.comfy_quant": marker(**settings) for layer, settings in formats.items()
        }
    metadata = {"_quantization_metadata": json.dumps({"layers": formats})} if in_metadata else None
    path, prefix = tmp_path / "base.safetensors", "model.diffusion_model."
    save_file({prefix + name: x.clone() for name, x in stored.items()}, path, metadata)

    read = probe.tensors("read", file=path)
    assert max(oracle.relative_error(read[prefix + name], x) for name, x in rounded.items()) < 1e-6
    pipeline = with_weights(base, transformer=flow_files.TO_DIFFUSERS["klein"](rounded))
    assert assert_paints_as(pipeline, path, text_encoder=folder, vae=folder)["notices"] == []


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        *(
            ({"a.comfy_quant": marker(format=name)}, name)
            for name in ("mxfp8", "convrot_w4a4", "asym_w4a8_int8", "w6a8_int8")
        ),
        ({"a.weight.quant_state.bitsandbytes__nf4": torch.ones(2)}, "bitsandbytes"),
        ({"a.wscales": torch.ones(2)}, "Nunchaku"),
        ({"a.svd_up": torch.ones(2)}, "SDNQ"),
        ({"a.comfy_quant": marker(format="nvfp4")}, "is no matrix of U8"),
        ({"a.comfy_quant": marker(convrot=True, convrot_groupsize=8)}, "power of 4"),
        ({"b.comfy_quant": marker(convrot=True)}, "lack the tensor b.weight"),
    ],
)
def test_other_formats_are_refused_by_name(probe, tmp_path, tensors, message):
    save_file(
        {"a.weight": torch.ones(2, 16, dtype=torch.int8)} | tensors, tmp_path / "a.safetensors"
    )
    with pytest.raises(RefusedError, match=message):
        probe.tensors("read", file=tmp_path / "a.safetensors")


def patched(data, position, number, form="<Q"):
    return data[:position] + struct.pack(form, number) + data[position + struct.calcsize(form) :]


# After the tensor's name come its number of axes, its two sizes, its type and its offset.
DAMAGE = {
    "did not finish": lambda data, _: data[:-40],
    "the offset 4096 of weight is out of range": lambda data, at: patched(data, at + 24, 4096),
    "has the type IQ4_XS": lambda data, at: patched(data, at + 20, 23, "<I"),
    "has the type 999": lambda data, at: patched(data, at + 20, 999, "<I"),
    "not whole blocks of Q8_0": lambda data, at: patched(data, at + 4, 33),
    "weight is too large": lambda data, at: patched(data, at + 12, 2**62),
    "more than 8 axes": lambda data, at: patched(data, at, 9, "<I"),
    "GGUF of version 4": lambda data, _: patched(data, 4, 4, "<I"),
    "big-endian": lambda data, _: patched(data, 4, 3, ">I"),
    "limit of 100000 tensors": lambda data, _: patched(data, 8, 2**40),
    "over the limit of 100 MB": lambda data, _: patched(data, 24, 2**63),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_file_names_its_cause(probe, tmp_path, message):
    path = write_gguf(tmp_path / "a.gguf", {"weight": (Type.Q8_0, np.ones((2, 34), np.uint8))})
    data = path.read_bytes()
    path.write_bytes(DAMAGE[message](data, data.index(b"weight") + len("weight")))
    with pytest.raises(RefusedError, match=message):
        probe.tensors("read", file=path)


def test_the_library_lists_gguf_files(flow_model, overpaint, tmp_path):
    save_gguf(
        tmp_path / "own/klein-Q8_0.gguf", flow_files.transformer("klein", flow_model("klein")[0])
    )
    overpaint("models", "add-folder", "own")
    [entry] = json.loads(overpaint("models", "list", "--json").stdout)["files"]
    assert (entry["name"], entry["kind"], entry["family"]) == (
        "klein-Q8_0",
        "checkpoint",
        "FLUX.2 klein",
    )
