import hashlib
import json
import shutil

import pytest
from places import SKETCH, STARTER


@pytest.fixture
def graphs(overpaint, tmp_path):
    overpaint(
        "graph",
        "compile",
        "--size",
        "64x64",
        "96x64",
        "--vae",
        "--dtype",
        "fp32",
        "--output",
        "graphs",
    )
    return tmp_path / "graphs"


@pytest.fixture
def paint(generate, tmp_path):
    def run(*flags, **settings):
        report = generate(
            *flags, **{"size": "64x64", "steps": 2, "seed": 1, "dtype": "fp32"} | settings
        )
        if "status" in settings:
            return report
        origins = [graph["origin"] for graph in report["graphs"]]
        return report | {"origins": origins, "png": (tmp_path / report["outputs"][0]).read_bytes()}

    return run


def unet_file(graphs):
    [path] = graphs.glob("unet-64x64-*")
    return path


def rewrite(path, edit):
    """Changes a graph, and gives it the checksum that it then needs."""
    saved = json.loads(path.read_bytes().split(b"\n", 1)[1])
    edit(saved)
    body = json.dumps(saved).encode()
    path.write_bytes(
        b"overpaint-graph 1 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body)
    )


def test_graphs_are_listed_and_inspected(overpaint, graphs):
    assert len(overpaint("graph", "list", graphs).stdout.splitlines()) == 6
    assert "kernels" in overpaint("graph", "inspect", unet_file(graphs)).stdout
    listed = json.loads(overpaint("graph", "inspect", graphs, "--json").stdout)["graphs"]
    assert [(g["network"], g["width"], g["batch"], g["tokens"]) for g in listed[:2]] == [
        ("unet", 64, 2, 77),
        ("unet", 96, 2, 77),
    ]


def test_each_graph_is_compiled_loaded_or_reused(paint, graphs):
    compiled, loaded = paint(image=SKETCH), paint(image=SKETCH, graphs=graphs)
    assert (compiled["origins"], loaded["origins"]) == (["compiled"] * 3, ["loaded"] * 3)
    assert compiled["png"] == loaded["png"]
    assert paint(graphs=graphs, count=3, batch=2)["origins"] == [
        "compiled",
        "loaded",
        "reused",
        "loaded",
        "reused",
    ]
    assert paint("--eager-vae", graphs=graphs)["origins"] == ["loaded", "eager"]
    assert paint("--eager-unet")["origins"] == ["eager", "compiled"]


def test_long_prompts_and_batches_have_graphs_too(overpaint, paint):
    overpaint(
        "graph",
        "compile",
        "--size",
        "64x64",
        "--tokens",
        154,
        "--batch",
        2,
        "--dtype",
        "fp32",
        "--output",
        "g",
    )
    assert paint(graphs="g", batch=2, prompt="a BREAK b")["origins"][:2] == ["loaded"] * 2
    assert (
        paint(graphs="g", batch=2, prompt="a BREAK b", negative="c BREAK d")["origins"][0]
        == "loaded"
    )


def test_what_runs_is_the_files_graph(paint, graphs):
    def change_a_norm(saved):
        next(node for node in saved["graph"]["nodes"] if node["op"] == "group_norm")["epsilon"] = (
            0.9
        )

    before = paint(graphs=graphs)["png"]
    rewrite(unet_file(graphs), change_a_norm)
    assert paint(graphs=graphs)["png"] != before


def test_a_graph_serves_another_checkpoint(paint, graphs, tmp_path):
    weights = (
        shutil.copytree(STARTER, tmp_path / "other") / "unet/diffusion_pytorch_model.safetensors"
    )
    weights.write_bytes(weights.read_bytes()[:-20_000] + bytes(20_000))
    other = paint(model="other", graphs=graphs)
    assert other["origins"] == ["loaded"] * 2
    assert other["png"] == paint(model="other")["png"]


def test_another_architecture_is_refused_by_name(overpaint, paint, graphs, tmp_path):
    config = shutil.copytree(STARTER, tmp_path / "other") / "unet/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"attention_head_dim": 2}))
    cause = paint(model="other", graphs=graphs, status=2)
    assert unet_file(graphs).name in cause
    assert "another architecture" in cause
    overpaint(
        "graph",
        "compile",
        "--model",
        "other",
        "--size",
        "64x64",
        "--dtype",
        "fp32",
        "--output",
        graphs,
    )
    assert paint(model="other", graphs=graphs)["origins"] == ["loaded"] * 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.replace(b"graph 1 ", b"graph 99 ", 1), "format 99"),
        (lambda data: data[:-1], "checksum"),
        (lambda data: data.replace(b"conv_in", b"conv_on", 1), "checksum"),
        (lambda data: b"", "not one of Overpaint's graphs"),
        (lambda data: bytes(16_000_001), "over the limit of 16 MB"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(overpaint, paint, graphs, damage, cause):
    path = unet_file(graphs)
    path.write_bytes(damage(path.read_bytes()))
    refusal = paint(graphs=graphs, status=2)
    assert path.name in refusal
    assert cause in refusal
    assert len(overpaint("graph", "list", graphs, status=2).stdout.splitlines()) == 5


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda saved: saved["graph"]["nodes"][-1].update(shape=[2, 8, 800, 4]),
            "do not give the shape",
        ),
        (lambda saved: saved["graph"]["nodes"][-1].update(inputs=[9999]), "inputs"),
        (lambda saved: saved["graph"].update(outputs={"prediction": 3}), "inputs and outputs"),
    ],
)
def test_an_unsound_graph_never_runs(paint, graphs, edit, cause):
    rewrite(unet_file(graphs), edit)
    assert cause in paint(graphs=graphs, status=2)


@pytest.mark.parametrize(
    "change",
    [{"hardware": "cuda"}, {"libraries": "LibTorch 9"}, {"dtype": "fp16"}, {"kernels": "winograd"}],
    ids=str,
)
def test_stale_kernel_choices_are_dropped(paint, graphs, change):
    rewrite(unet_file(graphs), lambda saved: saved.update(change))
    report = paint(graphs=graphs)
    assert report["origins"] == ["loaded"] * 2
    assert "choices are dropped" in report["notices"][-1]


def test_the_least_recently_used_graph_leaves(engine):
    for side in (32, 40, 32, 48):
        engine.picture(size=f"{side}x32", **{"graph-cache": 2})
    assert [g["width"] for g in engine.status()["graphs"] if g["network"] == "unet"] == [48, 32]
