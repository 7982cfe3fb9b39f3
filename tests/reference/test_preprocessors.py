"""The preprocessors against OpenCV and transformers."""

import cv2
import huggingface_hub
import numpy as np
import pytest
import seeded
import torch
import transformers
from PIL import Image, ImageDraw
from places import SKETCH, shared

DINO = "facebook/dinov2-small"


@pytest.fixture
def preprocess(overpaint, tmp_path):
    def run(picture, kind, *flags):
        Image.fromarray(picture).save(tmp_path / "in.png")
        overpaint("preprocess", "in.png", "--kind", kind, "--output", "hint.png", *flags)
        return np.array(Image.open(tmp_path / "hint.png").convert("L"), int)

    return run


@pytest.fixture(params=["sketch", "noise", "photograph"])
def picture(request):
    if request.param == "noise":
        return np.random.default_rng(0).integers(256, size=(37, 53, 3), dtype="u1")
    path = SKETCH if request.param == "sketch" else shared("exif-orientation/Landscape_1.jpg")
    return np.array(Image.open(path).convert("RGB").resize((300, 200)))


def test_canny_equals_opencv(preprocess, picture):
    assert np.array_equal(preprocess(picture, "canny"), cv2.Canny(picture, 100, 200))
    own = preprocess(picture, "canny", "--low", 20, "--high", 70)
    assert own.any()
    assert np.array_equal(own, cv2.Canny(picture, 20, 70))


def test_line_art_and_scribbles(preprocess, picture):
    def blurred(sigma):
        return cv2.GaussianBlur(picture.astype("f4"), (0, 0), sigma)

    darkness = (blurred(6) - picture).min(2).clip(0, 255)
    lines = darkness / max(16, np.median(darkness[darkness > 8])) * 127
    assert np.abs(preprocess(picture, "lineart") - lines.clip(0, 255).astype(int)).max() <= 1
    contrast = 2 * (blurred(5) - blurred(0.5)).min(2)
    is_clear = np.abs(contrast - 32) > 0.01
    assert np.array_equal(
        preprocess(picture, "scribble")[is_clear], 255 * (contrast > 32)[is_clear]
    )


def test_only_a_drawing_on_white_is_inverted(preprocess):
    paper = Image.new("RGB", (40, 30), "white")
    ImageDraw.Draw(paper).ellipse((5, 5, 30, 25), outline="black")
    lines = 255 - np.array(paper)
    for given in (np.array(paper), lines):
        assert np.array_equal(preprocess(given, "drawing"), lines[..., 0])


def depth_anything(backbone):
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=backbone.hidden_size,
        neck_hidden_sizes=[6, 8, 10, 12],
        fusion_hidden_size=8,
        head_hidden_size=16,
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    seeded.randomise(model, torch.Generator().manual_seed(1))
    # With a negative bias, the last ReLU would flatten most of the map.
    model.head.conv3.bias.fill_(30)
    return model


@pytest.fixture
def assert_same_depth(preprocess, tmp_path):
    def run(model):
        model.save_pretrained(tmp_path / "depth")
        picture = Image.open(SKETCH).convert("RGB").resize((210, 280))
        processor = transformers.DPTImageProcessorPil(
            size={"height": 518, "width": 518},
            keep_aspect_ratio=True,
            ensure_multiple_of=14,
            resample=3,
            image_mean=[0.485, 0.456, 0.406],
            image_std=[0.229, 0.224, 0.225],
        )
        outputs = model(**processor(picture, return_tensors="pt"))
        [found] = processor.post_process_depth_estimation(outputs, [(280, 210)])
        depth = found["predicted_depth"].numpy()
        expected = (255 * (depth - depth.min()) / np.ptp(depth)).round()
        own = preprocess(np.array(picture), "depth", "--model", "depth", "--dtype=fp32")
        assert expected.std() > 10
        assert np.abs(own - expected).mean() < 0.1

    return run


def test_depth_equals_transformers(assert_same_depth):
    sizes = {"hidden_size": 24, "num_attention_heads": 3, "num_hidden_layers": 4, "image_size": 70}
    taps = {"out_indices": [1, 2, 3, 4], "reshape_hidden_states": False, "patch_size": 14}
    assert_same_depth(depth_anything(transformers.Dinov2Config(**sizes, **taps)))


def test_depth_on_the_published_backbone(assert_same_depth):
    try:
        for name in ("config.json", "model.safetensors"):
            folder = huggingface_hub.hf_hub_download(DINO, name).removesuffix(name)
    except Exception as error:
        pytest.skip(f"{DINO} cannot be had: {type(error).__name__}")
    taps = {"out_indices": [3, 6, 9, 12], "reshape_hidden_states": False}
    backbone = transformers.Dinov2Backbone.from_pretrained(folder, **taps)
    model = depth_anything(backbone.config)
    model.backbone.load_state_dict(backbone.state_dict())
    assert_same_depth(model)
