"""`--fast`, on the built-in model's trained weights."""

import json

import numpy as np
import pytest
from PIL import Image
from places import SKETCH

USUAL = {"size": "128x128", "steps": 20, "seed": 1}


@pytest.fixture
def paint(generate, tmp_path):
    def run(*flags, **settings):
        report = generate(*flags, **USUAL | settings)
        return report, np.array(Image.open(tmp_path / "out.png"), float)

    return run


@pytest.mark.parametrize("sampler", ["dpmpp_2m", "euler_a"])
def test_it_gives_nearly_the_same_picture_and_is_recorded(paint, overpaint, sampler):
    _, exact = paint(sampler=sampler)
    _, other = paint(sampler=sampler, seed=2)
    _, fast = paint("--fast", sampler=sampler)
    assert 0 < abs(fast - exact).mean() < abs(other - exact).mean() / 3
    assert json.loads(overpaint("info", "--json", "out.png").stdout)["settings"]["fast"] is True


@pytest.mark.parametrize("settings", [{"steps": 7}, {"size": "256x192", "tile": 192, "steps": 8}])
def test_where_nothing_is_reused_the_picture_is_exact(paint, settings):
    report, fast = paint("--fast", **settings)
    assert (fast == paint(**settings)[1]).all()
    assert any("fast has no effect" in notice for notice in report["notices"])
    assert "fast" not in report["settings"][0]


def test_controls_and_edits_go_on_acting(paint):
    control = "--control", "starter-edges", f"image={SKETCH}", "preprocess=canny"
    edited = {"prompt": "[green hills:mountains at night:0.25]"}
    _, plain = paint()
    for flags, settings in ((control, {}), ((), edited)):
        _, exact = paint(*flags, **settings)
        _, fast = paint("--fast", *flags, **settings)
        assert abs(fast - exact).mean() < abs(plain - exact).mean() / 2


def test_its_graphs_are_saved_and_loaded(paint, overpaint):
    overpaint("graph", "compile", "--fast", "--size", "128x128", "--output", "graphs")
    report, loaded = paint("--fast", graphs="graphs")
    origins = [graph["origin"] for graph in report["graphs"] if graph["network"] == "unet"]
    assert origins == ["loaded", "loaded"]
    assert (loaded == paint("--fast")[1]).all()
