"""The main tensors decide what a file is, and any others are used or named in a remark."""

import json

import checkpoints
import oracle
import pytest
import torch
from PIL import Image
from places import shared
from probe import RefusedError
from safetensors.torch import save_file

UNET = "model.diffusion_model."
SD1_TEXT = "cond_stage_model.transformer.text_model."
XL_TEXT = "conditioner.embedders.0.transformer.text_model."


@pytest.fixture
def describe(shared_engine):
    """Returns the report of `models inspect`, without starting a process for each file."""
    return lambda path: shared_engine.do("describe", {"model": path})["body"]


@pytest.fixture
def assert_has_weights(probe, small_model):
    """Checks that a file gives the tensors of that kind's pipeline."""

    def run(path, kind):
        pipeline = small_model("file_" + kind)[0]
        for network in ("unet", "vae", "text_encoder", "text_encoder_2"):
            if not pipeline.components.get(network):
                continue
            ours = probe.tensors("tensors", {"model": path}, network=network)
            for name, x in pipeline.components[network].state_dict().items():
                assert ours[name.removeprefix("text_model.")].flatten().equal(x.flatten()), name

    return run


def negated(tensors, prefix, new_prefix=""):
    return {
        new_prefix + name.removeprefix(prefix): -x
        for name, x in tensors.items()
        if name.startswith(prefix)
    }


def lora_tensors(form, count=400):
    parts = ("lora_up.weight", "lora_down.weight", "alpha")
    return {f"{form % n}.{part}": torch.ones(1, 1) for n in range(count) for part in parts}


STRAYS = {
    "a second VAE": ("sd1", lambda own: negated(own, "first_stage_model.")),
    "a piece of a VAE": ("sd1", lambda _: {"decoder.conv_in.weight": torch.ones(2)}),
    "a second UNet": ("sd1", lambda own: negated(own, UNET)),
    "a piece of a UNet": ("sd1", lambda _: {"conv_in.weight": torch.ones(2)}),
    "a bare text encoder": ("sd1", lambda own: negated(own, SD1_TEXT, "text_model.")),
    "SDXL's encoder in SD1": ("sd1", lambda own: negated(own, SD1_TEXT, XL_TEXT)),
    "SD1's encoder in SDXL": ("sdxl", lambda own: negated(own, XL_TEXT, SD1_TEXT)),
    "position ids": ("sdxl", lambda _: {SD1_TEXT + "embeddings.position_ids": torch.ones(1, 77)}),
    "a LoRA": ("sd1", lambda _: lora_tensors("lora_unet_layer_%d")),
    "a diffusers LoRA": ("sdxl", lambda _: lora_tensors("unet.layer.%d")),
    "a Flux LoRA": ("sd1", lambda _: lora_tensors("lora_unet_double_blocks_%d", 3)),
    "more in the UNet": ("sd1", lambda _: {UNET + "adapter.weight": torch.ones(2)}),
    "an unknown buffer": ("sd1", lambda _: {"scale_factor": torch.ones(())}),
}


@pytest.mark.parametrize("case", STRAYS)
def test_strays_are_ignored_and_counted(small_model, save, describe, assert_has_weights, case):
    kind, make = STRAYS[case]
    strays = make(checkpoints.single_file(small_model("file_" + kind)[0]))
    path = save(kind, strays)
    assert_has_weights(path, kind)
    [remark] = describe(path)["remarks"]
    assert f"Ignored {len(strays)} tensor" in remark
    assert min(strays).removeprefix(UNET) in remark


@pytest.mark.parametrize(
    "rules",
    [
        [("^", "module.")],
        [("^", "model.")],
        [("^model.diffusion_model.", "model.diffusion_model._orig_mod.")],
        [("^model.diffusion_model.", ""), ("^first_stage_model.", "")],
        [
            ("^model.diffusion_model.", "unet."),
            ("^first_stage_model.", "vae."),
            ("^conditioner.embedders.0.transformer.", "text_encoder."),
            ("^conditioner.embedders.1.model.", "text_encoder_2."),
        ],
    ],
    ids=["parallel", "nested", "compiled", "bare", "components"],
)
def test_other_layouts_lose_nothing(small_model, describe, assert_has_weights, tmp_path, rules):
    tensors = checkpoints.single_file(small_model("file_sdxl")[0]) | {"v_pred": torch.zeros(0)}
    save_file(checkpoints.renamed(tensors, rules), tmp_path / "m.safetensors")
    assert_has_weights(tmp_path / "m.safetensors", "sdxl")
    model = describe(tmp_path / "m.safetensors")
    assert (model["remarks"], model["prediction"]) == ([], "v")


def test_a_stored_noise_schedule_is_named_if_it_differs(small_model, save, describe):
    usual = small_model("file_sd1")[0].scheduler.alphas_cumprod
    assert describe(save(extra={"alphas_cumprod": usual.bfloat16()}))["remarks"] == []
    [remark] = describe(save(extra={"alphas_cumprod": usual**2}))["remarks"]
    assert "noise schedule" in remark


def quantised(weight, dtype, grouping):
    """The stored matrix, its scale, and their product."""
    matrix = weight.flatten(1)
    if grouping == "blocks":
        scale = torch.rand(-(-len(matrix) // 16), -(-matrix.shape[1] // 16)) / 99 + 0.01
        spread = scale.kron(torch.ones(16, 16))[: len(matrix), : matrix.shape[1]]
    else:
        spread = matrix.abs().amax(1, keepdim=True) / 127
        spread = spread.max() if grouping == "tensor" else spread
        scale = spread.flatten() if grouping == "rows" else spread
    stored = (matrix / spread).to(dtype)
    return stored.view(weight.shape), scale.clone(), (stored.float() * spread).view(weight.shape)


@pytest.mark.parametrize(
    ("key", "dtype", "grouping"),
    [
        ("scale_weight", torch.float8_e4m3fn, "tensor"),
        ("weight_scale", torch.float8_e5m2, "tensor"),
        ("weight_scale", torch.float8_e4m3fn, "column"),
        ("weight_scale", torch.int8, "rows"),
        ("weight_scale_inv", torch.float8_e4m3fn, "blocks"),
    ],
)
def test_scaled_weights_are_multiplied(probe, small_model, save, describe, key, dtype, grouping):
    extra, products = {UNET + "scaled_fp8": torch.zeros(0)}, {}
    for name, x in checkpoints.single_file(small_model("file_sdxl")[0]).items():
        if x.ndim > 1 and name.endswith("weight") and "embedding" not in name:
            layer = name.removesuffix("weight")
            scale_name = layer + key if layer.endswith(".") else name + "_scale"
            extra[name], extra[scale_name], products[name] = quantised(x, dtype, grouping)
            extra[layer.rsplit(".", 1)[0] + ".scale_input"] = torch.ones(())
    networks = ("unet", "vae", "text_encoder", "text_encoder_2")
    path = save("sdxl", products)
    expected = [probe.tensors("tensors", {"model": path}, network=name) for name in networks]
    path = save("sdxl", extra)
    actual = [probe.tensors("tensors", {"model": path}, network=name) for name in networks]
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
    assert describe(path)["remarks"] == []


@pytest.mark.parametrize(
    "beside",
    [
        {"SCB": torch.ones(128)},
        {"weight_scale": torch.ones(5)},
        {"weight_scale": torch.ones(()), "weight_zero_point": torch.ones(())},
    ],
    ids=lambda beside: max(beside),
)
def test_other_quantised_weights_are_refused(probe, save, beside):
    tensors = {"weight": torch.ones(128, 32, dtype=torch.int8)} | beside
    path = save(extra={f"{UNET}time_embed.0.{name}": x for name, x in tensors.items()})
    with pytest.raises(RefusedError, match="is quantised in a way"):
        probe.tensors("tensors", {"model": path}, network="unet")


@pytest.mark.parametrize("ending", [".vae.safetensors", ".vae.pt"])
def test_a_vae_beside_the_checkpoint(probe, small_model, save, describe, ending):
    def bias(**settings):
        tensors = probe.tensors("tensors", {"model": path} | settings, network="vae")
        return tensors["decoder.conv_out.bias"]

    path = save()
    own = bias()
    other = negated(checkpoints.original_vae(small_model("file_sd1")[0].vae), "")
    (torch.save if ending == ".vae.pt" else save_file)(other, path.with_suffix(ending))
    assert bias().equal(-own)
    assert f"model{ending}" in describe(path)["remarks"][0]
    assert bias(vae=path).equal(own)
    path.with_suffix(".json").write_text('{"vae": "None"}')
    assert bias().equal(own)


def test_a1111s_preferred_vae(overpaint, small_model, save, inspect, tmp_path):
    path = save(without="first_stage_model.")
    path.with_suffix(".json").write_text(json.dumps({"vae": "soft.pt"}), encoding="utf-8-sig")
    assert 'prefers the VAE "soft.pt", which is not' in inspect(path)["remarks"][0]
    torch.save(small_model("file_sd1")[0].vae.state_dict(), tmp_path / "soft.pt")
    overpaint("models", "add-folder", ".")
    assert inspect(path)["has_vae"]


def test_a_sidecars_betas_and_scale_are_used(probe, small_model, save):
    text = shared("invokeai/v1-inference.yaml").read_text()
    path = save()
    path.with_suffix(".yaml").write_text(text.replace("0.0120", "2e-2").replace("0.18215", "0.5"))
    theirs = type(small_model("file_sd1")[0]).from_pretrained(small_model("file_sd1")[1])
    theirs.scheduler = type(theirs.scheduler).from_config(theirs.scheduler.config, beta_end=0.02)
    theirs.vae.register_to_config(scaling_factor=0.5)
    picture = path.with_suffix(".png")
    Image.effect_noise((32, 32), 60).convert("RGB").save(picture)
    settings = {"prompt": "a fox", "steps": 4, "guidance": 3, "seed": 1, "sampler": "euler"}
    settings["strength"] = 0.5
    actual = probe.latents(settings | {"model": path}, picture)
    expected = oracle.paint(theirs, settings, picture)
    assert oracle.relative_error(actual, expected) < oracle.LATENT_TOLERANCE
