"""The suites that CMake declares, the names of their tests, and how patterns pick among them."""

import ast
import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Suite:
    """A Qt Test program or a folder of pytest files."""

    name: str
    command: list[str]
    folder: str
    variables: dict[str, str]
    timeout: float
    logs: Path

    @property
    def sanitizer(self) -> str:
        return self.variables.get("OVERPAINT_SANITIZE", "")

    @property
    def is_python(self) -> bool:
        return "pytest" in self.command

    def output_of(self, option: str) -> list[str]:
        # A listing includes the long sweeps, so that a pattern can pick one of their cases.
        variables = os.environ | self.variables | {"OVERPAINT_ALL_TESTS": "1"}
        command = [*self.command, option]
        result = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
        return result.stdout.splitlines()

    @cached_property
    def tests(self) -> list[str]:
        """Names such as "QueueTest::a_test" or "tests/cli/test_hub.py::test_a"."""
        if not self.is_python:
            return self.output_of("--list")
        # The files are parsed and not imported, because importing torch takes seconds.
        return [
            f"{path.relative_to(ROOT)}::{node.name}"
            for path in sorted((ROOT / "tests" / self.name).rglob("test_*.py"))
            for node in ast.parse(path.read_bytes()).body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
            and node.name.lower().startswith("test")
        ]

    @cached_property
    def parametrized_tests(self) -> list[str]:
        """Names such as "tests/cli/test_hub.py::test_a[euler]", which only pytest can tell."""
        if not self.is_python:
            return []
        return [line for line in self.output_of("--collect-only") if "::" in line and "[" in line]


def read_suites(build: Path) -> list[Suite]:
    """The suites whose programs have been built."""
    listing = subprocess.check_output(["ctest", "--test-dir", build, "--show-only=json-v1"])
    suites = []
    for test in json.loads(listing)["tests"]:
        if "command" not in test:
            continue
        values = {entry["name"]: entry["value"] for entry in test["properties"]}
        variables = dict(entry.split("=", 1) for entry in values["ENVIRONMENT"])
        folder, timeout = values["WORKING_DIRECTORY"], values["TIMEOUT"]
        logs = build / "test-logs"
        suites.append(Suite(test["name"], test["command"], folder, variables, timeout, logs))
    return suites


# A suite's name, and the name of one of its tests.
Test = tuple[str, str]


def matching(pattern: str, suites: list[Suite]) -> list[Test]:
    # A suite's name picks that suite alone, although "cli" is also a part of "clip".
    for suite in suites:
        if pattern == suite.name:
            return [(suite.name, name) for name in suite.tests]
    found = [(s.name, name) for s in suites for name in s.tests if pattern in name.lower()]
    return found or [
        (s.name, name) for s in suites for name in s.parametrized_tests if pattern in name.lower()
    ]


def pick(patterns: list[str], suites: list[Suite]) -> list[Test]:
    """The tests that any pattern matches, in any case. Exits if a pattern matches none."""
    picked: list[Test] = []
    for pattern in patterns:
        found = matching(pattern.lower(), suites)
        if not found:
            names = ", ".join(suite.name for suite in suites)
            raise SystemExit(
                f'No test matches "{pattern}". Give a suite ({names}), or a part of the name of a '
                "test, its class or its file. ./dev test --list prints the names."
            )
        picked += found
    return list(dict.fromkeys(picked))
