"""Starts a Python target, and answers its requests in the protocol of docs/targets.md."""

import gc
import importlib
import json
import os
import sys
import warnings
from typing import Any

import torch

from ..transforms import Eager
from . import fork_server
from .arguments import overload_named
from .calls import Caller
from .devices import Device, driver_untouched
from .loading import load_all
from .tensors import CPU


def describe(transform: Eager, loaded: set[str]) -> dict[str, Any]:
    overloads = {op: overload_named(op) for op in torch._C._dispatch_get_all_op_names()}
    has = {op: it for op, it in overloads.items() if it and transform.find(it)}
    own = {op: it for op, it in has.items() if op in loaded}
    return {
        "release": torch.__version__.partition("+")[0].partition("a")[0].partition(".dev")[0],
        "build": f"Python {sys.version.split()[0]}, torch {torch.__version__}",
        "ops": list(has),
        "schemas": [str(it._schema) for it in own.values()],
        "random": [op for op, it in own.items() if torch.Tag.nondeterministic_seeded in it.tags],
        "storages": True,
        "follows": True,
        "programs": True,
        "placements": not transform.mirrors_eager,
        "gradients": not transform.mirrors_eager,
        "values": transform.has_values,
    }


def main(
    name: str, control: str, device: str, memory_mb: str, device_memory_mb: str, *libraries: str
) -> None:
    warnings.simplefilter("ignore")
    with driver_untouched():
        loaded = load_all(libraries)
        module = "..transforms." + name.replace(":", "_")
        transform = importlib.import_module(module, __package__).Transform()
        # A first call or backward would import these, in each worker and under the timeout.
        __import__("torch.fx.experimental.symbolic_shapes")
        if transform.mirrors_eager or any(library.endswith(".py") for library in libraries):
            __import__("torch._dynamo")
        description = json.dumps(describe(transform, loaded))
    place = torch.device(device)
    accelerator = None if place == CPU else Device(place, int(device_memory_mb))
    caller = Caller(transform, accelerator)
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
