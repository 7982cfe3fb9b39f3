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


def shared(name):
    """Third-party test data, which lies beside the checkout or not at all."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is missing")
    return path
