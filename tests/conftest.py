import json
import os
import shutil
import subprocess

import pytest
from engine import Engine
from fork_server import ForkServers
from namespaces import in_namespaces
from places import OVERPAINT, ROOT, SIMULATED, isolated_environment

ALL_TESTS = os.environ.get("OVERPAINT_ALL_TESTS") == "1"

if ALL_TESTS:
    # The long sweeps need more than the timeout in pyproject.toml.
    os.environ.setdefault("PYTEST_TIMEOUT", "1800")
else:
    # The models are too small to gain from threads. This is set before any test imports torch.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def is_sweep(item):
    """True for a case that only `./dev test --all` runs."""
    mark = item.get_closest_marker("sweep")
    if mark and "keep" in mark.kwargs:
        return not mark.kwargs["keep"](**item.callspec.params)
    return bool(mark)


def pytest_collection_modifyitems(config, items):
    if not ALL_TESTS:
        config.hook.pytest_deselected(items=[item for item in items if is_sweep(item)])
        items[:] = [item for item in items if not is_sweep(item)]


@pytest.fixture
def environment(tmp_path):
    return isolated_environment(tmp_path)


@pytest.fixture(scope="session")
def shared_environment(tmp_path_factory):
    """The environment of the programs that several tests share."""
    return isolated_environment(tmp_path_factory.mktemp("home"))


@pytest.fixture
def engine(environment):
    with Engine.running(OVERPAINT, environment) as running:
        yield running


@pytest.fixture(scope="session")
def shared_engine(shared_environment):
    """One engine for the tests that do not depend on what it has loaded."""
    with Engine.running(OVERPAINT, shared_environment) as running:
        yield running


def run_process(command, cwd, env):
    return subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, errors="replace"
    )


@pytest.fixture(scope="session")
def run_overpaint(tmp_path_factory):
    """Runs a command through a fork server. `--all` and the sanitizers start real processes."""
    if ALL_TESTS or os.environ.get("OVERPAINT_SANITIZE"):
        yield run_process
        return
    servers = ForkServers(tmp_path_factory.mktemp("fork_server"))
    yield servers.run
    servers.close()


@pytest.fixture
def overpaint(run_overpaint, environment, tmp_path):
    """Runs the command line in the test's folder, and checks its exit status."""

    def run(*arguments, status=0, program=OVERPAINT, **variables):
        # A test of how libraries are loaded needs a real process.
        changes_loader = any(name.startswith("LD_") for name in variables)
        can_fork = program in (OVERPAINT, SIMULATED) and not changes_loader
        start = run_overpaint if can_fork else run_process
        result = start([program, *map(str, arguments)], tmp_path, environment | variables)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def inspect(overpaint):
    """Returns the report of `models inspect`, or its error message if `status` is not 0."""

    def run(*arguments, status=0):
        result = overpaint("models", "inspect", "--json", *arguments, status=status)
        return result.stderr.splitlines()[-1] if status else json.loads(result.stdout)

    return run


@pytest.fixture
def generate(overpaint):
    """Returns the report of `generate`, or its error message if `status` is not 0."""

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
    """Runs a script on a one-node Slurm. In it, "$@" is the command and `finish` waits for jobs."""
    if os.getuid() != 0 or not shutil.which("slurmctld", path="/usr/sbin"):
        pytest.skip("Slurm's daemons need root")

    def run(script, folder, *arguments):
        unshare = in_namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
        finish = 'finish() { while [ -n "$(squeue -h)" ]; do sleep 0.2; done; }\n'
        command = [
            *unshare,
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
