"""Controls on the command line, with the built-in model and its edge ControlNet."""

import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, PngImagePlugin
from places import SKETCH, STARTER

CONTROL = STARTER.parent / "edges"
WEIGHTS = CONTROL / "diffusion_pytorch_model.safetensors"
QUICK = {"size": "64x64", "steps": 2, "seed": 1}
EDGES = "--control", "starter-edges", f"image={SKETCH}", "preprocess=canny"


@pytest.fixture
def pixels(tmp_path):
    return lambda name="out.png": np.array(Image.open(tmp_path / name).convert("RGB"))


def edge_match(lines, picture):
    """The F-score of the picture's edges against the lines, within two pixels."""

    def near(edges):
        return cv2.dilate(edges, np.ones((5, 5), "u1")) > 0

    edges = cv2.Canny(picture, 50, 100)
    precision, recall = near(lines)[edges > 0].mean(), near(edges)[lines > 0].mean()
    return 2 * precision * recall / (precision + recall)


def test_results_follow_a_drawing(generate, pixels, tmp_path):
    paper = Image.new("L", (256, 256), 255)
    pen = ImageDraw.Draw(paper)
    pen.line([(0, 150), (50, 60), (100, 130), (150, 95), (200, 140), (256, 110)], fill=0, width=2)
    pen.line([(0, 190), (120, 175), (256, 200)], fill=0, width=2)
    pen.ellipse((185, 30, 225, 70), outline=0, width=2)
    paper.save(tmp_path / "drawing.png")
    scores = []
    for flags in ([], ["--control", "starter-edges", "image=drawing.png"]):
        report = generate(*flags, prompt="mountains, at sunset", size="256x256", count=4, seed=1)
        files = list(tmp_path.glob("out*.png"))
        scores.append(np.mean([edge_match(255 - np.array(paper), pixels(f)) for f in files]))
        for path in files:
            path.unlink()
    print(f"Without the control {scores[0]:.2f}, and with it {scores[1]:.2f}")
    assert scores[1] > 2 * scores[0]
    assert "The drawing is inverted" in report["notices"][-1]
    assert sum(path.stat().st_size for path in CONTROL.iterdir()) < 5e6


def test_a_control_outside_its_range_changes_nothing(generate, pixels):
    generate(**QUICK)
    plain = pixels()
    report = generate(*EDGES, "start=0.6", "end=0.9", **QUICK)
    assert "holds none of the 2 steps" in report["notices"][-1]
    assert "controlnet" not in [graph["network"] for graph in report["graphs"]]
    assert np.abs(pixels().astype(int) - plain).mean() < 0.1


def test_saved_graphs_serve_any_strength_range_and_hint(overpaint, generate):
    overpaint("graph", "compile", "--size=64x64", "--control", "starter-edges", "--output", "g")
    for fields in ([], ["strength=0.3", "end=0.5", "low=10", f"mask={SKETCH}"]):
        graphs = generate(*EDGES, *fields, graphs="g", **QUICK)["graphs"]
        origins = {(graph["network"], graph["origin"]) for graph in graphs}
        assert origins == {
            ("unet", "loaded"),
            ("controlnet", "loaded"),
            ("vae_decoder", "compiled"),
        }


def test_a_preset_sweeps_a_strength(overpaint, generate, pixels, tmp_path):
    shutil.copy(SKETCH, tmp_path / "sketch.png")
    (tmp_path / "p.yaml").write_text("""
prompt: green hills
size: 64x64
steps: 2
seed: 1
output: swept
control:
  - {file: starter-edges, image: sketch.png, preprocess: canny}
sweep:
  control.strength: [0.5, 1.5]
""")
    overpaint("run", "p.yaml")
    files = sorted(path for path in (tmp_path / "swept").glob("*.png") if "grid" not in path.name)
    for path, strength in zip(files, (0.5, 1.5), strict=True):
        generate(*EDGES, f"strength={strength}", **QUICK)
        assert np.array_equal(pixels(), pixels(path))
    assert not np.array_equal(*map(pixels, files))


def test_a_moved_batch_stays_done(overpaint, tmp_path):
    shutil.copytree(CONTROL, tmp_path / "a/edges")
    shutil.copy(SKETCH, tmp_path / "a/sketch.png")
    preset = {"prompt": "hills", "output": "made", "sweep": {"control.strength": [1]}} | QUICK
    preset["control"] = [{"file": "edges", "image": "sketch.png"}]
    (tmp_path / "a/p.yaml").write_text(json.dumps(preset))
    overpaint("run", "a/p.yaml")
    (tmp_path / "a").rename(tmp_path / "b")
    assert "Loading" not in overpaint("run", "b/p.yaml").stderr


def test_a_mask_of_another_shape_covers_the_result(generate, pixels, tmp_path):
    wide = Image.new("L", (128, 64))
    wide.paste(255, (0, 0, 64, 64))
    results = []
    for mask in (wide, wide.crop((32, 0, 96, 64))):
        mask.save(tmp_path / "mask.png")
        generate("--region", "mask=mask.png", "prompt=snowy", **QUICK)
        results.append(pixels())
    assert np.array_equal(*results)


def test_vary_leaves_out_a1111s_controls(overpaint, tmp_path):
    chunks = PngImagePlugin.PngInfo()
    unit = 'ControlNet 0: "Module: openpose_full, Model: control_v11p_sd15_openpose [cab727d4]"'
    chunks.add_text("parameters", f"hills\nSteps: 2, Seed: 3, Size: 64x64, {unit}")
    Image.new("RGB", (64, 64)).save(tmp_path / "in.png", pnginfo=chunks)
    result = overpaint("vary", "in.png", "--model=starter", "--count=1", "--output=out.png")
    assert "ControlNet: control_v11p_sd15_openpose" in result.stderr


def test_enlarge_does_not_take_the_result_for_a_ready_hint(overpaint, generate):
    generate("--control", "starter-edges", image=SKETCH, **QUICK)
    assert "those are left out" in overpaint("enlarge", "out.png", "--output=large.png").stderr


def test_metadata_records_them(overpaint, generate, tmp_path):
    region = "--region", f"mask={SKETCH}", 'prompt=a "red", fox: 1'
    generate(*EDGES, "strength=0.75", "mode=prompt", *region, **QUICK)
    text = Image.open(tmp_path / "out.png").text["parameters"]
    assert 'ControlNet 0: "Module: canny, Model: starter-edges, Weight: 0.75' in text
    assert str(SKETCH) not in text
    settings = json.loads(overpaint("info", "--json", "out.png").stdout)["settings"]
    assert settings["control"] == [
        {"file": "starter-edges", "image": "image", "preprocess": "canny"}
        | {"strength": 0.75, "mode": "prompt"}
    ]
    assert settings["region"] == [{"mask": "mask", "prompt": 'a "red", fox: 1'}]


@pytest.mark.parametrize("folder", ["models/ControlNet", "models/controlnet"])
def test_a1111s_and_comfyuis_folders(overpaint, generate, tmp_path, folder):
    (tmp_path / "tool" / folder).mkdir(parents=True)
    (tmp_path / "tool/models/checkpoints").mkdir()
    shutil.copy(WEIGHTS, tmp_path / "tool" / folder / "my_canny.safetensors")
    overpaint("models", "add-folder", "tool")
    generate("--control", "my_canny", f"image={SKETCH}", "preprocess=canny", **QUICK)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--control", "starter-edges"], "give it an image"),
        ([*EDGES, "start=0.5", "end=0.5"], "must come before its end"),
        ([*EDGES, "strength=-1"], "strength"),
        (["--control", STARTER / "vae", f"image={SKETCH}"], "not a ControlNet"),
        (["--ip-adapter", WEIGHTS, f"image={SKETCH}"], "not an IP-Adapter"),
        (["--region", "prompt=a fox"], "mask"),
    ],
)
def test_refusals(generate, flags, cause):
    assert cause in generate(*flags, status=2, **QUICK)
