import acceptance
import pytest


@pytest.mark.sweep(keep=lambda kind, steps, side: (kind, side) == ("sd2_v", 64))
@pytest.mark.parametrize(("steps", "side"), [(10, 64), (100, 512)])
@pytest.mark.parametrize("kind", ["sd2_v", "starter"])
def test_the_acceptance_run(small_model, tmp_path, kind, steps, side):
    runs = acceptance.run(
        kind if kind == "starter" else small_model(kind)[1], tmp_path, steps, side
    )
    assert runs["compiled"]["pixels"].std() > 0.05
    assert abs(runs["eager"]["pixels"] - runs["compiled"]["pixels"]).mean() < 0.01
    assert (runs["loaded"]["pixels"] == runs["compiled"]["pixels"]).all()
    for name, run in runs.items():
        assert [graph["origin"] for graph in run["graphs"]] == [name] * 3
        for stage in ("load", "text", "encode", "denoise", "decode"):
            assert run["stages"][stage]["seconds"] > 0
            assert run["stages"][stage]["host_memory"]["peak"] > 0
