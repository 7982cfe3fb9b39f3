import acceptance
import pytest


@pytest.mark.parametrize("kind", ["sd2_v", "starter"])
def test_the_acceptance_run(small_model, tmp_path, kind):
    runs = acceptance.run(kind if kind == "starter" else small_model(kind)[1], tmp_path)
    assert runs["compiled"]["pixels"].std() > 0.05
    assert abs(runs["eager"]["pixels"] - runs["compiled"]["pixels"]).mean() < 0.01
    assert (runs["loaded"]["pixels"] == runs["compiled"]["pixels"]).all()
    for name, run in runs.items():
        assert [graph["origin"] for graph in run["graphs"]] == [name] * 3
        for stage in ("load", "text", "encode", "denoise", "decode"):
            assert run["stages"][stage]["seconds"] > 0
            assert run["stages"][stage]["host_memory"]["peak"] > 0
