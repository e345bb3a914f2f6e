"""A function, its reference, and where the tensors stand among their arguments."""

import contextlib
import ctypes
import inspect
import itertools
import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..executor.tensors import DTYPE_NAMES
from .outcomes import Json

Function = Callable[..., Any]

#: Of all the example's tensors together.
MAX_EXAMPLE_ELEMENTS = 1 << 20
#: A tensor of any other is passed on as it is.
VARIED_DTYPES = re.compile(r"bool|uint8|int(8|16|32|64)|b?float(16|32|64)|complex(64|128)")


@dataclass
class Subject:
    function: Function
    reference: Function | None
    assume: Function | None
    op: str
    #: Of the positional and the keyword arguments together, with None for each tensor that varies.
    leaves: list[Any]
    structure: Any
    #: For each of those tensors.
    positions: list[int]
    names: list[str]
    devices: list[str]

    def arguments(self, tensors: Sequence[Any]) -> tuple[tuple[Any, ...], Json]:
        leaves = list(self.leaves)
        for position, tensor in zip(self.positions, tensors, strict=True):
            leaves[position] = tensor
        args, kwargs = pytree.tree_unflatten(leaves, self.structure)
        return args, kwargs

    def schema(self) -> str:
        return f"{self.op}({', '.join(f'Tensor {it}' for it in self.names)}) -> Tensor[]"

    def device(self) -> str:
        return next((it for it in self.devices if it != "cpu"), "cpu")

    def integers(self) -> list[int]:
        return [it for it in self.leaves if type(it) is int and abs(it) < 2**62]


def operator_of(function: Any) -> Any:
    """The registered operator that the function is, if it is one."""
    function = getattr(function, "_opoverload", function)  # of `torch.library.custom_op`
    is_operator = isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket))
    return function if is_operator else None


def is_function_class(function: Any) -> bool:
    return isinstance(function, type) and issubclass(function, torch.autograd.Function)


def applied(function: Any) -> Any:
    return function.apply if is_function_class(function) else function


def owner_of(function: Any) -> Any:
    """The class, for an `autograd.Function`'s `apply`."""
    return function.__self__ if is_function_class(getattr(function, "__self__", None)) else function


def name_of(function: Any) -> str:
    function = operator_of(function) or owner_of(getattr(function, "func", function))
    name = getattr(function, "__name__", type(function).__name__).partition(".")[0]
    return re.sub(r"[^A-Za-z0-9_]", "", name) or "function"


def parameter_names(function: Any) -> list[str]:
    if operator := operator_of(function):
        schema = getattr(getattr(operator, "default", operator), "_schema", None)
        return [it.name for it in schema.arguments] if schema else []
    with contextlib.suppress(TypeError, ValueError):
        owner = owner_of(function)
        parameters = inspect.signature(getattr(owner, "forward", owner)).parameters.values()
        named = itertools.takewhile(lambda it: it.kind < it.VAR_POSITIONAL, parameters)
        return [it.name for it in named if it.name != "ctx"]
    return []


def is_varied(value: Any) -> bool:
    return (
        type(value) in (torch.Tensor, torch.nn.Parameter)
        and value.layout == torch.strided
        and not value.is_nested
        and VARIED_DTYPES.fullmatch(DTYPE_NAMES[value.dtype]) is not None
    )


def tensor_names(function: Any, args: tuple[Any, ...], kwargs: Json) -> list[str]:
    parameters = parameter_names(function)
    parameters += [f"arg{i}" for i in range(len(parameters), len(args))]
    names: list[str] = []
    for parameter, value in [*zip(parameters, args, strict=False), *kwargs.items()]:
        for number, _ in enumerate(filter(is_varied, pytree.tree_flatten(value)[0])):
            name = parameter if is_varied(value) else f"{parameter}{number}"
            is_usable = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
            is_free = name not in (*names, "torch", "np")
            names.append(name if is_usable and is_free else f"tensor{len(names)}")
    return names


def bytes_of_storage(tensor: torch.Tensor) -> bytes:
    flat = torch.empty(0, dtype=torch.uint8, device=tensor.device)
    flat = flat.set_(tensor.untyped_storage()).cpu()
    return ctypes.string_at(flat.data_ptr(), flat.numel()) if flat.numel() else b""


def stored(tensor: torch.Tensor) -> tuple[Json, str]:
    """As a case describes it, and its storage. A view of a far larger tensor is copied."""
    spec: Json = {"dtype": DTYPE_NAMES[tensor.dtype], "shape": list(tensor.shape)}
    if tensor.requires_grad:
        spec["requires_grad"] = True
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.numel() == 0:
        return spec, ""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    end = tensor.storage_offset() + 1 + sum((size - 1) * stride for size, stride in steps)
    if end > 4 * MAX_EXAMPLE_ELEMENTS:
        tensor, end = tensor.clone(memory_format=torch.contiguous_format), tensor.numel()
    if tensor.stride() != torch.empty(tensor.shape, device="meta").stride():
        spec["strides"] = tensor.stride()
    if tensor.storage_offset():
        spec["offset"] = tensor.storage_offset()
    return spec, bytes_of_storage(tensor.as_strided((end,), (1,), 0).clone()).hex()


def from_example(
    function: Function,
    reference: Function | None,
    assume: Function | None,
    args: tuple[Any, ...],
    kwargs: Json,
) -> tuple[Subject, Json]:
    """And the example, as a request of the peer protocol."""
    if not callable(function) or not (reference is None or callable(reference)):
        raise TypeError("the function and the reference must be callable")
    leaves, structure = pytree.tree_flatten((args, kwargs))
    positions = [i for i, leaf in enumerate(leaves) if is_varied(leaf)]
    tensors = [leaves[i] for i in positions]
    if not tensors:
        raise ValueError("example: it has no dense tensor to vary")
    if (count := sum(it.numel() for it in tensors)) > MAX_EXAMPLE_ELEMENTS:
        raise ValueError(
            f"example: it has {count:,} elements, and the limit is {MAX_EXAMPLE_ELEMENTS:,}; "
            "give a small one, since larger sizes are tried anyway"
        )
    subject = Subject(
        applied(function),
        applied(reference),
        assume,
        op=f"check::{name_of(function)}",
        leaves=[None if is_varied(it) else it for it in leaves],
        structure=structure,
        positions=positions,
        names=tensor_names(function, args, kwargs),
        devices=[str(it.device) for it in tensors],
    )
    specs, storages = zip(*map(stored, tensors), strict=True)
    case = {"op": subject.op, "args": dict(zip(subject.names, specs, strict=True))}
    return subject, {"case": case, "storages": storages}
