"""One model, saved in each way that diffusers folders are, gives diffusers' result."""

import json
import shutil

import oracle
import pytest
import seeded
import torch
from places import STARTER
from probe import RefusedError
from safetensors.torch import load_file, save_file

SETTINGS = {"prompt": "a fox!", "steps": 2, "guidance": 3, "seed": 1, "size": "32x32"}
UNET = "unet/diffusion_pytorch_model.safetensors"


@pytest.fixture
def folder(small_model, tmp_path):
    return shutil.copytree(small_model("sd2")[1], tmp_path / "модель с пробелом")


def assert_equals_diffusers(probe, folder, pipeline):
    actual = probe.latents(SETTINGS | {"model": folder})
    assert oracle.relative_error(actual, oracle.paint(pipeline, SETTINGS)) < oracle.LATENT_TOLERANCE


def edit_tensors(path, edit):
    save_file(edit({name: x.clone() for name, x in load_file(path).items()}), path)


@pytest.mark.parametrize("shard_size", ["10GB", "200KB"])
@pytest.mark.parametrize(
    ("dtype", "variant"), [(torch.float32, None), (torch.float16, "fp16"), (torch.bfloat16, None)]
)
def test_variants_and_shards(probe, tmp_path, dtype, variant, shard_size):
    pipeline = seeded.small("sdxl").to(dtype)
    pipeline.save_pretrained(tmp_path, variant=variant, max_shard_size=shard_size)
    assert any(tmp_path.glob("unet/*index*")) == (shard_size == "200KB")
    assert_equals_diffusers(probe, tmp_path, pipeline.to(torch.float32))


def test_the_names_and_files_of_older_releases(probe, small_model, folder):
    def old_vae_name(name):
        for new, old in (("to_q", "query"), ("to_k", "key"), ("to_v", "value")):
            name = name.replace(new, old)
        return name.replace("to_out.0", "proj_attn")

    edit_tensors(
        folder / "vae/diffusion_pytorch_model.safetensors",
        lambda tensors: {old_vae_name(name): x for name, x in tensors.items()},
    )
    edit_tensors(
        folder / "text_encoder/model.safetensors",
        lambda tensors: (
            {"text_model." + name.removeprefix("text_model."): x for name, x in tensors.items()}
            | {"text_model.embeddings.position_ids": torch.arange(77)[None]}
        ),
    )
    shutil.rmtree(folder / "tokenizer")
    shutil.copytree(STARTER / "tokenizer", folder / "tokenizer")
    (folder / "tokenizer/special_tokens_map.json").write_text('{"pad_token": "!"}')
    assert_equals_diffusers(probe, folder, small_model("sd2")[0])


def test_a_folder_that_passed_through_a_windows_editor(probe, small_model, folder):
    for name in ("vocab.json", "merges.txt"):
        shutil.copy(STARTER / "tokenizer" / name, folder / "tokenizer")
    for path in [*folder.rglob("*.json"), *folder.rglob("*.txt")]:
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert_equals_diffusers(probe, folder, small_model("sd2")[0])


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (UNET, lambda data: data[:-100], "download probably did not finish"),
        (UNET, lambda data: b"", "download probably did not finish"),
        (UNET, lambda data: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (UNET, lambda data: b"<html>" + data, "not a valid safetensors file"),
        (UNET, lambda data: data.replace(b"conv_in.bias", b"conv_in.BIAS"), "conv_in.bias"),
        (UNET, lambda data: data.replace(b'"F32"', b'"F16"', 1), "do not fit its shape"),
        ("unet/config.json", lambda data: data[:50], "config.json.* is not valid"),
        ("unet/config.json", lambda data: b"[" * 100_000, "deeper than the limit of 64"),
        ("vae/config.json", None, "has no vae/config.json"),
    ],
)
def test_a_damaged_file_is_named(probe, folder, name, damage, cause):
    if damage:
        (folder / name).write_bytes(damage((folder / name).read_bytes()))
    else:
        (folder / name).unlink()
    with pytest.raises(RefusedError, match=cause):
        probe.latents(SETTINGS | {"model": folder})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"in_channels": 8}, "pix2pix"),
        ({"act_fn": "mish"}, "act_fn"),
        ({"norm_num_groups": "6"}, "is the text 6"),
        ({"attention_head_dim": 7}, "7 heads"),
        ({"cross_attention_dim": 768}, "give 20 channels"),
        ({"block_out_channels": [24, 36, 90]}, "has the shape"),
    ],
)
def test_a_config_that_cannot_run_is_named(probe, folder, changes, cause):
    path = folder / "unet/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(RefusedError, match=cause):
        probe.latents(SETTINGS | {"model": folder})


@pytest.mark.parametrize("mode", [("--eager",), ("--dtype", "fp32"), ("--dtype", "bf16")])
@pytest.mark.parametrize(
    ("name", "part", "culprit"),
    [
        ("text_encoder/model.safetensors", "layers.0.self_attn.k_proj.weight", "text encoder"),
        (UNET, "attn1.to_q.weight", "UNet"),
        ("vae/diffusion_pytorch_model.safetensors", "decoder.conv_in.bias", "VAE decoder"),
    ],
)
def test_a_nan_is_an_error_and_no_picture(generate, folder, tmp_path, mode, name, part, culprit):
    def poison(tensors):
        next(x for key, x in tensors.items() if part in key).view(-1)[0] = float("nan")
        return tensors

    edit_tensors(folder / name, poison)
    cause = generate(*mode, model=folder, steps=2, status=1)
    assert f"The {culprit} gave values that are not finite" in cause
    assert not (tmp_path / "out.png").exists()
