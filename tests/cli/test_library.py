"""Models are found where A1111 and ComfyUI keep them."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from mock_hub import serving
from PIL import Image
from places import STARTER
from safetensors.numpy import save_file
from sparse import write_sparse

LAYER = "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn2_to_k"


def write_lora(path, width=32, metadata=None):
    shapes = {f"{LAYER}.lora_up.weight": [128, 2], f"{LAYER}.lora_down.weight": [2, width]}
    return write_sparse(path, shapes, metadata)


@pytest.fixture
def listed(overpaint):
    def run():
        return {
            entry["name"]: entry
            for entry in json.loads(overpaint("models", "list", "--json").stdout)["files"]
        }

    return run


@pytest.fixture
def webui(overpaint, tmp_path):
    root = tmp_path / "web ui"
    write_lora(root / "models/Lora/styles/Ink.safetensors")
    write_lora(root / "models/Lora/A/ink.safetensors", 2048)
    write_sparse(root / "embeddings/blur.pt", {"emb_params": [2, 32]})
    write_sparse(root / "embeddings/wide.pt", {"emb_params": [2, 768]})
    write_lora(root / "venv/ignored.safetensors")
    write_lora(root / "models/GFPGAN/ignored.pth")
    (root / "models/Lora/circle").symlink_to(root / "models/Lora")
    (root / "models/Lora/._Ink.safetensors").write_bytes(b"left by macOS")
    overpaint("models", "add-folder", f"{root}/")
    return root


def test_an_a1111_installation_is_used_in_place(webui, listed, overpaint):
    notes = {"activation text": "wet ink", "preferred weight": 0.6}
    (webui / "models/Lora/styles/Ink.json").write_text(json.dumps(notes), encoding="utf-8-sig")
    (webui / "models/Lora/A/ink.civitai.info").write_text('{"trainedWords": ["a", "b"]}')
    files = listed()
    assert {name: entry["kind"] for name, entry in files.items()} == {
        "Ink": "lora", "ink": "lora", "blur": "embedding", "wide": "embedding",
    }  # fmt: skip
    assert (files["Ink"]["triggers"], files["Ink"]["weight"]) == ("wet ink", 0.6)
    assert (files["ink"]["triggers"], files["ink"]["family"]) == ("a, b", "SDXL")
    overpaint("models", "remove-folder", webui)
    assert listed() == {}


def test_prompts_find_loras_and_embeddings_by_name(webui, generate):
    def paint(prompt, **more):
        report = generate(prompt=prompt, size="64x64", steps=2, seed=1, **more)
        return report["notices"][1:], Image.open(webui.parent / "out.png").tobytes()

    assert paint("hills <lora:ink:0.5>")[0] == []
    assert paint("hills, blur")[1] != paint("hills, blur", prompt_syntax="plain")[1]
    assert paint("hills, blurry")[1] == paint("hills, blurry", prompt_syntax="plain")[1]
    assert '"wide" is 768 wide' in paint("wide hills")[0][0]
    assert '"paper" is not a LoRA' in generate(prompt="<lora:paper:1>", status=2)


def test_a_lora_is_found_by_each_name_that_other_tools_write(webui, engine):
    write_lora(webui / "models/Lora/renamed.safetensors", metadata={"ss_output_name": "wash-v2"})
    # The other file called ink is for SDXL, and would be refused.
    for name in ("wash-v2", "styles/Ink", "styles\\Ink.safetensors", "INK"):
        engine.picture(model="starter", prompt=f"hills <lora:{name}:0.5>")
    failure = engine.do("generate", {"model": "starter", "prompt": "<lora:A\\ink>"}, "failed")
    assert "is for SDXL" in str(failure["body"])


def test_an_embedding_is_found_by_each_name_that_other_tools_write(webui, engine, generate):
    vectors = np.random.default_rng(0).normal(size=(2, 32)).astype("float32")
    for name, keys in {
        "blur.pt": ["emb_params"],
        "bad/hands (v2).pt": ["emb_params"],
        "bad/feet.pt": ["emb_params", "emb_out"],
        "moth/learned_embeds.bin": ["<moth>"],
    }.items():
        path = webui / "embeddings" / name
        path.parent.mkdir(exist_ok=True)
        save_file(dict.fromkeys(keys, vectors), path)
    expected = engine.picture(model="starter", prompt="blur, hills")
    assert engine.picture(model="starter", prompt="blurs, hills") != expected
    for name in (
        "embedding:blur.pt",
        "embedding:bad/feet",
        "embedding:bad\\feet.pt",
        "hands \\(v2\\)",
        "<moth>",
    ):
        assert engine.picture(model="starter", prompt=f"{name}, hills") == expected, name
    report = generate(prompt="feet, embedding:blurry", embedding="blur", size="32x32", steps=1)
    missing, unnamed, ignored = report["notices"][1:]
    assert '"embedding:blurry", so it is read as words' in missing
    assert '"blur" has no effect' in unnamed
    assert "emb_out" in ignored


def test_the_folders_are_searched_again_only_when_one_changes(webui, engine):
    def paint():
        return engine.picture(model="starter", prompt="late hills")

    def backdate():
        for folder in [webui, *webui.rglob("*")]:
            os.utime(folder, (1e9, 1e9))

    backdate()
    as_words = paint()
    write_sparse(webui / "embeddings/late.pt", {"emb_params": [2, 32]})
    backdate()
    assert paint() == as_words
    os.utime(webui / "embeddings")
    assert paint() != as_words
    (webui / "embeddings/late.pt").unlink()
    assert paint() == as_words


def test_comfyuis_extra_paths(overpaint, listed, environment, tmp_path):
    for path in ("comfy/models/loras/a", "else where/one/b", "else where/two/c", "comfy/near/d"):
        write_lora(tmp_path / f"{path}.safetensors")
    environment["DRIVE"] = str(tmp_path)
    text = "a111:\n  base_path: $DRIVE/else where\n  is_default: true\n"
    text += "  loras: |\n    one\n\n    two\n"
    text += "  custom_nodes: /\nempty:\nsecond:\n  loras: near\n"
    config = tmp_path / "comfy/extra_model_paths.yaml"
    config.write_text(text, encoding="utf-8-sig", newline="\r\n")
    overpaint("models", "add-folder", "comfy")
    assert sorted(listed()) == list("abcd")
    assert overpaint("models", "list").stderr == ""
    config.write_text("usb:\n  base_path: /unmounted\n  loras: one\n  vae: two\n")
    assert "No model folder of the section usb" in overpaint("models", "list").stderr
    config.write_text("a: [")
    assert "extra_model_paths.yaml" in overpaint("models", "list").stderr
    assert sorted(listed()) == ["a"]


def test_only_changed_files_are_read_again(webui, listed, tmp_path):
    index = tmp_path / "cache/overpaint/library.json"
    index.write_text(index.read_text().replace('"SDXL"', '"remembered"'))
    assert listed()["ink"]["family"] == "remembered"
    write_lora(webui / "models/Lora/A/ink.safetensors", 1024)
    assert listed()["ink"]["family"] == "SD 2.x"
    # The first release's index has no aliases or revisions, and may call a readable file "other".
    released = re.sub(r'"alias":"",|"revision":\d+,', "", index.read_text())
    index.write_text(released.replace('"lora"', '"other"'))
    assert listed()["ink"]["kind"] == "lora"
    index.write_text("{broken")
    assert len(listed()) == 4


def test_a_users_checkpoint_becomes_the_default(overpaint, generate, tmp_path):
    shutil.copytree(STARTER, tmp_path / "mine/hills v2.1")
    overpaint("models", "add-folder", "mine")
    assert generate(steps=2, size="32x32")["settings"][0]["model"].endswith("mine/hills v2.1")
    assert generate(steps=2, size="32x32", model="Hills v2.1")["outputs"]


def test_a_newer_list_of_folders_is_left_alone(overpaint, tmp_path):
    path = tmp_path / "config/overpaint/folders.json"
    path.parent.mkdir(parents=True)
    path.write_text('{"version": 2}')
    assert "only up to version 1" in overpaint("models", "add-folder", ".", status=2).stderr
    assert path.read_text() == '{"version": 2}'


def test_a_vae_and_a_lora_come_from_the_hub_by_name(generate, listed, environment, tmp_path):
    files = {path.name: path.read_bytes() for path in (STARTER / "vae").iterdir()}
    files["ink.safetensors"] = write_lora(tmp_path / "x").read_bytes()
    with serving(files) as hub:
        environment |= {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        generate(vae="test/parts", lora="test/parts/ink.safetensors:0.5", steps=2, size="32x32")
    assert sorted(entry["kind"] for entry in listed().values()) == ["lora", "vae"]


def test_a_locale_with_a_decimal_comma_changes_nothing(generate, webui, tmp_path):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    settings = {"prompt": "(hills:1.5) <lora:Ink:0.5>", "guidance": 7.5, "steps": 2, "seed": 1}
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    report = generate(**settings, size="32x32", variables=german, output="german.png")
    assert report["reading"]["prompt"][0] == {"text": "hills", "weight": 1.5}
    generate(**settings, size="32x32")
    assert (tmp_path / "german.png").read_bytes() == (tmp_path / "out.png").read_bytes()


def test_a_folder_of_text_encoders_hides_no_other_model(overpaint, tmp_path):
    for name in ("clip/a", "own/b"):
        write_sparse(tmp_path / f"lib/models/{name}.safetensors", {"x": [1]})
    overpaint("models", "add-folder", "lib")
    listed = json.loads(overpaint("models", "list", "--json").stdout)["files"]
    assert [entry["name"] for entry in listed] == ["a", "b"]


def test_a_scan_that_runs_out_of_time_lists_the_largest_files_first(overpaint, engine, tmp_path):
    folder = tmp_path / "loras"
    folder.mkdir()
    overpaint("models", "add-folder", folder)
    for number in range(40):
        write_lora(folder / f"{number}.safetensors", 768 if number == 17 else 32)
    first = engine.do("library", seconds=0)["body"]
    assert "17" in [entry["name"] for entry in first["files"]]
    assert len(first["files"]) + first["unread"] == 40
    whole = engine.do("library")["body"]
    assert len(whole["files"]) == 40
    assert "unread" not in whole
