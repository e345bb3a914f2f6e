"""The program after `torch.onnx.export`, as ONNX Runtime runs it."""

import functools
import importlib
import re
from typing import Any

import torch
from torch.utils._pytree import tree_unflatten

from . import Function, Options, Stage, Unsupported, causes_of, export, require

#: ONNX or its runtime has no such operator, or not for this dtype.
DECLINES = re.compile(
    r"DispatchError|NOT_IMPLEMENTED|Type Error: Type '\S+' of input parameter .* is invalid"
    r"|not (yet )?(supported|implemented)|[Uu]nsupported|not support",
)


class Transform(export.Transform):
    stages = (export.EXPORT, Stage("ONNX"))
    writes_inputs = False

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        require("--target onnx", "onnx", "onnxscript", "onnxruntime")
        self.runtime = importlib.import_module("onnxruntime")
        self.runtime.set_default_logger_severity(4)
        # Three quarters of an export go into making the same table of operators.
        registry = importlib.import_module("torch.onnx._internal.exporter._registration")
        table = registry.ONNXRegistry
        table.from_torchlib = staticmethod(functools.cache(table.from_torchlib))
        self.build = f"ONNX Runtime {self.runtime.__version__}"

    def session_of(self, model: Any) -> Any:
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = 1
        return self.runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def compile(
        self, function: Function, inputs: list[Any], stage: Stage, is_batch: bool
    ) -> Function:
        if stage == export.EXPORT:
            return super().compile(function, inputs, stage, is_batch)
        converted = torch.onnx.export(self.exported(function, inputs), dynamo=True, verbose=False)
        program = converted.exported_program
        *_, output = program.graph.nodes
        values: list[Any] = [getattr(it, "meta", {}).get("val") for it in output.args[0]]
        if not all(map(torch.is_tensor, values)) or len(values) == 0:
            raise Unsupported("a model returns tensors, and nothing else")
        if any(it.is_complex() for it in values):
            raise Unsupported("a model returns a complex number as two real ones")
        converted.initialize_inference_session(self.session_of)
        structure = program.call_spec.out_spec

        def call(*given: Any) -> Any:
            if self.is_dynamic:
                # The runtime does not check the sizes that the graph was made for.
                program.module()(*(it.clone() for it in given))
            # A tensor of the runtime's has no strides and no lazy sign.
            plain = [it.resolve_conj().resolve_neg().contiguous().clone() for it in given]
            results = converted(*plain)
            return tree_unflatten(results[len(results) - structure.num_leaves :], structure)

        return call

    def lacks(self, error: Exception) -> bool:
        return super().lacks(error) or any(
            DECLINES.search(f"{type(it).__name__}: {it}") for it in list(causes_of(error))[-1:]
        )
