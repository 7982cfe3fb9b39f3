"""Runs the command line without loading LibTorch each time. fork_server.cpp is the server."""

import collections
import os
import signal
import subprocess
import tempfile

from places import BUILD

LIBRARY = BUILD / "tests" / "libfork-server.so"

# Libraries read these while they load, so calls that differ in them cannot share a server.
LOAD_TIME_PREFIXES = ("LD_", "OMP_", "MKL_")


class ForkServers:
    """Starts servers as they are needed: one for each program, and more for parallel calls."""

    def __init__(self, folder):
        assert LIBRARY.exists(), "Build the target fork-server first."
        self.folder = folder
        self.idle = collections.defaultdict(list)

    def close(self):
        for servers in self.idle.values():
            for server in servers:
                server.communicate()

    def start(self, program, variables):
        preload = f"{LIBRARY} {variables.get('LD_PRELOAD', '')}"
        return subprocess.Popen(
            [program],
            env=variables | {"LD_PRELOAD": preload},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )

    def run(self, command, cwd, env):
        """Like subprocess.run, with the output captured as text."""
        variables = {key: value for key, value in env.items() if key.startswith(LOAD_TIME_PREFIXES)}
        idle = self.idle[command[0], frozenset(variables.items())]
        server = idle.pop() if idle else self.start(command[0], variables)
        with self.text_file() as output, self.text_file() as errors:
            assignments = [f"{key}={value}" for key, value in env.items()]
            call = [cwd, output.name, errors.name, len(command), *command, len(env), *assignments]
            try:
                server.stdin.write(b"".join(os.fsencode(str(each)) + b"\0" for each in call))
                server.stdin.flush()
                status = os.waitstatus_to_exitcode(int(server.stdout.readline()))
            except BaseException:
                # A timeout or Ctrl-C must not leave the command running.
                os.killpg(server.pid, signal.SIGKILL)
                raise
            idle.append(server)
            return subprocess.CompletedProcess(command, status, output.read(), errors.read())

    def text_file(self):
        return tempfile.NamedTemporaryFile("r", dir=self.folder, errors="replace")
