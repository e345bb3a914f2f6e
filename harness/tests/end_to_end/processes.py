"""Starts atenfuzz in a session of its own, so that a test can tell which processes are its."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support import PROGRAM, TIMEOUT_SECONDS, Result


def wait_until(condition):
    """Gives the condition's value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Started(subprocess.Popen):
    def __init__(self, folder, *arguments, env=None, under=()):
        (folder / "tmp").mkdir(exist_ok=True)
        self.out = folder / "reports/latest"
        super().__init__(
            [*map(str, (*under, PROGRAM, *arguments))],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(folder / "tmp"), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def family(self):
        """Each living process of the session, and its parent."""
        parents = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):  # it has ended since the listing
                state, parent, _, session = stat.read_text().rpartition(")")[2].split()[:4]
                if int(session) == self.pid and state != "Z":
                    parents[int(stat.parent.name)] = int(parent)
        return parents

    def jobs(self):
        return [pid for pid, parent in self.family().items() if parent == self.pid]

    def workers(self):
        family = self.family()
        return [pid for pid, parent in family.items() if family.get(parent) == self.pid]

    def finish(self):
        """Waits until the program and all that it started have ended."""
        stdout, stderr = self.communicate(timeout=TIMEOUT_SECONDS)
        print(stdout, stderr)  # pytest shows it if the test fails
        wait_until(lambda: not self.family())
        return Result(self.returncode, stdout, stderr, self.out)


def send(pid, number=signal.SIGKILL):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


@contextmanager
def started(folder, *arguments, **options):
    with Started(folder, *arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def run_under(under, folder, *arguments, env=None):
    """Runs atenfuzz through a command that confines it."""
    with started(folder, *arguments, under=under, env=env) as process:
        return process.finish()
