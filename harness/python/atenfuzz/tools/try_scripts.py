"""Tells which of a finding's shorter reproducers fails as its usual one does.

It reads a JSON list with a list of scripts for each finding, the usual one first. It writes the
position of the script to use for each, which is 0 if no other will do.
"""

import json
import os
import resource
import signal
import sys
import tempfile
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # a fork cannot use its parent's threads

import torch.testing  # noqa: F401  # so that no script has to load it

SECONDS = 15
#: Enough of a message to tell one error from another, and too little to reach its values.
MESSAGE_LENGTH = 30


def failure_of(error: BaseException) -> str:
    if isinstance(error, AssertionError) or type(error).__name__ == "GradcheckError":
        return "a check fails"
    return f"{type(error).__name__}: {str(error)[:MESSAGE_LENGTH]}"


def outcome_of(script: str) -> str:
    """How it fails in a process of its own, or nothing if it passes."""
    with tempfile.TemporaryFile("w+") as report:
        child = os.fork()
        if child == 0:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            signal.alarm(SECONDS)
            try:
                exec(script, {"__name__": "__main__"})
            except BaseException as error:
                os.write(report.fileno(), failure_of(error).encode(errors="replace"))
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        report.seek(0)
        return f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else report.read()


def choice_among(scripts: list[str]) -> int:
    wanted = outcome_of(scripts[0])
    for position in range(1, len(scripts)) if wanted else ():
        if outcome_of(scripts[position]) == wanted:
            return position
    return 0


def main(request: Path, reply: Path) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.chdir(request.parent)
    reply.write_text(json.dumps(list(map(choice_among, json.loads(request.read_bytes())))))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
