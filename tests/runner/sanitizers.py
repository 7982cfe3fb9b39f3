"""Which tests run under each sanitizer, and with which options. All lists are of patterns."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
TEST_TIMEOUT_SECONDS = 1800

# Without --all or a pattern, these run under AddressSanitizer. The Python files are those that feed
# the engine files and messages, or that reach networks and samplers which no Qt test does.
ADDRESS_TESTS = [
    "core",
    "ui",
    "cli/test_engine.py",
    "cli/test_picture_formats.py",
    "cli/test_mask_files.py",
    "cli/test_embed.py::test_bad_items_are_listed",
    "cli/test_embed.py::test_an_edited_shard",
    "reference/test_networks.py",
    "reference/test_layouts.py",
]

# Only these run under ThreadSanitizer. Each has several of our threads at work.
THREAD_TESTS = [
    # The job queues, cancel, status and previews.
    "cli/test_engine.py",
    # The threads that read, encode and write embeddings, and the lock's heartbeat.
    "cli/test_embed.py::test_a_second_run_does_only",
    "cli/test_embed.py::test_a_job_whose_files_are_removed",
    # The studio's client and its background tasks, with the engine behind them.
    "PaintPageTest",
    "ModelsPageTest::components_load_on_demand",
    "a_killed_engine_is_replaced",
    "live_mode_follows_the_latest_edit",
    "generate_goes_ahead_of_a_batch",
    "an_embedding_job_pauses",
]

# These cannot pass under a sanitizer.
UNSUITED_TESTS = [
    # They need the packages or the CUDA module, which these builds leave out.
    "cli/test_install.py",
    "cli/test_gpu_bundle.py",
]


def sanitizer_variables(report: Path) -> dict[str, str]:
    """Each process that finds a fault writes to REPORT.PID, so no test can overlook a child's."""
    common = f"log_path='{report}':handle_abort=1:allocator_may_return_null=1"
    return {
        "ASAN_OPTIONS": common,
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
        "LSAN_OPTIONS": f"suppressions='{HERE}/leaks.supp':print_suppressions=0",
        "TSAN_OPTIONS": (
            f"{common}:suppressions='{HERE}/threads.supp':ignore_noninstrumented_modules=1"
        ),
        "PYTEST_TIMEOUT": str(TEST_TIMEOUT_SECONDS),
        "QTEST_FUNCTION_TIMEOUT": str(TEST_TIMEOUT_SECONDS * 1000),
    }
