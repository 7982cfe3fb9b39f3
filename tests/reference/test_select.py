"""`overpaint select` against transformers' SAM."""

import io
import json

import huggingface_hub
import numpy as np
import pytest
import sam_models
import torch
import transformers
from PIL import Image
from places import SKETCH

PUBLISHED = "facebook/sam-vit-base"


class Oracle:
    """Encodes a picture once, and gives the best mask for each prompt."""

    def __init__(self, model, picture):
        side = model.config.vision_config.image_size
        sizes = {"size": {"longest_edge": side}, "pad_size": {"height": side, "width": side}}
        self.processor = transformers.SamProcessor(transformers.SamImageProcessorPil(**sizes))
        self.model, self.picture = model.requires_grad_(False), Image.open(picture).convert("RGB")
        pixels = self.processor(self.picture, return_tensors="pt")["pixel_values"]
        self.embedding = model.get_image_embeddings(pixels)

    def select(self, point=(), exclude=(), box=None):
        prompt = {"input_boxes": [[box]]} if box else {}
        if point:
            prompt["input_points"] = [[[*point, *exclude]]]
            prompt["input_labels"] = [[[1] * len(point) + [0] * len(exclude)]]
        inputs = self.processor(self.picture, **prompt, return_tensors="pt")
        outputs = self.model(image_embeddings=self.embedding, **{k: inputs[k] for k in prompt})
        [masks] = self.processor.post_process_masks(
            outputs.pred_masks, inputs["original_sizes"], inputs["reshaped_input_sizes"]
        )
        scores = outputs.iou_scores.flatten()
        return masks[0, scores.argmax()].numpy(), scores.max().item()


def overlap(file, expected):
    own = np.array(Image.open(file).convert("L")) > 0
    assert 0.002 < expected.mean() < 0.998
    return (own & expected).sum() / (own | expected).sum()


def settings_of(prompt):
    def text(numbers):
        return ",".join(map(str, numbers))

    return {k: text(v) if k == "box" else [text(each) for each in v] for k, v in prompt.items()}


def ask(engine, picture, **settings):
    engine.send("select", 1, {"settings": settings, "image": "a.png"}, [picture.read_bytes()])
    stages = []
    while (reply := engine.wait_for("progress", "done", "failed"))["type"] == "progress":
        stages.append(reply["body"]["stage"])
    assert reply["type"] == "done", reply["body"]
    return reply, stages


@pytest.fixture(scope="module")
def sam(tmp_path_factory):
    model, folder = sam_models.small(), tmp_path_factory.mktemp("sam")
    model.save_pretrained(folder)
    return model, folder


@pytest.mark.parametrize(
    ("prompt", "size", "flags"),
    [
        ({"point": [[30, 40]]}, (150, 100), []),
        ({"point": [[30, 40]]}, (150, 100), ["--eager"]),
        ({"point": [[3.5, 4], [50, 90]], "exclude": [[20, 20]]}, (61, 97), []),
        ({"box": [10, 20, 200, 180]}, (333, 250), []),
        ({"point": [[9 * x, 70 - x] for x in range(13)], "box": [0, 0, 128, 90]}, (128, 128), []),
    ],
)
def test_a_mask_equals_transformers(sam, overpaint, picture_file, tmp_path, prompt, size, flags):
    picture = picture_file("a.png", *size)
    expected, score = Oracle(sam[0], picture).select(**prompt)
    for name, given in settings_of(prompt).items():
        flags = flags + [f"--{name}={each}" for each in ([given] if name == "box" else given)]
    flags += ["--model", sam[1], "--dtype=fp32", "--output=mask.png", "--json"]
    report = json.loads(overpaint("select", picture, *flags).stdout)
    assert overlap(tmp_path / "mask.png", expected) > 0.995
    assert report["score"] == pytest.approx(score, abs=1e-3)


def test_a_preset_selects_too(sam, overpaint, picture_file, tmp_path):
    expected, _ = Oracle(sam[0], picture_file("a.png", 90, 70)).select(point=[[30, 40]])
    preset = {"job": "select", "model": str(sam[1]), "image": "a.png", "point": ["30, 40"]}
    (tmp_path / "p.yaml").write_text(json.dumps(preset | {"output": "m.png", "dtype": "fp32"}))
    overpaint("run", "p.yaml")
    assert overlap(tmp_path / "m.png", expected) > 0.995


def test_a_picture_is_encoded_once_and_its_graphs_are_saved(sam, engine, picture_file, tmp_path):
    first, second = picture_file("a.png", 90, 70), picture_file("b.png", 90, 70)
    settings = {"model": sam[1], "dtype": "fp32"}
    assert ask(engine, first, **settings)[0]["attachments"] == []
    engine.picture()
    ask(engine, first, **settings, point=["30,40"])
    assert engine.states()["sam_decoder"] == "host"
    assert engine.states()["sam_encoder"] != "host"
    reply, _ = ask(engine, second, **settings, point=["30,40"])
    expected, _ = Oracle(sam[0], second).select(point=[[30, 40]])
    assert overlap(io.BytesIO(reply["attachments"][0]), expected) > 0.995

    engine.do("save_graphs", folder=tmp_path / "graphs")
    [graph] = (tmp_path / "graphs").glob("sam_encoder*")
    assert graph.read_text().startswith("overpaint-graph 6 ")


def test_saved_graphs_give_the_same_mask(sam, engine, overpaint, picture_file, tmp_path):
    picture = picture_file("a.png", 90, 70)
    reply, _ = ask(engine, picture, model=sam[1], point=["30,40"])
    engine.do("save_graphs", folder=tmp_path / "graphs")
    flags = ["--model", sam[1], "--point=30,40", "--graphs=graphs", "--output=m.png", "--json"]
    report = json.loads(overpaint("select", picture, *flags).stdout)
    assert [graph["origin"] for graph in report["graphs"]] == ["loaded", "loaded"]
    assert (tmp_path / "m.png").read_bytes() == reply["attachments"][0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "needs a point on the object"),
        (["--point=30;40"], "point must be X,Y in pixels"),
        (["--point=1,2,3"], "point must be X,Y in pixels"),
        (["--point=30,4000"], "30,4000 is outside the picture, which is 256x256"),
        (["--box=50,50,20,90"], "is empty"),
        (["--point=1,1", "--model=starter-edges"], "starter-edges"),
    ],
)
def test_a_bad_prompt_is_refused(sam, overpaint, tmp_path, flags, cause):
    result = overpaint("select", SKETCH, "--model", sam[1], *flags, "--output=m.png", status=2)
    assert cause in result.stderr
    assert not (tmp_path / "m.png").exists()


def test_the_published_weights_in_the_default_precision(engine):
    try:
        for name in ("config.json", "model.safetensors"):
            folder = huggingface_hub.hf_hub_download(PUBLISHED, name).removesuffix(name)
    except Exception as error:
        pytest.skip(f"{PUBLISHED} cannot be had: {type(error).__name__}")
    oracle = Oracle(transformers.SamModel.from_pretrained(folder, dtype=torch.float32), SKETCH)
    for prompt in (
        {"point": [[218, 37]]},
        {"point": [[128, 130]], "exclude": [[128, 220]]},
        {"box": [0, 165, 256, 256]},
    ):
        reply, _ = ask(engine, SKETCH, model=folder, **settings_of(prompt))
        assert overlap(io.BytesIO(reply["attachments"][0]), oracle.select(**prompt)[0]) >= 0.97
