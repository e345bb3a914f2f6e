"""Starts a Python target, and answers its requests in the protocol of docs/targets.md."""

import ctypes
import gc
import json
import os
import runpy
import sys
import warnings
from typing import Any

import torch

from . import nursery
from .calls import Caller, overload_named
from .implementations import IMPLEMENTATIONS, Implementation
from .schemas import describe_schema


def load(library: str) -> None:
    if library.endswith(".py"):
        sys.path.insert(0, os.path.dirname(library))
        # A `torch.library.Library` takes its operators with it when it is collected.
        sys.modules[library] = runpy.run_path(library)  # type: ignore[assignment]
    else:
        # As under the `libtorch` target, a library need not have been linked to LibTorch.
        ctypes.CDLL("libtorch_cpu.so", ctypes.RTLD_GLOBAL)
        torch.ops.load_library(library)


def describe(implementation: Implementation, built_in: set[str]) -> dict[str, Any]:
    overloads = {op: overload_named(op) for op in torch._C._dispatch_get_all_op_names()}
    has = {op: it for op, it in overloads.items() if it and implementation.find(it)}
    return {
        "release": torch.__version__.partition("+")[0].partition("a")[0].partition(".dev")[0],
        "build": f"Python {sys.version.split()[0]}, torch {torch.__version__}",
        "ops": list(has),
        "schemas": [describe_schema(op, it) for op, it in has.items() if op not in built_in],
        "storages": True,
        "follows": True,
        "gradients": not implementation.mirrors_eager,
        "values": implementation.has_values,
    }


def main(name: str, control: str, device: str, memory_mb: str, *libraries: str) -> None:
    warnings.simplefilter("ignore")
    implementation = IMPLEMENTATIONS[name]()
    # A first call or backward would import these, in each worker and under the timeout.
    __import__("torch.fx.experimental.symbolic_shapes")
    if implementation.mirrors_eager or any(library.endswith(".py") for library in libraries):
        __import__("torch._dynamo")
    built_in = set(torch._C._dispatch_get_all_op_names())
    for library in libraries:
        load(library)
    description = json.dumps(describe(implementation, built_in))
    caller = Caller(implementation, torch.device(device))
    decode = json.JSONDecoder().raw_decode
    encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

    def answer(line: bytes) -> str:
        request, _ = decode(line.decode())
        if "processor" in request:
            os.sched_setaffinity(0, [request["processor"]])
        return encode(caller.answer(request)) if "case" in request else description

    # So that no collection in a child touches, and so copies, what is loaded by now.
    gc.freeze()
    gc.enable()
    nursery.serve(int(control), int(memory_mb), answer)
