import os
import subprocess

import pytest


def in_namespaces(*options):
    """The prefix that runs a command in new namespaces. Skips the test if they are forbidden."""
    command = ["unshare", *(["--map-root-user"] if os.getuid() else []), *options]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("Namespaces are not allowed here")
    return command
