"""Picks tests and runs them on every core. ./dev test builds them and then starts this."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sanitizers import ADDRESS_TESTS, THREAD_TESTS, UNSUITED_TESTS, sanitizer_variables
from suites import Suite, Test, pick, read_suites

# The long sweeps and the sanitizers each multiply a suite's timeout by this.
SLOWDOWN = 5


@dataclass
class Job:
    """One process, which runs tests of a Python suite or of one Qt Test class."""

    name: str
    suite: Suite
    command: list[str]
    tests: list[str]


def jobs_for(suite: Suite, names: list[str]) -> list[Job]:
    if suite.is_python:
        # The command's last word is the suite's folder.
        command = suite.command if names == suite.tests else suite.command[:-1] + names
        return [Job(suite.name, suite, command, names)] if names else []
    jobs: dict[str, Job] = {}
    for name in names:
        class_name, function = name.split("::")
        first = Job(f"{suite.name}.{class_name}", suite, [*suite.command, class_name], [])
        job = jobs.setdefault(class_name, first)
        job.command.append(function)
        job.tests.append(name)
    return list(jobs.values())


def allowed_tests(suites: list[Suite], wants_all: bool) -> set[Test]:
    """The tests that may run in one build."""
    tests = {(suite.name, name) for suite in suites for name in suite.tests}
    if not suites[0].sanitizer:
        return tests
    if suites[0].sanitizer == "thread":
        return set(pick(THREAD_TESTS, suites))
    tests = tests if wants_all else set(pick(ADDRESS_TESTS, suites))
    return tests - set(pick(UNSUITED_TESTS, suites))


def plan_jobs(builds: list[Path], patterns: list[str], all_tests: bool) -> list[Job]:
    """Long jobs come first, and the short Qt classes then fill whichever core is free."""
    suites_by_build = [read_suites(build) for build in builds]
    first = suites_by_build[0]
    picked = pick(patterns or [suite.name for suite in first], first)
    jobs = []
    for suites in suites_by_build:
        allowed = allowed_tests(suites, all_tests or bool(patterns))
        for suite in suites:
            names = [
                name
                for suite_name, name in picked
                if suite_name == suite.name and (suite_name, name.split("[")[0]) in allowed
            ]
            jobs += jobs_for(suite, names)
    return sorted(
        jobs, key=lambda job: (not job.suite.is_python, job.suite.name == "core", -len(job.tests))
    )


def run_job(job: Job, all_tests: bool) -> bool:
    """Prints the outcome, and returns whether the job passed."""
    log = job.suite.logs / f"{job.name}.log"
    report = log.with_suffix(".report")
    variables = os.environ | job.suite.variables
    timeout = job.suite.timeout
    if all_tests:
        variables["OVERPAINT_ALL_TESTS"] = "1"
        timeout *= SLOWDOWN
    if job.suite.sanitizer:
        variables |= sanitizer_variables(report)
        timeout *= SLOWDOWN
    if job.suite.sanitizer == "thread":
        # ThreadSanitizer cannot see OpenMP's barriers, and would report every parallel loop.
        variables["OMP_NUM_THREADS"] = "1"

    start = time.monotonic()
    with log.open("a") as output:
        try:
            passed = not subprocess.call(
                job.command,
                cwd=job.suite.folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            output.write(f"\nStopped at the timeout of {timeout:g} s.\n")
            passed = False
    seconds = time.monotonic() - start

    text = log.read_text(errors="replace")
    reports = sorted(log.parent.glob(f"{report.name}.*"))
    passed = passed and not reports
    lines = [f"{'passed' if passed else 'FAILED'} {title_of(job)} in {seconds:.0f} s"]
    if passed:
        skips_and_totals = re.findall(r"^(?:SKIP|\d+ (?:passed|skipped)).*", text, re.MULTILINE)
        lines += [f"  {line}" for line in skips_and_totals]
    else:
        lines += [text, *(f"{path}:\n{path.read_text(errors='replace')}" for path in reports)]
    print("\n".join(lines), flush=True)
    return passed


def title_of(job: Job) -> str:
    return f"{job.name} ({job.suite.sanitizer} sanitizer)" if job.suite.sanitizer else job.name


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test")
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--build", type=Path, action="append", required=True)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_intermixed_args()
    patterns = [part for pattern in options.patterns for part in pattern.split("|") if part]

    jobs = plan_jobs([build.resolve() for build in options.build], patterns, options.all)
    if not jobs:
        sys.exit("None of those tests runs under this sanitizer. See tests/runner/sanitizers.py.")
    if options.list:
        print("\n".join(dict.fromkeys(name for job in jobs for name in job.tests)))
        return 0

    for logs in {job.suite.logs for job in jobs}:
        shutil.rmtree(logs, ignore_errors=True)
        logs.mkdir()
    print(f"Running {sum(len(job.tests) for job in jobs)} test functions", flush=True)
    start = time.monotonic()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda job: run_job(job, options.all), jobs))
    failed = [title_of(job) for job, passed in zip(jobs, outcomes, strict=True) if not passed]
    verdict = f"Failed: {', '.join(failed)}" if failed else "All passed"
    print(f"{verdict}. The run took {time.monotonic() - start:.0f} s.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
