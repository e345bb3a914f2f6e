"""Writes the Python that repeats a finding of `check`."""

import dataclasses
import inspect
import keyword
import sys
import textwrap
from typing import Any

import torch

from ..executor.program import Source, literal
from .callables import name_of, operator_of, owner_of
from .gradients import grad_output
from .outcomes import Json
from .subject import Subject

ASSERT_CLOSE = "torch.testing.assert_close({}, {}, equal_nan=True)\n"
BACKWARD = """def backward(result, inputs):
    roots = [it for it in tree_leaves(result) if getattr(it, "requires_grad", False)]
    incoming = [grad_output(it, {layout!r}) for it in roots]
    leaves = [it for it in inputs if it.requires_grad]
    return torch.autograd.grad(roots, leaves, incoming, materialize_grads=True), incoming
"""
ASSERT_NO_ALIAS = """output, given = tree_leaves(got)[{output}], xs[{input}]
assert output.untyped_storage().data_ptr() != given.untyped_storage().data_ptr()
"""


def source_of(function: Any) -> tuple[str, str]:
    """An expression for the function, and the import or the comment that it needs."""
    if operator := operator_of(function):
        space = str(operator).partition(".")[0]
        line = f"import {space}" if space in sys.modules else f"# Register {operator} here."
        return f"torch.ops.{operator}", line
    name, owner = name_of(function), owner_of(function)
    name = "function" if keyword.iskeyword(name) else name
    module = getattr(owner, "__module__", None)
    if module == "__main__" or getattr(sys.modules.get(module or ""), name, None) is not owner:
        return name, f"# Define {name} here."
    return name if owner is function else f"{name}.apply", f"from {module} import {name}"


class Script:
    def __init__(self, subject: Subject, finding: Json, inputs: str) -> None:
        undefined: list[str] = []

        def as_source(value: Any) -> Any:
            if isinstance(value, (float, complex, torch.device)):
                return literal(value)
            if value is None or isinstance(value, (int, str, torch.dtype)):
                return value
            undefined.append(f"# Define argument{len(undefined)}, a {type(value).__name__}, here.")
            return Source(f"argument{len(undefined) - 1}")

        self.subject = dataclasses.replace(subject, leaves=list(map(as_source, subject.leaves)))
        self.finding = finding
        self.inputs = inputs
        self.function, line = source_of(subject.function)
        self.reference, other = source_of(subject.reference or subject.function)
        if self.reference in (self.function, "function") and subject.reference:
            self.reference, other = "reference", "# Define reference here."
        self.imports = ["import numpy as np"] * ("np." in inputs) + ["import torch", line, other]
        self.imports += undefined

    def call(self, function: str, tensors: str) -> str:
        args, kwargs = self.arguments(tensors)
        if len(args) == len(self.subject.names) and all(
            repr(it).startswith(tensors) for it in args
        ):
            args = (Source(f"*{tensors}"),)
        passed = [*map(repr, args), *(f"{name}={it!r}" for name, it in kwargs.items())]
        return f"{function}({', '.join(passed)})"

    def arguments(self, tensors: str) -> tuple[tuple[Any, ...], Json]:
        count = len(self.subject.names)
        return self.subject.arguments([Source(f"{tensors}[{i}]") for i in range(count)])

    def comparison(self) -> str:
        copies = "inputs()" if self.subject.reference else "[it.contiguous() for it in inputs()]"
        return (
            f"xs, same = inputs(), {copies}\n"
            f"got = {self.call(self.function, 'xs')}\n"
            f"expected = {self.call(self.reference, 'same')}\n"
        )

    def gradients(self) -> str:
        layout = self.finding["expected"].get("function", "contiguous")
        self.imports.append("from torch.utils._pytree import tree_leaves")
        functions = f"{inspect.getsource(grad_output)}\n\n{BACKWARD.format(layout=layout)}\n\n"
        both = "backward(got, xs)", "backward(expected, same)"
        return functions + self.comparison() + ASSERT_CLOSE.format(*both)

    def check_again(self) -> str:
        self.imports.insert(0, "import atenfuzz")
        args, kwargs = self.arguments("xs")
        sides = self.function + f", {self.reference}" * (self.subject.reference is not None)
        more = f", kwargs={kwargs!r}" if kwargs else ""
        cases = "" if self.finding["oracle"] == "state" else ", cases=0"
        return f"xs = inputs()\natenfuzz.check({sides}, example={args!r}{more}{cases})\n"

    def body(self) -> str:
        oracle, symptom = self.finding["oracle"], self.finding["symptom"]
        # Only the engine has the guard pages, and the series of calls.
        if oracle in ("state", "fake") or symptom in ("out-of-bounds-write", "uninitialised"):
            return self.check_again()
        if oracle == "backward":
            return self.gradients()
        call = f"xs = inputs()\ngot = {self.call(self.function, 'xs')}\n"
        if symptom == "aliasing" and "input" in self.finding["expected"]:
            self.imports.append("from torch.utils._pytree import tree_leaves")
            return call + ASSERT_NO_ALIAS.format_map(self.finding["expected"])
        if self.finding["kind"] != "mismatch":
            return f"{call}# If that returns, it needs guard pages:\n{self.check_again()}"
        if symptom in ("detached", "aliasing"):
            return self.check_again()
        if symptom == "mutation" and not self.subject.reference:
            return call + ASSERT_CLOSE.format("xs", "inputs()")
        return self.comparison() + ASSERT_CLOSE.format(
            *(("xs", "same") if symptom == "mutation" else ("got", "expected"))
        )

    def text(self) -> str:
        body = self.body()
        definitions = textwrap.indent(self.inputs, "    ")
        imports, names = "\n".join(dict.fromkeys(self.imports)), ", ".join(self.subject.names)
        return f"{imports}\n\n\ndef inputs():\n{definitions}    return [{names}]\n\n\n{body}"
