"""Components come and go, and memory really returns."""

import resource
import shutil
from pathlib import Path

import pytest
from places import SIMULATED, STARTER
from safetensors.torch import load_file, save_file

UNET = "unet/diffusion_pytorch_model.safetensors"


@pytest.mark.sweep(keep=lambda switches: switches == 6)
@pytest.mark.parametrize("switches", [6, 30])
def test_model_switches_leave_no_growth(engine, small_model, switches):
    models = [small_model("file_sdxl")[1], "starter", small_model("file_sd1")[1]]
    sizes = []
    for turn in range(6 + switches):
        engine.picture(model=models[turn % 3], steps=1, dtype="fp32")
        sizes.append(engine.status()["host_memory"])
    # One leaked model would be 50 MB.
    assert sizes[-1] - sizes[5] < 5e6, sizes


def test_unloading_returns_memory_to_the_system(engine, small_model):
    settings = {"model": small_model("file_sdxl")[1], "dtype": "fp32"}
    engine.do("memory", settings, action="load")
    loaded = engine.status()
    engine.do("memory", settings, action="unload")
    weights = sum(part["bytes"] for part in loaded["components"])
    assert loaded["host_memory"] - engine.status()["host_memory"] > 0.9 * weights > 50e6


def test_only_what_changed_is_loaded_again(engine):
    engine.picture()
    assert engine.states() == dict.fromkeys(["text_encoder", "unet", "vae_decoder"], "host") | {
        "vae_encoder": "offline"
    }
    engine.do("describe", {"vae-dtype": "fp32", "eager-vae": True})
    assert [name for name, state in engine.states().items() if state == "host"] == [
        "text_encoder",
        "unet",
    ]


def test_a_file_that_is_replaced_is_read_again(engine, tmp_path):
    model = shutil.copytree(STARTER, tmp_path / "model")
    before = engine.picture(model=model)
    save_file({name: x * 0.9 for name, x in load_file(STARTER / UNET).items()}, model / UNET)
    assert engine.picture(model=model) != before


@pytest.mark.parametrize("setting", ["model", "vae", "lora", "embedding", "refiner", "overlay"])
def test_a_bad_file_never_costs_the_loaded_model(engine, tmp_path, setting):
    before = engine.picture()
    components = engine.status()["components"]
    bad = tmp_path / "cut.safetensors"
    bad.write_bytes((STARTER / UNET).read_bytes()[:-1])
    failure = engine.do(
        "generate", {setting: f"unet={bad}" if setting == "overlay" else bad}, "failed"
    )
    assert "cut.safetensors" in failure["body"]["error"]
    assert engine.status()["components"] == components
    assert engine.picture() == before


def test_a_limit_is_kept_or_refused(generate):
    settings = {"size": "64x64", "steps": 2, "dtype": "fp32"}
    unet = next(part for part in generate(**settings)["components"] if part["name"] == "unet")
    limit = unet["bytes"] + 1_500_000
    parts = generate(**settings, memory_limit=f"{limit / 1e6}MB")["components"]
    assert sum(part["bytes"] for part in parts) <= limit
    assert parts[0]["reason"] == "Made room for the UNet"
    assert "over the memory limit of 8 MB" in generate(**settings, memory_limit="8 MB", status=2)


def test_running_out_in_the_decoder_keeps_the_latents(engine):
    small = engine.picture(dtype="fp32")
    mapped = int(Path(f"/proc/{engine.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(engine.pid, resource.RLIMIT_AS, (mapped + 350_000_000, resource.RLIM_INFINITY))
    settings = {
        "prompt": "green hills",
        "size": "1536x1536",
        "steps": 1,
        "guidance": 1,
        "dtype": "fp32",
    }
    engine.send("generate", 2, {"settings": settings})
    assert "Memory ran out" in engine.wait_for("notice", "done", "failed")["body"]["text"]
    assert engine.outcome()["type"] == "done"
    assert engine.picture(dtype="fp32") == small


def scaled(tmp_path, source, file, factors):
    model = shutil.copytree(source, tmp_path / "model")
    tensors = {name: x.float() for name, x in load_file(source / file).items()}
    save_file(
        {
            name: x * next((v for k, v in factors.items() if k in name), 1)
            for name, x in tensors.items()
        },
        model / file,
    )
    return model


@pytest.mark.parametrize(
    ("device", "wider"), [("cuda:0", "bf16"), ("cuda:2", "fp32")], ids=["ampere", "turing"]
)
@pytest.mark.parametrize(
    ("name", "title", "file", "layer"),
    [
        ("text_encoder", "text encoder", "text_encoder/model.safetensors", "layers.0.mlp.fc2"),
        ("unet", "UNet", UNET, "conv_in"),
        ("vae_decoder", "VAE decoder", UNET.replace("unet", "vae"), "decoder.conv_in"),
    ],
)
def test_a_stage_that_overflows_runs_again_wider(
    generate, tmp_path, device, wider, name, title, file, layer
):
    model = scaled(tmp_path, STARTER, file, {layer: 1e7})
    report = generate(
        program=SIMULATED, model=model, size="32x32", steps=1, device=device, vae_dtype="fp16"
    )
    assert (
        report["notices"][-1]
        == f"The {title} gave values that are not finite in fp16, so it runs again in {wider}."
    )
    widened = {part["name"] for part in report["components"] if part["dtype"] != "fp16"}
    assert widened - {"vae_encoder"} == {name}


def test_the_vae_never_runs_in_fp16_unasked(generate, tmp_path):
    model = scaled(tmp_path, STARTER, UNET.replace("unet", "vae"), {"decoder.conv_in": 1e6})
    report = generate(program=SIMULATED, model=model, size="32x32", steps=1)
    assert [part["dtype"] for part in report["components"]] == ["fp16", "fp16", "bf16", "bf16"]
    assert report["stages"]["decode"]["gpu_memory"]["after"] > 0


def test_attention_scores_beyond_fp16_stay_finite(generate, small_model, tmp_path):
    model = scaled(tmp_path, small_model("sd2")[1], UNET, {"attn1.to_q": 1000, "attn1.to_k": 1000})
    assert (
        generate(program=SIMULATED, model=model, size="32x32", steps=1)["settings"][0]["dtype"]
        == "fp16"
    )


def test_nine_sizes_share_their_weights_and_arena(engine, small_model):
    def held():
        status = engine.status()
        return status["arena"] + sum(part["bytes"] for part in status["components"])

    model = small_model("file_sdxl")[1]
    engine.picture(model=model, size="256x256", steps=1)
    largest = held()
    for side in range(120, 256, 16):
        engine.picture(model=model, size=f"{side}x128", steps=1)
    assert [graph["network"] for graph in engine.status()["graphs"]].count("unet") == 9
    assert held() < 1.05 * largest
