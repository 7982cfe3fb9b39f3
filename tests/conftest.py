import json
import os
import shutil
import subprocess

import pytest
from engine import Engine
from namespaces import in_namespaces
from places import OVERPAINT, ROOT


@pytest.fixture
def environment(tmp_path):
    """No token, no hub, no model folders and an empty cache, whatever the developer has."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "HUGG"))}
    homes = {
        "HF_HOME": "hf",
        "XDG_CONFIG_HOME": "config",
        "XDG_CACHE_HOME": "cache",
        "XDG_DATA_HOME": "data",
    }
    return (
        kept | {key: str(tmp_path / name) for key, name in homes.items()} | {"HF_HUB_OFFLINE": "1"}
    )


@pytest.fixture
def engine(environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Engine([OVERPAINT, "engine"], env=environment, **pipes) as running:
        assert running.wait_for("hello")["body"]["protocol"] == 1
        yield running


@pytest.fixture
def overpaint(environment, tmp_path):
    """Runs the command line in a folder of its own, and checks its exit status."""

    def run(*arguments, status=0, program=OVERPAINT, **variables):
        result = subprocess.run(
            [program, *map(str, arguments)],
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
def inspect(overpaint):
    """Gives what `models inspect` finds or, where `status` is not 0, why it refuses."""

    def run(*arguments, status=0):
        result = overpaint("models", "inspect", "--json", *arguments, status=status)
        return result.stderr.splitlines()[-1] if status else json.loads(result.stdout)

    return run


@pytest.fixture
def generate(overpaint):
    """Gives the JSON report or, where `status` is not 0, the sentence that names the cause."""

    def run(*flags, status=0, variables=None, program=OVERPAINT, **settings):
        for name, value in ({"prompt": "green hills", "output": "out.png"} | settings).items():
            flags += (f"--{name.replace('_', '-')}", value)
        result = overpaint(
            "generate", "--json", *flags, status=status, program=program, **(variables or {})
        )
        if status == 0:
            return json.loads(result.stdout)
        assert result.stdout == ""
        return result.stderr.splitlines()[-1]

    return run


@pytest.fixture
def slurm(environment):
    """Runs a script beside a one-node Slurm. "$@" is our call, and `finish` waits for every job."""
    if os.getuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin"):
        pytest.skip("Slurm's daemons need root")

    def run(script, folder, *arguments):
        apart = in_namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
        finish = 'finish() { while [ -n "$(squeue -h)" ]; do sleep 0.2; done; }\n'
        command = [
            *apart,
            ROOT / "tests/cli/slurm.sh",
            "sh",
            "-ec",
            finish + script,
            "sh",
            OVERPAINT,
            *arguments,
        ]
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=240)

    return run
