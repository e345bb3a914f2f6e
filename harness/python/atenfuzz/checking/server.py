"""The fork server of a check: a fork of the caller, or else a new Python."""

import contextlib
import gc
import importlib
import io
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from ..executor import fork_server
from ..executor.peer import versions
from .callables import operator_of
from .calls import Caller
from .subject import Subject

#: What a call may allocate on the CPU. A GPU's driver maps far more.
MEMORY_MB = 4096
NO_CAP_MB = 1 << 30
PROGRAM = f"""
import pickle, sys
sys.path[:], arguments = pickle.load(sys.stdin.buffer)
from {__name__} import serve_pickled
serve_pickled(*arguments)
"""


def serve(control: int, schema: str, memory_mb: int, load: Callable[[], Subject]) -> NoReturn:
    folder = os.getcwd()
    warnings.simplefilter("ignore")
    described = {"ops": [], "schemas": [schema], "storages": True, "follows": True, **versions()}
    callers: list[Caller] = []

    def answer(line: bytes) -> str:
        request = json.loads(line)
        if "processor" in request:
            os.sched_setaffinity(0, [request["processor"]])
        if "case" in request:
            return json.dumps(callers[0].answer(request), check_circular=False)
        os.chdir(folder)
        torch.set_num_threads(1)  # a pool of threads does not survive a fork
        callers.append(Caller(load()))
        return json.dumps(described)

    gc.freeze()
    fork_server.serve(control, memory_mb, answer)


def serve_pickled(control: int, schema: str, memory_mb: int, pickled: bytes) -> NoReturn:
    """Each worker unpickles for itself, since that may start CUDA."""
    serve(control, schema, memory_mb, lambda: pickle.loads(pickled))


def find_operator(module: str, name: str) -> Any:
    importlib.import_module(module)
    found = torch.ops
    for part in name.split("."):
        found = getattr(found, part)
    return found


def pickled(subject: Subject, caller: str) -> bytes:
    class Pickler(importlib.import_module("cloudpickle").Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # The caller's module has registered it, or imports one that has.
            if operator := operator_of(value):
                if caller == "__main__":
                    raise pickle.PicklingError(f"{operator} may be registered only in __main__")
                return find_operator, (caller, str(operator))
            return super().reducer_override(value)

    Pickler(buffer := io.BytesIO()).dump(subject)
    return buffer.getvalue()


def start(subject: Subject, caller: str, control: socket.socket, engine_end: socket.socket) -> int:
    """Gives the server's process id. It ends when `engine_end` is closed everywhere."""
    has_device = subject.device() != "cpu" or torch.cuda.is_initialized()
    arguments = control.fileno(), subject.schema(), NO_CAP_MB if has_device else MEMORY_MB
    # A fork cannot use CUDA, and has none of the threads that the function may rely on.
    if has_device or threading.active_count() > 1:
        try:
            return spawn(*arguments, pickled(subject, caller))
        except (pickle.PicklingError, TypeError, RuntimeError, ImportError) as error:
            if subject.device() != "cpu":
                message = f"CUDA is in use, so the function must be pickled, which fails: {error}"
                raise TypeError(message) from error
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        with contextlib.suppress(BaseException):
            engine_end.close()
            serve(*arguments, lambda: subject)
        os._exit(1)
    return child


def spawn(control: int, *arguments: Any) -> int:
    process = subprocess.Popen(
        [sys.executable, "-c", PROGRAM], stdin=subprocess.PIPE, pass_fds=[control]
    )
    assert process.stdin is not None
    with process.stdin:
        pickle.dump((sys.path, (control, *arguments)), process.stdin)
    process.returncode = 0  # the caller waits for it
    return process.pid
