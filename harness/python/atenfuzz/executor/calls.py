"""Makes the call of one case, and describes its outcome."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ..transforms import Eager, Unsupported
from .devices import Device, generator_on
from .errors import describe_error
from .tensors import (
    CPU,
    Json,
    describe_tensor,
    dtype_named,
    owner_of,
    view_of,
    with_flags,
    with_huge_gaps,
)

#: As the `libtorch` target seeds the default generator.
SEED = 1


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

    def __init__(self, request: Json, device: torch.device, transform: Eager) -> None:
        self.stored = request["case"]["args"]
        self.storages = iter(request["storages"])
        self.has_aliases = "aliases" in request
        self.targets_device = device
        self.device = CPU if "on_cpu" in request else device
        self.may_require_grad = not transform.mirrors_eager
        self.values: Json = {}

    def built(self, signature: Signature) -> Json:
        values, stored = self.values, self.stored
        for name in sorted(stored, key=self.is_alias) if self.has_aliases else stored:
            values[name] = self.convert(stored[name], signature.types.get(name, ""))
        return {name: values[name] for name in stored} if self.has_aliases else values

    def is_alias(self, name: str) -> bool:
        return any(isinstance(it, dict) and "alias" in it for it in flattened(self.stored[name]))

    def convert(self, value: Any, kind: str) -> Any:
        if isinstance(value, dict):
            if "alias" in value:
                tensor = view_of(self.values[value["alias"]], value)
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


class Caller:
    def __init__(self, transform: Eager, accelerator: Device | None) -> None:
        self.transform = transform
        self.accelerator = accelerator
        self.device = accelerator.device if accelerator else CPU
        self.overloads: dict[str, tuple[Any, Signature]] = {}
        self.warnings: list[str] = []
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_, **__: self.warnings.append(str(message))
        torch.set_warn_always(True)  # so that an outcome does not depend on earlier calls

    def answer(self, request: Json) -> Json:
        if self.accelerator and "on_cpu" not in request:
            huge = sum(it["size"] for it in request["storages"] if isinstance(it, dict))
            if huge > 0:
                with self.accelerator.room_for(huge):
                    return self.outcome_of(request)
        return self.outcome_of(request)

    def outcome_of(self, request: Json) -> Json:
        op = request["case"]["op"]
        if op not in self.overloads:
            overload = overload_named(op)
            self.overloads[op] = self.transform.find(overload), Signature(overload)
        function, signature = self.overloads[op]
        accelerator = None if "on_cpu" in request else self.accelerator
        try:
            values = Arguments(request, self.device, self.transform).built(signature)
            args, kwargs = signature.bind(values)
        except Unsupported as error:
            return describe_error(error)
        except RuntimeError as error:
            if accelerator is None:
                raise
            if "out of memory" not in str(error):
                raise OSError(f"cannot build the arguments of {op}: {error}") from error
            return describe_error(Unsupported("the device has no room for the arguments"))
        if "reseed" in request:
            # A call on the CPU may follow one that has left the device unusable.
            (torch.default_generator if "on_cpu" in request else torch).manual_seed(SEED)
        self.warnings = []
        try:
            result = self.transform.call(function, args, kwargs)
        except Exception as error:
            failure = accelerator.describe_error(error) if accelerator else describe_error(error)
            return {**failure, "function": self.transform.function}
        if accelerator and (pending := accelerator.pending_error()):
            return {**pending, "function": self.transform.function}
        outcome: Json = {
            "outcome": "result",
            "warnings": self.warnings,  # the backward may add to them
            "function": self.transform.function,
        }
        outcome["outputs"] = [self.describe(it) for it in signature.outputs(args, kwargs, result)]
        # Reading the outputs launches kernels too, whose error must not fall on the next call.
        if accelerator and (pending := accelerator.pending_error()):
            return {**pending, "function": self.transform.function}
        if "backward" in request:
            outcome["backward"] = self.differentiate(list(values.values()), result, accelerator)
        return outcome

    def describe(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return describe_tensor(value, self.transform.has_values)
        if isinstance(value, complex):
            return [self.describe(value.real), self.describe(value.imag)]
        if isinstance(value, float) and not math.isfinite(value):
            return repr(value)
        is_plain = value is None or isinstance(value, (bool, int, float))
        return value if is_plain else "a value of another type"

    def differentiate(self, arguments: list[Any], result: Any, device: Device | None) -> Json:
        """The gradients of a weighted sum: see `output_weight` in harness/case/observation.hpp."""
        leaves, roots = (
            [it for it in flattened(values) if torch.is_tensor(it) and it.requires_grad]
            for values in (arguments, result)
        )
        roots = [root for root in roots if not isinstance(describe_tensor(root, False), str)]
        if not leaves or not roots:
            return {"outcome": "result", "outputs": []}
        try:
            weights = [
                ((1 + torch.arange(root.numel()) % 5) / 4).view(root.shape).to(root)
                for root in roots
            ]
            gradients = torch.autograd.grad(roots, leaves, weights, allow_unused=True)
        except Exception as error:
            return device.describe_error(error) if device else describe_error(error)
        if device and (pending := device.pending_error()):
            return pending
        outcome = {"outcome": "result", "outputs": [self.describe(it) for it in gradients]}
        return (device and device.pending_error()) or outcome
