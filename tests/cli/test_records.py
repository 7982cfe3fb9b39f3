"""A LoRA is a record: flags, presets and the protocol all take its fields."""

import json

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

QUICK = {"model": "starter", "prompt": "green hills", "size": "32x32", "steps": 2, "seed": 1}
LAYERS = {
    "lora_te_text_model_encoder_layers_0_self_attn_v_proj": (32, 32),
    "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn2_to_v": (128, 32),
}


def write_lora(path):
    random = np.random.default_rng(0)
    tensors = {}
    for layer, (outputs, inputs) in LAYERS.items():
        tensors[f"{layer}.lora_up.weight"] = random.normal(size=(outputs, 2)).astype("float32")
        tensors[f"{layer}.lora_down.weight"] = random.normal(size=(2, inputs)).astype("float32")
    save_file(tensors, path)
    return path


def test_a_lora_record_acts_as_its_tag(generate, overpaint, engine, tmp_path):
    (tmp_path / "loras").mkdir()
    file = write_lora(tmp_path / "loras/ink.safetensors")
    overpaint("models", "add-folder", "loras")
    tagged = engine.picture(**QUICK | {"prompt": "green hills<lora:ink:0.1:0.3>"})
    assert engine.picture(**QUICK, lora=f"{file}:0.3") != tagged
    assert engine.picture(**QUICK, lora=f"{file}:0.1") != tagged

    record = {"file": str(file), "weight": 0.3, "text-weight": 0.1}
    assert engine.picture(**QUICK, lora=[record]) == tagged
    generate("--lora", file, "weight=0.3", "text-weight=0.1", **QUICK)
    assert Image.open(tmp_path / "out.png").tobytes() == tagged
    (tmp_path / "p.yaml").write_text(json.dumps(QUICK | {"lora": [record]}))
    [output] = json.loads(overpaint("run", "p.yaml", "--json").stdout)["outputs"]
    assert Image.open(output).tobytes() == tagged

    recorded = json.loads(overpaint("info", "out.png", "--json").stdout)["settings"]
    assert (recorded["prompt"], recorded["lora"]) == ("green hills", ["ink:te=0.1:unet=0.3"])


def test_bad_fields_are_refused(generate):
    assert "from -100 to 100" in generate("--lora", "ink", "weight=heavy", status=2)
    assert "power=1" in generate("--lora", "ink", "power=1", status=2)
