"""Turns the stored arguments of a case into those of Python's calls."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..transforms import Unsupported
from .devices import generator_on
from .special import is_malformed
from .tensors import (
    CPU,
    Json,
    dtype_named,
    owner_of,
    view_of,
    with_flags,
    with_huge_gaps,
)


def overload_named(op: str) -> Any:
    namespace, _, rest = op.partition("::")
    name, _, overload = rest.partition(".")
    try:
        return getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
    except (AttributeError, RuntimeError):
        return None


def is_written(parameter: Any) -> bool:
    return parameter.alias_info is not None and bool(parameter.alias_info.is_write)


def type_text(kind: Any) -> str:
    """As a schema spells it, which `str` does not: `Tensor?[]`."""
    if isinstance(kind, torch.OptionalType):
        return type_text(kind.getElementType()) + "?"
    if isinstance(kind, torch.ListType):
        return type_text(kind.getElementType()) + "[]"
    return "Scalar" if isinstance(kind, torch.NumberType) else str(kind)


def number(stored: Any) -> Any:
    if isinstance(stored, list):
        return complex(float(stored[0]), float(stored[1]))
    return float(stored) if isinstance(stored, str) else stored


#: For each type of a schema that JSON does not hold as Python wants it.
CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Tensor": number,
    "Scalar": number,
    "float": float,
    "ScalarType": dtype_named,
    "Layout": lambda name: getattr(torch, name),
    "MemoryFormat": lambda name: getattr(torch, name),
}


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from flattened(item)
    else:
        yield value


class Signature:
    """What a call needs of a schema, which is slow to ask."""

    def __init__(self, overload: Any) -> None:
        schema = overload._schema
        self.types = {it.name: type_text(it.real_type) for it in schema.arguments}
        self.defaults = {
            it.name: it.default_value for it in schema.arguments if it.has_default_value()
        }
        self.positional = [it.name for it in schema.arguments if not it.kwarg_only]
        self.written = [it.name for it in schema.arguments if is_written(it)]
        self.return_types = [type_text(it.real_type) for it in schema.returns]
        self.is_returned = [not is_written(it) for it in schema.returns]

    def bind(self, values: Json) -> tuple[list[Any], Json]:
        """As the dispatcher passes them on: by position, without the defaults at the end."""
        if not values.keys() <= self.types.keys() <= values.keys() | self.defaults.keys():
            raise Unsupported("the overload has other arguments in this release")
        names = list(self.positional)
        while names and names[-1] not in values:
            names.pop()
        kwargs = dict(values)
        return [
            kwargs.pop(name) if name in kwargs else self.defaults[name] for name in names
        ], kwargs

    def results(self, result: Any) -> list[Any]:
        return list(flattened(result)) if self.is_returned else []

    def outputs(self, args: list[Any], kwargs: Json, result: Any) -> list[Any]:
        """The arguments that the call writes, and then whatever else it returned."""
        arguments = dict(zip(self.positional, args, strict=False), **kwargs) if self.written else {}
        outputs = [
            it for name in self.written for it in flattened(arguments.get(name)) if it is not None
        ]
        if self.is_returned == [True] and isinstance(result, torch.Tensor):
            return [*outputs, result]
        if all(self.is_returned):
            return [*outputs, *flattened(result if self.is_returned else [])]
        if any(self.is_returned):
            outputs += flattened(
                [it for it, is_new in zip(result, self.is_returned, strict=False) if is_new]
            )
        return outputs


class Arguments:
    """The values of one request, as Python wants them."""

    def __init__(self, request: Json, device: torch.device, may_require_grad: bool) -> None:
        self.storages = iter(request["storages"])
        self.has_aliases = "aliases" in request
        self.targets_device = device
        self.device = CPU if "on_cpu" in request else device
        self.may_require_grad = may_require_grad
        #: What an alias or a reference may name: a program's inputs, or else the call's arguments.
        self.named: Json = {}
        #: What each call of a program has returned, with lists flattened.
        self.results: list[list[Any]] = []

    def define(self, stored: Json, types: dict[str, str]) -> Json:
        """Builds named values, each after the one whose storage it views."""

        def is_alias(name: str) -> bool:
            return any(isinstance(it, dict) and "alias" in it for it in flattened(stored[name]))

        for name in sorted(stored, key=is_alias) if self.has_aliases else stored:
            self.named[name] = self.convert(stored[name], types.get(name, ""))
        return {name: self.named[name] for name in stored} if self.has_aliases else self.named

    def of_program(self, stored: Json, types: dict[str, str]) -> Json:
        return {name: self.convert(value, types.get(name, "")) for name, value in stored.items()}

    def referred(self, reference: Json) -> Any:
        if "input" in reference:
            return self.named[reference["input"]]
        results, position = self.results[reference["result"]], reference.get("output", 0)
        if position >= len(results) or not torch.is_tensor(results[position]):
            raise Unsupported(f"call {reference['result']} has no tensor for its output {position}")
        if is_malformed(results[position]):
            raise Unsupported("the indices of a sparse result do not fit it")
        return results[position]

    def convert(self, value: Any, kind: str) -> Any:
        if isinstance(value, dict):
            if "dtype" not in value:
                return self.referred(value)
            if "alias" in value:
                tensor = view_of(self.named[value["alias"]], value)
            elif isinstance(storage := next(self.storages), str):
                tensor = owner_of(value, bytes.fromhex(storage), self.device)
            else:
                tensor = with_huge_gaps(value, storage, self.device)
            return with_flags(tensor, value, self.may_require_grad)
        if value is None:
            return None
        if "[" in kind:
            return [self.convert(item, kind.partition("[")[0]) for item in value]
        if kind.startswith("Device"):
            named = torch.device(value)
            return self.device if named == self.targets_device else named
        if kind.startswith("Generator"):
            return generator_on(self.device).manual_seed(value)
        conversion = CONVERSIONS.get(kind.rstrip("?"))
        return conversion(value) if conversion else value
