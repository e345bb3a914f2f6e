"""Runs a check in a forked child, under a time and a memory cap."""

import mmap
import os
import resource
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confirming.findings import NotShown

MEMORY_CAP = 256 << 20

# Shared with the child, so that it outlives a crash.
_in_operator = mmap.mmap(-1, 1)


@dataclass(frozen=True)
class Death:
    #: An exit status, or a signal's number negated.
    code: int
    in_operator: bool

    @property
    def symptom(self) -> str:
        if self.code == -signal.SIGALRM:
            return "timeout"
        return "fatal-signal" if self.code < 0 else "exit"

    def __str__(self) -> str:
        subject = "the call" if self.in_operator else "outside the call, the check"
        if self.symptom == "timeout":
            return f"{subject} runs out of time"
        if self.symptom == "exit":
            return f"{subject} exits with status {self.code}"
        return f"{subject} dies of {signal.Signals(-self.code).name}"


@contextmanager
def running_operator() -> Iterator[None]:
    """Only a death in here is the operator's: one while inputs are built confirms nothing."""
    _in_operator[0] = 1
    try:
        yield
    finally:
        _in_operator[0] = 0


def confine(timeout: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    data_pages = int(Path("/proc/self/statm").read_bytes().split()[5])
    cap = data_pages * mmap.PAGESIZE + MEMORY_CAP
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if ceiling == resource.RLIM_INFINITY or cap < ceiling:
        resource.setrlimit(resource.RLIMIT_DATA, (cap, ceiling))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The default action ends the process even while it is stuck in C++.
    signal.alarm(timeout)


def complaint_of(check: Callable[[], None]) -> str:
    try:
        check()
    except NotShown as reason:
        return str(reason)
    except Exception as error:
        return f"it cannot be checked: {type(error).__name__}: {error}"
    return ""


def isolated(check: Callable[[], None], timeout: int) -> Death | str:
    """How the child died, or else why the check failed, which is empty if it passed."""
    _in_operator[0] = 0
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            confine(timeout)
            os.write(writer, complaint_of(check).partition("\n")[0].encode() + b"\n")
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, encoding="utf-8") as pipe:
        answer = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return answer.strip() if answer else Death(code, bool(_in_operator[0]))
