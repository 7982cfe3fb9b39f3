"""Embedding, graphs, tuning, memory, presets and the catalogue, for the flow families."""

import json

import numpy as np
import oracle
import pytest
import torch
from flow_models import FAMILIES
from PIL import Image
from places import SIMULATED

QUICK = {"size": "64x64", "steps": 2, "seed": 1}
every_family = pytest.mark.parametrize("family", FAMILIES)


def pixels(path):
    return np.array(Image.open(path))


@every_family
@torch.no_grad()
def test_embedding_stores_the_states_that_the_family_uses(flow_model, overpaint, tmp_path, family):
    pipeline, folder = flow_model(family)
    captions = ["a red fox", "snow, " * 40]
    (tmp_path / "captions.txt").write_text("\n".join(captions))
    overpaint(
        "embed", "captions.txt", "--prompts", "--model", folder, "--dtype=fp32", "--output=out"
    )
    for caption, path in zip(captions, sorted(tmp_path.glob("out/*.npy")), strict=True):
        saved = np.load(path, allow_pickle=True).item()
        encoded = pipeline.encode_prompt(caption.strip())
        expected = encoded[0][0][encoded[1][0]].flatten(1) if family == "krea" else encoded[0][0]
        actual = torch.tensor(saved["prompt_embeds"][saved["prompt_embeds_mask"] > 0])
        assert oracle.relative_error(actual, expected) < oracle.NETWORK_TOLERANCE


@every_family
def test_saved_graphs_serve_prompts_of_any_length(
    flow_model, overpaint, generate, tmp_path, family
):
    model = flow_model(family)[1]
    overpaint("graph", "compile", "--model", model, "--size=64x64", "--vae", "--output=graphs")
    assert len(list((tmp_path / "graphs").glob("transformer-*"))) <= 10
    for words in (1, 100):
        report = generate(model=model, prompt="fox " * words, graphs="graphs", **QUICK)
        assert {graph["origin"] for graph in report["graphs"]} <= {"loaded", "reused"}
        assert {graph["network"] for graph in report["graphs"]} == {
            "text_encoder",
            "transformer",
            "vae_decoder",
        }
    generate(model=model, prompt="fox " * words, output="compiled.png", **QUICK)
    assert np.array_equal(pixels(tmp_path / "out.png"), pixels(tmp_path / "compiled.png"))


def test_the_tuner_takes_a_transformer(flow_model, overpaint, generate):
    model = flow_model("qwen")[1]
    tuned = overpaint("tune", "--model", model, "--size=64x64", "--seconds=0.2", "--json")
    assert {dispatch["network"] for dispatch in json.loads(tuned.stdout)["dispatches"]} == {
        "transformer"
    }
    assert generate(model=model, **QUICK)["notices"] == []


def test_the_text_encoder_makes_room_for_the_transformer(flow_model, engine):
    settings = {"model": flow_model("z_image")[1], "dtype": "fp32"}
    unlimited = engine.picture(**settings)
    sizes = {part["name"]: part["bytes"] for part in engine.status()["components"]}
    assert engine.states()["text_encoder"] == "host"
    limit = sizes["transformer"] + sizes["text_encoder"] - 100_000
    engine.do("memory", settings, action="unload", component="")
    limited = settings | {"memory-limit": f"{limit / 1e6}MB"}
    engine.picture(**limited, prompt="another")
    assert engine.states()["text_encoder"] == "offline"
    assert engine.picture(**limited) == unlimited


@every_family
def test_previews_and_tiled_vaes(
    flow_model, shared_engine, generate, picture_file, tmp_path, family
):
    model = flow_model(family)[1]
    shared_engine.send("generate", 1, {"settings": {"model": model, "prompt": "fox"} | QUICK})
    assert shared_engine.wait_for("preview", "done", "failed")["type"] == "preview"
    assert shared_engine.outcome()["type"] == "done"
    settings = {"model": model, "image": picture_file("in.png", 448, 64), "steps": 2, "seed": 1}
    generate(**settings, output="whole.png")
    generate(**settings, vae_tile=384)
    whole, tiled = (pixels(tmp_path / name).astype(float) for name in ("whole.png", "out.png"))
    assert 0 < np.abs(whole - tiled).mean() < whole.std() / 2


def test_a_preset_sets_and_sweeps_references(
    flow_model, overpaint, generate, picture_file, tmp_path
):
    cat, dog = picture_file("cat.png", 64, 64), picture_file("dog.png", 96, 64)
    model = flow_model("klein")[1]
    (tmp_path / "own").mkdir()

    def run(text):
        (tmp_path / "own/p.yaml").write_text(
            f"model: {model}\nprompt: green hills\nsteps: 1\nseed: 1\n{text}"
        )
        return json.loads(overpaint("run", "own/p.yaml", "--json").stdout)["outputs"]

    outputs = run("output: both\nreference: [../cat.png, ../dog.png]")
    outputs += run("output: each\nsweep:\n  reference: [../cat.png, ../dog.png]")
    for output, references in zip(outputs, ([cat, dog], [cat], [dog]), strict=True):
        generate("--reference", *references, model=model, steps=1, seed=1)
        assert np.array_equal(pixels(output), pixels(tmp_path / "out.png"))


def test_a_picture_records_how_it_was_made(flow_model, overpaint, generate, picture_file):
    settings = {
        "reference": picture_file("cat.png", 64, 64),
        "variant": "distilled",
        "reference_size": 512,
    }
    generate(model=flow_model("klein")[1], steps=2, **settings)
    recorded = json.loads(overpaint("info", "out.png", "--json").stdout)["settings"]
    assert (recorded["variant"], recorded["reference-size"], recorded["sampler"]) == (
        "distilled",
        512,
        "euler",
    )
    assert (
        "references that it does not hold"
        in overpaint(
            "vary", "out.png", "--output=v.png", "--model", flow_model("klein")[1], status=2
        ).stderr
    )


def test_the_catalogue_has_licences_and_what_fits(shared_engine):
    models = {model["title"]: model for model in shared_engine.do("catalogue")["body"]["models"]}
    restricted = {title for title, model in models.items() if "restriction" in model}
    # Which quantised releases are listed depends on this machine's memory.
    restricted = {title for title in restricted if not models[title]["name"].endswith(".gguf")}
    assert restricted == {
        "FLUX.2 klein 9B",
        "FLUX.2 klein base 9B",
        "Qwen-Image 2.1",
        "Krea 2 Turbo",
        "Krea 2 Raw",
    }
    assert all(
        models[title]["fit"] and "can_run" in models[title]
        for title in ("FLUX.2 klein 4B", "Z-Image Turbo")
    )


def test_the_catalogue_offers_the_releases_that_fit_a_card_of_8_gb(overpaint):
    listed = json.loads(overpaint("models", "list", "--json", program=SIMULATED).stdout)["models"]
    assert {each["title"]: each["fit"] for each in listed if each["name"].endswith(".gguf")} == {
        "FLUX.2 klein 4B Q8_0": "fits on the GPU",
        "FLUX.2 klein 9B Q4_K_M": "fits on the GPU",
        "Z-Image Turbo Q4_K": "fits on the GPU",
        "Krea 2 Turbo Q4_K_M": "streams part of its weights to the GPU",
    }


def test_a_licence_is_shown_before_the_download(overpaint):
    lines = overpaint("models", "pull", "Qwen/Qwen-Image-2.1", status=2).stderr.splitlines()
    assert "may not be used commercially" in lines[0]
