"""Starts a Python target, and answers its requests in the protocol of docs/targets.md."""

import gc
import importlib
import json
import logging
import os
import sys
import warnings
from typing import Any

import torch

from ..transforms import Compiler, Eager, Options
from . import fork_server, function_transforms
from .arguments import overload_named
from .batch import BatchCaller
from .calls import Caller
from .devices import Device, driver_untouched
from .lines import Lines
from .loading import is_module, load_all
from .tensors import CPU, Json


def versions() -> Json:
    return {
        "release": torch.__version__.partition("+")[0].partition("a")[0].partition(".dev")[0],
        "build": f"Python {sys.version.split()[0]}, torch {torch.__version__}",
    }


def describe(transform: Eager, loaded: set[str]) -> dict[str, Any]:
    overloads = {op: overload_named(op) for op in torch._C._dispatch_get_all_op_names()}
    has = {op: it for op, it in overloads.items() if it and transform.find(it)}
    own = {op: it for op, it in has.items() if op in loaded}
    return {
        **versions(),
        "ops": list(has),
        "schemas": [str(it._schema) for it in own.values()],
        "random": [op for op, it in own.items() if torch.Tag.nondeterministic_seeded in it.tags],
        "storages": True,
        "follows": True,
        "programs": True,
        "placements": not transform.mirrors_eager,
        "gradients": not transform.mirrors_eager,
        "transforms": not transform.mirrors_eager,
        "values": transform.has_values,
    }


def describe_compiler(compiler: Compiler, build: str, lines: Lines) -> Json:
    return {
        "build": f"{build}, {compiler.build}" if compiler.build else build,
        "stages": [stage.name for stage in compiler.stages],
        "placements": compiler.has_strides,
        "gradients": compiler.has_gradients,
        "lines": lines.is_watching,
        # The C++ compiler would be held to the same processor.
        "follows": False,
    }


def start_compiler(module: Any, options: Json) -> BatchCaller:
    compiler: Compiler = module.Transform(
        Options(options["argument"], options["dynamic"], options["device"], options["cache"])
    )
    lines = Lines()
    if options["lines"]:
        lines.watch()
    logging.disable()
    caller = BatchCaller(compiler, torch.device(options["device"]), lines)
    # A GPU's context survives no fork.
    if compiler.may_warm_up and caller.device == CPU:
        caller.warm_up()
    lines.is_recording = True
    return caller


def main(control: str, written_options: str) -> None:
    """harness/execute/peer/python.cpp writes the options."""
    options = json.loads(written_options)
    warnings.simplefilter("ignore")
    with driver_untouched():
        loaded = load_all(options["libraries"])
        module = importlib.import_module("..transforms." + options["module"], __package__)
        # A first call or backward would import these, in each worker and under the timeout.
        __import__("torch.fx.experimental.symbolic_shapes")
        is_compiler = issubclass(module.Transform, Compiler)
        batch_caller = start_compiler(module, options) if is_compiler else None
        transform = batch_caller.compiler if batch_caller else module.Transform()
        if transform.mirrors_eager or any(it.endswith(".py") for it in options["libraries"]):
            __import__("torch._dynamo")
        # Guards are slow in Python, so they are kept for code that `libtorch` cannot load.
        guards = (
            options["module"] == "python"
            and options["device"] == "cpu"
            and any(map(is_module, options["libraries"]))
        )
        described = describe(transform, loaded) | {"guards": guards}
        # The function transforms do not collect a device's late errors.
        described["transforms"] &= options["device"] == "cpu"
        if batch_caller:
            described |= describe_compiler(transform, versions()["build"], batch_caller.lines)
        description = json.dumps(described)
    place = torch.device(options["device"])
    accelerator = None if place == CPU else Device(place, options["device_memory_mb"])
    caller = Caller(transform, accelerator)
    decode = json.JSONDecoder().raw_decode
    encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

    def answer(line: bytes) -> str:
        request, _ = decode(line.decode())
        if "processor" in request:
            os.sched_setaffinity(0, [request["processor"]])
        if batch_caller and "programs" in request:
            batch_caller.compiler.tidy()
            caller.warnings.clear()
            return encode(batch_caller.answer(request))
        if "transform" in request:
            return encode(function_transforms.answer(request, place))
        if "case" in request:
            return encode(caller.answer(request))
        # A worker asks for the description first, and does not count the time that this takes.
        why_not = accelerator.start() if accelerator else None
        return encode({"error": why_not}) if why_not else description

    # So that no collection in a child touches, and so copies, what is loaded by now.
    gc.freeze()
    gc.enable()
    fork_server.serve(int(control), options["memory_mb"], answer, guards)
