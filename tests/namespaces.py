import os
import subprocess

import pytest


def in_namespaces(*options):
    """The start of a command that runs in namespaces of its own."""
    command = ["unshare", *(["--map-root-user"] if os.getuid() else []), *options]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("Namespaces are not allowed here")
    return command
