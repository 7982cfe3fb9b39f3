"""The script that runs the GPU bundle's stages."""

import os
import runpy
from pathlib import Path

from places import ROOT

run_stage = runpy.run_path(ROOT / "packaging" / "gpu_bundle" / "run.py")["run_stage"]


def test_a_stage_that_runs_out_of_time_keeps_its_output_and_leaves_no_file(monkeypatch):
    monkeypatch.setitem(run_stage.__globals__, "STAGE_SECONDS", 3)
    verdict, output = run_stage(["sh", "-c", "mktemp; sleep 600"], dict(os.environ))
    made = Path(output.strip())
    assert verdict == "ran out of time"
    assert made.is_absolute()
    assert not made.exists()
