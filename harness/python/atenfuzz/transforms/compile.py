"""The program under `torch.compile`."""

import importlib
import sys
from typing import Any

import torch

from . import Compiler, Function, Options, Stage, Unsupported, causes_of
from .inductor.environment import Inductor

DYNAMO = Stage("Dynamo", "eager")
AOT_AUTOGRAD = Stage("AOTAutograd", "aot_eager")
DECOMPOSITION = Stage("a decomposition", "aot_eager_decomp_partition")
STAGES = (DYNAMO, AOT_AUTOGRAD, DECOMPOSITION, Stage("Inductor", "inductor"))

#: Without `fullgraph`, Dynamo would answer each of these by running the call in eager mode.
GRAPH_BREAKS = {
    "DataDependentOutputException",
    "DynamicOutputShapeException",
    "GuardOnDataDependentSymNode",
    "Unsupported",
    "UnsupportedFakeTensorException",
    "UnsupportedOperatorException",
    "UserError",
}


class Transform(Compiler):
    has_gradients = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.dynamo = importlib.import_module("torch._dynamo")
        backend = options.argument or "inductor"
        if backend not in (known := self.dynamo.list_backends(exclude_tags=())):
            sys.exit(
                f"atenfuzz: no backend of torch.compile is named {backend!r}; --load the file "
                f"that registers it, or take one of {', '.join(known)}"
            )
        backends = [stage.backend for stage in STAGES]
        own = (DYNAMO, Stage(backend, backend))
        self.stages = STAGES[: backends.index(backend) + 1] if backend in backends else own
        # A backend of the user's may hand its graphs on to Inductor.
        self.inductor = Inductor(options) if backend not in backends[:-1] else None
        if self.inductor and backend == "inductor":
            self.build = self.inductor.start()
        # It may also start threads, or refuse any operator.
        self.may_warm_up = backend in backends
        self.dynamo.config.suppress_errors = False

    def tidy(self) -> None:
        if self.inductor:
            self.inductor.tidy()

    def compile(
        self, function: Function, inputs: list[Any], stage: Stage, is_batch: bool
    ) -> Function:
        # Old releases can trace only among the function's own globals.
        scope = function.__globals__
        scope["is_compiling"] = self.dynamo.is_compiling
        names = ", ".join(f"x{number}" for number in range(len(inputs)))
        exec(f"def traced({names}): return {function.__name__}({names}), is_compiling()", scope)
        compiled = torch.compile(
            scope["traced"], backend=stage.backend, fullgraph=True, dynamic=self.is_dynamic
        )
        if self.inductor:
            self.inductor.kernels.are_joined = is_batch

        def call(*given: Any) -> Any:
            results, was_traced = compiled(*given)
            if not was_traced:
                raise Unsupported("Dynamo ran the program without tracing it")
            return results

        return call

    def falls_back(self, error: Exception) -> bool:
        return any(type(cause).__name__ in GRAPH_BREAKS for cause in causes_of(error))
