"""A case as a plain Python function of its inputs, which a compiler or `torch.func` can take."""

import cmath
import functools
import itertools
import keyword
from collections.abc import Sequence
from typing import Any

import torch

from ..transforms import Function, Unsupported
from .arguments import Arguments, Signature, overload_named
from .tensors import Json

#: The name of a program's function begins so, and ends with its position in a batch.
NAME = "program_"


class Source(str):
    """An expression, which `repr` leaves as it is."""

    def __repr__(self) -> str:
        return self


def literal(value: Any) -> Any:
    """The value, or a `Source` if its own `repr` would not give it back."""
    if isinstance(value, list):
        return [literal(item) for item in value]
    if isinstance(value, complex):
        return Source(f"complex({literal(value.real)!r}, {literal(value.imag)!r})")
    if isinstance(value, float) and not cmath.isfinite(value):
        return Source(f"float({str(value)!r})")
    if isinstance(value, torch.device):
        return Source(f"torch.device({str(value)!r})")
    if isinstance(value, torch.Generator):
        raise Unsupported("a program that is compiled or transformed takes no generator")
    return value


def leaves(value: Any) -> list[Any]:
    """As `flattened`, in a form that every release can trace."""
    if not isinstance(value, (list, tuple)):
        return [value]
    found = []
    for item in value:
        found.extend(leaves(item))
    return found


@functools.cache
def look_up(op: str) -> tuple[Any, Signature]:
    if (overload := overload_named(op)) is None:
        raise Unsupported(f"this release has no {op}")
    return overload, Signature(overload)


class Program:
    """Its case holds tensors only as inputs. It returns a list: the case's `returns`."""

    def __init__(self, request: Json, device: torch.device, position: int = 0) -> None:
        case = request["case"]
        self.name = f"{NAME}{position}"
        self.device = device
        self.numbers = {name: number for number, name in enumerate(case.get("inputs", {}))}
        self.converter = Arguments(request, device, may_require_grad=False)
        self.scope: Json = {}
        self.results: list[list[str]] = []
        lines = [self.statement(call) for call in case.get("calls", [case])]
        returned = [self.referred(it) for it in case.get("returns", [])]
        lines.append(f"return {returned or self.last_results()}")
        parameters = ", ".join(f"x{number}" for number in self.numbers.values())
        self.source = "\n    ".join([f"def {self.name}({parameters}):", *lines]) + "\n"

    def function(self) -> Function:
        return define(self.name, [self], "")

    def inputs(self, request: Json, may_require_grad: bool) -> list[Any]:
        """Those of a request whose calls are this program's."""
        arguments = Arguments(request, self.device, may_require_grad)
        return list(arguments.define(request["case"].get("inputs", {}), {}).values())

    def statement(self, call: Json) -> str:
        overload, signature = look_up(call["op"])
        position = len(self.results)
        callee = f"op_{self.name}_{position}"
        self.scope[callee] = overload
        args, kwargs = signature.bind(
            {
                name: self.argument(value, signature.types.get(name, ""))
                for name, value in call["args"].items()
            }
        )
        passed = [repr(it) for it in args] + [
            f"{name}={it!r}"
            if name.isidentifier() and not keyword.iskeyword(name)
            else f"**{{{name!r}: {it!r}}}"
            for name, it in kwargs.items()
        ]
        self.results.append(signature.return_types)
        return f"r{position} = {callee}({', '.join(passed)})"

    def argument(self, value: Any, kind: str) -> Any:
        if isinstance(value, dict):
            return self.referred(value)
        if isinstance(value, list) and kind.startswith("Tensor") and "[" in kind:
            return [self.argument(item, "Tensor") for item in value]
        return literal(self.converter.convert(value, kind))

    def referred(self, reference: Json) -> Source:
        if "input" in reference:
            return Source(f"x{self.numbers[reference['input']]}")
        position = int(reference["result"])
        if self.results[position] == ["Tensor"]:
            return Source(f"r{position}")
        return Source(f"leaves(r{position})[{int(reference.get('output', 0))}]")

    def last_results(self) -> str:
        last = f"r{len(self.results) - 1}"
        if self.results[-1] == ["Tensor"]:
            return f"[{last}]"
        return f"leaves({last})" if self.results[-1] else "[]"


def define(name: str, programs: Sequence[Program], source: str) -> Function:
    """Each time with new code, since Dynamo keeps what it has compiled with the code."""
    scope: Json = {"torch": torch, "leaves": leaves, "__name__": __name__}
    for program in programs:
        scope |= program.scope
    exec("".join(program.source for program in programs) + source, scope)
    function: Function = scope[name]
    return function


def joint_function(programs: Sequence[Program]) -> Function:
    """Takes the inputs of all, and returns a list of results for each."""
    names = (f"x{number}" for number in itertools.count())
    inputs = [[next(names) for _ in program.numbers] for program in programs]
    calls = (f"{it.name}({', '.join(own)})" for it, own in zip(programs, inputs, strict=True))
    parameters = ", ".join(itertools.chain(*inputs))
    return define("batch", programs, f"def batch({parameters}):\n    return [{', '.join(calls)}]")
