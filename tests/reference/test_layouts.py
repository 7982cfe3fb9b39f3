"""One model, saved in each way that diffusers folders are, gives diffusers' result."""

import json
import shutil

import diffusers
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


def edit_json(path, changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_tensors(path, edit):
    save_file(edit({name: x.clone() for name, x in load_file(path).items()}), path)


@pytest.mark.sweep(keep=lambda dtype, variant, shard_size: bool(variant) == (shard_size == "200KB"))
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


@pytest.mark.parametrize("version", ["0.2.2", "0.8.0.dev0", "0.9.0", "0.10.0.dev0"])
def test_an_early_folders_sample_size_is_diffusers(inspect, folder, version):
    edit_json(folder / "unet/config.json", {"sample_size": 32, "_diffusers_version": version})
    theirs = diffusers.DiffusionPipeline.from_pretrained(folder)
    assert inspect(folder)["native_side"] == 8 * theirs.unet.config.sample_size


def test_a_sample_size_of_two_numbers(probe, folder):
    edit_json(folder / "unet/config.json", {"sample_size": [3, 5]})
    theirs = diffusers.DiffusionPipeline.from_pretrained(folder)
    expected = theirs("a", num_inference_steps=1, output_type="latent").images
    assert probe.latents({"model": folder, "steps": 1}).shape == expected.shape


def test_the_index_names_the_scheduler(probe, folder):
    edit_json(folder / "model_index.json", {"scheduler": ["diffusers", "EulerDiscreteScheduler"]})
    assert_equals_diffusers(probe, folder, diffusers.DiffusionPipeline.from_pretrained(folder))


@pytest.mark.parametrize("layout", ["tokenizer.json", "added_tokens.json", "tokenizer_config.json"])
def test_tokens_that_training_added(probe, folder, layout):
    theirs = diffusers.DiffusionPipeline.from_pretrained(folder)
    theirs.load_textual_inversion({"<moth>": torch.randn(2, 20) / 30})
    shutil.rmtree(folder)
    theirs.save_pretrained(folder)
    ids = {"<moth>": 49408, "<moth>_1": 49409}
    if layout != "tokenizer.json":
        (folder / "tokenizer/tokenizer.json").unlink()
        for name in ("vocab.json", "merges.txt"):
            shutil.copy(STARTER / "tokenizer" / name, folder / "tokenizer")
    if layout == "added_tokens.json":
        (folder / "tokenizer" / layout).write_text(json.dumps(ids))
    elif layout == "tokenizer_config.json":
        listed = {str(id): {"content": token} for token, id in ids.items()}
        edit_json(folder / "tokenizer" / layout, {"added_tokens_decoder": listed})
    prompt = "a <moth>, on a cliff"
    ours = probe.tensors("condition", {"model": folder, "prompt": prompt, "guidance": 1})
    expected = theirs.encode_prompt(prompt, "cpu", 1, False)[0]
    assert oracle.relative_error(ours["context"][0], expected) < oracle.NETWORK_TOLERANCE


def test_what_diffusers_would_follow_and_we_do_not_is_named(generate, folder):
    assert generate(model=folder, steps=1)["notices"] == []
    index = {"scheduler": ["diffusers", "PNDMScheduler"], "controlnet": ["diffusers", "Control"]}
    edit_json(folder / "model_index.json", index)
    edit_json(folder / "scheduler/scheduler_config.json", {"solver_order": 3})
    edit_json(folder / "tokenizer/tokenizer_config.json", {"model_max_length": 64})
    edit_json(folder / "text_encoder/config.json", {"use_attention_mask": True})
    edit_tensors(folder / UNET, lambda tensors: tensors | {"extra.bias": torch.ones(1)})
    notices = generate(model=folder, steps=1)["notices"]
    subjects = ["controlnet", "model_max_length", "use_attention_mask", "extra.bias"]
    subjects += ["PNDMScheduler", "solver_order: 3"]
    assert all(subject in notice for subject, notice in zip(subjects, notices, strict=True))
    assert generate(model=folder, steps=1, sampler="euler")["notices"] == notices[:4]


def test_a_folder_that_passed_through_a_windows_editor(probe, small_model, folder):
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
    edit_json(folder / "unet/config.json", changes)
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
