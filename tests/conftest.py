import json
import os
import subprocess

import pytest
from places import OVERPAINT


@pytest.fixture
def environment(tmp_path):
    """No token, no hub and an empty cache, whatever the developer has."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGG"))}
    return kept | {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1"}


@pytest.fixture
def overpaint(environment, tmp_path):
    """Runs the command line in a folder of its own, and checks its exit status."""

    def run(*arguments, status=0, **variables):
        result = subprocess.run(
            [OVERPAINT, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            cwd=tmp_path,
            env=environment | variables,
            timeout=300,
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def generate(overpaint):
    """Gives the JSON report or, where `status` is not 0, the sentence that names the cause."""

    def run(*flags, status=0, variables=None, **settings):
        for name, value in ({"prompt": "green hills", "output": "out.png"} | settings).items():
            flags += (f"--{name.replace('_', '-')}", value)
        result = overpaint("generate", "--json", *flags, status=status, **(variables or {}))
        if status == 0:
            return json.loads(result.stdout)
        assert result.stdout == ""
        return result.stderr.splitlines()[-1]

    return run
