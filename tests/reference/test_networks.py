import json
import shutil

import pytest
from oracle import NETWORK_TOLERANCE, network_cases, network_errors
from seeded import KINDS

every_device = pytest.mark.parametrize("device", ["cpu", "simulated", "cuda"], indirect=True)


@pytest.mark.sweep(
    keep=lambda device, kind, eager: (
        device != "simulated" or kind in ("sd1", "sd2_v", "sdxl", "lcm")
    )
)
@every_device
@pytest.mark.parametrize("eager", [True, False], ids=["eager", "compiled"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_network_equals_diffusers(device, small_model, kind, eager):
    pipeline, folder = small_model(kind)
    errors = network_errors(device, {"model": folder, "eager": eager}, network_cases(pipeline))
    assert max(errors.values()) < NETWORK_TOLERANCE, errors


@every_device
@pytest.mark.parametrize(("height", "width"), [(1, 2), (2, 17), (16, 16)])
def test_any_shape_runs(device, small_model, height, width):
    pipeline, folder = small_model("sd1")
    errors = network_errors(
        device, {"model": folder, "threads": 2}, network_cases(pipeline, height, width)
    )
    assert max(errors.values()) < NETWORK_TOLERANCE, errors


@pytest.mark.parametrize(
    ("component", "network", "fault"),
    [
        ("unet", "unet", {"attention_head_dim": 6}),
        ("text_encoder", "text", {"num_attention_heads": 2}),
        ("text_encoder", "text", {"hidden_act": "gelu"}),
        ("text_encoder", "text", {"layer_norm_eps": 1e-6}),
        ("unet", "unet", {"norm_eps": 1e-3}),
    ],
)
def test_a_planted_fault_is_caught(probe, small_model, tmp_path, component, network, fault):
    pipeline, folder = small_model("sd1")
    faulty = shutil.copytree(folder, tmp_path / "faulty")
    path = faulty / component / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fault))
    errors = network_errors(probe, {"model": faulty}, network_cases(pipeline))
    assert {name for name, error in errors.items() if error > NETWORK_TOLERANCE} == {network}
