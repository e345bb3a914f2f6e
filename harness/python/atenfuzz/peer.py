"""Starts a Python target, and answers its requests in the protocol of docs/targets.md."""

import gc
import json
import os
import sys
import warnings
from typing import Any

import torch

from . import fork_server
from .calls import Caller, overload_named
from .devices import Device, driver_untouched
from .implementations import IMPLEMENTATIONS, Implementation
from .loading import load_all
from .schemas import describe_schema
from .tensors import CPU


def describe(implementation: Implementation, loaded: set[str]) -> dict[str, Any]:
    overloads = {op: overload_named(op) for op in torch._C._dispatch_get_all_op_names()}
    has = {op: it for op, it in overloads.items() if it and implementation.find(it)}
    return {
        "release": torch.__version__.partition("+")[0].partition("a")[0].partition(".dev")[0],
        "build": f"Python {sys.version.split()[0]}, torch {torch.__version__}",
        "ops": list(has),
        "schemas": [describe_schema(op, it) for op, it in has.items() if op in loaded],
        "storages": True,
        "follows": True,
        "gradients": not implementation.mirrors_eager,
        "values": implementation.has_values,
    }


def main(
    name: str, control: str, device: str, memory_mb: str, device_memory_mb: str, *libraries: str
) -> None:
    warnings.simplefilter("ignore")
    with driver_untouched():
        loaded = load_all(libraries)
        implementation = IMPLEMENTATIONS[name]()
        # A first call or backward would import these, in each worker and under the timeout.
        __import__("torch.fx.experimental.symbolic_shapes")
        if implementation.mirrors_eager or any(library.endswith(".py") for library in libraries):
            __import__("torch._dynamo")
        description = json.dumps(describe(implementation, loaded))
    place = torch.device(device)
    accelerator = None if place == CPU else Device(place, int(device_memory_mb))
    caller = Caller(implementation, accelerator)
    decode = json.JSONDecoder().raw_decode
    encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

    def answer(line: bytes) -> str:
        request, _ = decode(line.decode())
        if "processor" in request:
            os.sched_setaffinity(0, [request["processor"]])
        if "case" in request:
            return encode(caller.answer(request))
        # A worker asks for the description first, and does not count the time that this takes.
        why_not = accelerator.start() if accelerator else None
        return encode({"error": why_not}) if why_not else description

    # So that no collection in a child touches, and so copies, what is loaded by now.
    gc.freeze()
    gc.enable()
    fork_server.serve(int(control), int(memory_mb), answer)
