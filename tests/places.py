"""Where the tests find the programs and their data."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("OVERPAINT_BUILD", ROOT / "build"))
OVERPAINT = BUILD / "bin" / "overpaint"
SIMULATED = BUILD / "bin" / "overpaint-simulated"
STARTER = ROOT / "resources" / "starter" / "model"
SKETCH = ROOT / "resources" / "starter" / "sketch.png"
RELEASED = ROOT / "tests" / "released" / "8c7bf85"


def shared(name):
    """The path of third-party test data in ../shared. The test is skipped if it is missing."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is missing")
    return path


def isolated_environment(home):
    """No token, no hub, no model folders and an empty cache, whatever the developer has."""
    variables = {
        key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGG"))
    }
    folders = {
        "HF_HOME": "hf",
        "XDG_CONFIG_HOME": "config",
        "XDG_CACHE_HOME": "cache",
        "XDG_DATA_HOME": "data",
    }
    variables |= {key: str(home / name) for key, name in folders.items()}
    return variables | {"HF_HUB_OFFLINE": "1"}
