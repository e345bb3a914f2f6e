"""Runs in a release's Python. It imports torch once, and runs each script in a fork."""

from __future__ import annotations

import ast
import faulthandler
import gc
import importlib
import json
import mmap
import os
import re
import resource
import sys
import tempfile
import traceback
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

MEMORY_CAP = 4 << 30


@dataclass(frozen=True)
class Ending:
    #: An exit status, or a signal's number negated.
    code: int
    #: The line that raised the error, or else the last line of the statement that was running.
    line: int = 0
    #: The exception that ended it, if one did.
    error: str = ""
    message: str = ""
    timed_out: bool = False


def run_here(script: str, timeout: int, record: IO[str], line_in_progress: memoryview) -> int:
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.dump_traceback_later(timeout, exit=True, file=record)
    # Kept to the end, since LibTorch may use the script's allocator.
    variables = vars(sys.modules.setdefault("script", type(sys)("__main__")))
    try:
        # One statement at a time, since a call that wrecks its stack leaves no traceback.
        for statement in ast.parse(Path(script).read_bytes(), script).body:
            line_in_progress[0] = statement.end_lineno or 0
            exec(compile(ast.Module([statement], []), script, "exec"), variables)
    except BaseException as error:
        frames = reversed(traceback.extract_tb(error.__traceback__))
        line = next((frame.lineno or 0 for frame in frames if frame.filename == script), 0)
        json.dump(asdict(Ending(1, line, type(error).__name__, str(error))), record)
        record.flush()
        return 1
    return 0


def run(script: str, timeout: int) -> Ending:
    line_in_progress = memoryview(mmap.mmap(-1, 4)).cast("i")
    with tempfile.TemporaryFile("w+", errors="replace") as record:
        child = os.fork()
        if child == 0:
            try:
                os._exit(run_here(script, timeout, record, line_in_progress))
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        record.seek(0)
        text = record.read()
    if text.startswith("{") and code == 1:
        return Ending(**json.loads(text))
    return Ending(code, line_in_progress[0], timed_out=text.startswith("Timeout"))


def main() -> None:
    timeout, scripts = int(sys.argv[1]), json.load(sys.stdin)
    for module in ("numpy", "torch"):
        importlib.import_module(module)
    texts = [Path(it).read_text() for it in scripts]
    # The first call of a decomposition or with fake tensors would import it, in each fork.
    if any(re.search("import (torch._decomp|torch._inductor|Fake)", it) for it in texts):
        importlib.import_module("torch._dynamo")
    if any("import torch._inductor" in it for it in texts):
        importlib.import_module("torch._inductor.lowering")
    # A collection in a child would touch, and so copy, every page of objects.
    gc.disable()
    json.dump([asdict(run(script, timeout)) for script in scripts], sys.stdout)


if __name__ == "__main__":
    main()
