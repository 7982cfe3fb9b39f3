"""The program behind ./dev test, on a build folder whose Qt programs are shell scripts."""

import subprocess
import sys

import pytest
from places import ROOT

QT_PROGRAM = """#!/bin/sh
case $1 in
  --list) printf '%s\\n' Clip::is_quick Clip::has_a_faulty_child Queue::hangs Queue::fails ;;
  *) echo "ran $* all=$OVERPAINT_ALL_TESTS" ;;
esac
case $2 in
  hangs) exec sleep 60 ;;
  fails) exit 1 ;;
  has_a_faulty_child) echo "a planted report" > "$(echo "$ASAN_OPTIONS" | cut -d"'" -f2).7" ;;
esac
"""


@pytest.fixture
def runner(tmp_path, environment):
    (tmp_path / "qt").write_text(QT_PROGRAM)
    (tmp_path / "qt").chmod(0o755)
    environment.pop("OVERPAINT_ALL_TESTS", None)

    def run(*arguments, status=0, sanitizer="", timeout=60):
        (tmp_path / "CTestTestfile.cmake").write_text(f"""
            add_test(ui "{tmp_path}/qt")
            add_test(cli "{sys.executable}" -B -m pytest -q tests/cli/test_runner.py)
            set_tests_properties(ui cli PROPERTIES TIMEOUT {timeout} WORKING_DIRECTORY "{ROOT}"
                                 ENVIRONMENT OVERPAINT_SANITIZE={sanitizer})""")
        command = [sys.executable, "-B", ROOT / "tests/runner/run.py", "--build", tmp_path]
        result = subprocess.run(
            [*command, *arguments], env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


def test_a_suites_name_picks_only_that_suite(runner):
    assert all(name.startswith("tests/cli/") for name in runner("--list", "CLI").split())


def test_patterns_pick_single_tests_of_both_kinds_in_any_case(runner):
    assert runner("IS_QUICK|queue::hangs", "--list", "_pick_SINGLE_tests_of").split() == [
        "tests/cli/test_runner.py::test_patterns_pick_single_tests_of_both_kinds_in_any_case",
        "Clip::is_quick",
        "Queue::hangs",
    ]


def test_a_pattern_that_matches_nothing_fails_the_run(runner):
    assert 'No test matches "zebra-crossing"' in runner("is_quick", "zebra-crossing", status=1)


def test_all_reaches_the_tests_and_one_failure_fails_the_run(runner):
    output = runner("--all", "Clip::is_quick", "Queue::fails", status=1)
    assert "passed ui.Clip" in output
    assert "ran Queue fails all=1" in output


def test_a_suite_is_stopped_at_its_timeout(runner):
    assert "Stopped at the timeout of 0.3 s" in runner("Queue::hangs", status=1, timeout=0.3)


def test_a_sanitizers_report_fails_a_test_that_passed(runner):
    assert "a planted report" in runner("has_a_faulty_child", status=1, sanitizer="address")
