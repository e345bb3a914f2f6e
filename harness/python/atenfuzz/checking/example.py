"""Takes the user's example apart into a `Subject`, and a case with its tensors."""

import keyword
import re
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..executor.tensors import DTYPE_NAMES
from .callables import applied, name_of, parameter_names
from .inputs import bytes_of_storage
from .outcomes import Json
from .subject import Function, Subject

#: Of all the example's tensors together.
MAX_EXAMPLE_ELEMENTS = 1 << 20
#: A tensor of any other dtype is passed on as it is.
VARIED_DTYPES = re.compile(r"bool|uint8|int(8|16|32|64)|b?float(16|32|64)|complex(64|128)")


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


def stored(tensor: torch.Tensor) -> tuple[Json, str]:
    """Gives its description in a case, and its storage. A view of a far larger one is copied."""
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
    """Gives the subject, and the example as a request of the peer protocol."""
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
