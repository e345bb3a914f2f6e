"""The program after `torch.export` and its decompositions."""

import importlib
import re
import sys
from typing import Any

import torch

from . import Compiler, Function, Options, Stage, causes_of

EXPORT = Stage("export")
#: The exporter says that it cannot hold this program in a graph.
DECLINES = re.compile(
    r"DataDependent|DynamicOutputShape|Unsupported|UserError|ConstraintViolation|NotImplementedError"
)


class Module(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)


class Transform(Compiler):
    stages: tuple[Stage, ...] = (EXPORT, Stage("a decomposition"))
    has_strides = False

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if not hasattr(getattr(importlib.import_module("torch.export"), "Dim", None), "AUTO"):
            sys.exit(f"atenfuzz: the exporters need PyTorch 2.5 or later, not {torch.__version__}")

    def dynamic_shapes(self, inputs: list[Any]) -> Any:
        if not self.is_dynamic or not inputs:
            return None
        return (tuple([torch.export.Dim.AUTO] * it.dim() for it in inputs),)

    def exported(self, function: Function, inputs: list[Any]) -> Any:
        return torch.export.export(
            Module(function), tuple(inputs), dynamic_shapes=self.dynamic_shapes(inputs)
        )

    def compile(
        self, function: Function, inputs: list[Any], stage: Stage, is_batch: bool
    ) -> Function:
        program = self.exported(function, inputs)
        module: Function = (program if stage == EXPORT else program.run_decompositions()).module()
        return module

    def lacks(self, error: Exception) -> bool:
        # It refuses sizes for which it was not exported.
        is_guard = str(error).startswith(("Guard failed", "Expected input at"))
        return is_guard or any(DECLINES.search(type(it).__name__) for it in causes_of(error))
