"""Loads the user's libraries, and tells their operators from PyTorch's own."""

import contextlib
import ctypes
import importlib.util
import json
import os
import runpy
import socket
import sys
from collections.abc import Sequence
from typing import NoReturn

import torch


def operator_names() -> set[str]:
    return set(torch._C._dispatch_get_all_op_names())


def is_module(library: str) -> bool:
    return not os.path.isabs(library)


def load(library: str) -> None:
    if is_module(library):
        if importlib.util.find_spec(library.partition(".")[0]) is None:
            sys.exit(
                f"atenfuzz: --load: {library!r} is neither a file nor a module of {sys.executable}"
            )
        importlib.import_module(library)
    elif library.endswith(".py"):
        sys.path.insert(0, os.path.dirname(library))
        # A `torch.library.Library` takes its operators with it when it is collected.
        sys.modules[library] = runpy.run_path(library)  # type: ignore[assignment]
    else:
        # As under the `libtorch` target, a library need not have been linked to LibTorch.
        ctypes.CDLL("libtorch_cpu.so", ctypes.RTLD_GLOBAL)
        torch.ops.load_library(library)


def list_operators_of_modules(channel: socket.socket) -> NoReturn:
    """In a child: imports the modules that it is told of, and replies with every operator."""
    try:
        for name in json.loads(channel.makefile().readline()):
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        channel.sendall(json.dumps(list(operator_names())).encode() + b"\n")
    finally:
        os._exit(0)


def load_all(libraries: Sequence[str]) -> set[str]:
    """Gives the operators that the libraries define.

    A file may set what PyTorch reads as it imports its compiler, such as `TRITON_INTERPRET`, so
    nothing more of PyTorch is imported first. But the modules that a file imports have operators
    too. A child that has not run the file imports them, to tell which those are.
    """
    if not libraries:
        return set()
    ours, theirs = socket.socketpair()
    if (child := os.fork()) == 0:
        ours.close()
        list_operators_of_modules(theirs)
    theirs.close()
    modules = set(sys.modules)
    for library in libraries:
        load(library)
    imported = [name for name in sys.modules if name not in modules and name.startswith("torch.")]
    with ours:
        ours.sendall(json.dumps(imported).encode() + b"\n")
        built_in = json.loads(ours.makefile().readline())
    os.waitpid(child, 0)
    return operator_names().difference(built_in)
