"""Builds the tensors of a case with torch and NumPy."""

import ctypes
import itertools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from confirming import guards
from confirming.findings import Json

Number = bool | int | float | complex

#: The dtypes whose elements a case gives as unsigned integers.
UNINTERPRETED = re.compile(r"bits.*|float4.*|u?int[1-7]")


def number(stored: Any) -> Number:
    if isinstance(stored, list):
        return complex(float(stored[0]), float(stored[1]))
    return stored if isinstance(stored, int) else float(stored)


def strides_of(spec: Json) -> list[int]:
    shape = spec["shape"]
    if "strides" in spec:
        return list(spec["strides"])
    if spec.get("origin") == "numpy" and 0 in shape:
        return [0] * len(shape)
    return [math.prod(max(size, 1) for size in shape[dim + 1 :]) for dim in range(len(shape))]


def extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements of storage a view spans."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def zeros(spec: Json, shape: list[int]) -> torch.Tensor:
    if spec.get("origin") != "numpy":
        dtype = getattr(torch, spec["dtype"])
        with guards.aligned_to(torch.empty(0, dtype=dtype).element_size()):
            tensor = torch.empty(shape, dtype=dtype)
        # Not `zeros`, which some dtypes lack.
        ctypes.memset(tensor.data_ptr(), 0, tensor.untyped_storage().nbytes())
        return tensor
    array = np.zeros(shape, spec["dtype"])
    buffer = guards.zeroed_buffer(array.nbytes, array.itemsize)
    if buffer is not None:
        array = np.ndarray(shape, array.dtype, buffer, strides=array.strides)
    return torch.from_numpy(array)


def view_of(owner: torch.Tensor, spec: Json) -> torch.Tensor:
    tensor = torch.empty(0, dtype=getattr(torch, spec["dtype"]))
    offset = spec.get("offset", 0)
    return tensor.set_(owner.untyped_storage(), offset, spec["shape"], strides_of(spec))


def write_data(tensor: torch.Tensor, spec: Json) -> None:
    """Copies bytes: torch refuses to write to overlapping views, and `numpy()` pins a storage."""
    values = [number(value) for value in spec.get("data", [0] * tensor.numel())]
    dtype = tensor.dtype
    if UNINTERPRETED.fullmatch(spec["dtype"]):
        dtype = torch.uint8 if tensor.element_size() == 1 else torch.int32
    elif tensor.is_floating_point() or tensor.is_complex():
        values = [complex(value) if tensor.is_complex() else float(value.real) for value in values]
    if spec.get("conj"):
        values = [value.conjugate() for value in values]
    if spec.get("neg"):
        values = [-value for value in values]
    source = torch.tensor(values, dtype=dtype)
    item, strides = tensor.element_size(), tensor.stride()
    indices = itertools.product(*map(range, tensor.shape))
    for position, index in zip(range(len(values)), indices, strict=True):
        place = sum(i * stride for i, stride in zip(index, strides, strict=True))
        origin = source.data_ptr() + position * source.element_size()
        ctypes.memmove(tensor.data_ptr() + place * item, origin, item)


def allocate(spec: Json) -> torch.Tensor:
    if "strides" in spec or "offset" in spec:
        length = spec.get("offset", 0) + extent(spec["shape"], strides_of(spec))
        tensor = view_of(zeros(spec, [length]), spec)
    else:
        tensor = zeros(spec, spec["shape"])
    if tensor.numel() > 0 and spec.keys() & {"data", "conj", "neg"}:
        write_data(tensor, spec)
    return tensor


def build(spec: Json, owner: torch.Tensor | None = None) -> torch.Tensor:
    """`owner` is the argument whose storage an alias views."""
    tensor = allocate(spec) if owner is None else view_of(owner, spec)
    if spec.get("conj"):
        tensor = tensor.conj()
    if spec.get("neg"):
        tensor = torch._neg_view(tensor)
    return tensor.requires_grad_() if spec.get("requires_grad") else tensor


def fits_storage(tensor: torch.Tensor) -> bool:
    if tensor.layout != torch.strided or tensor.is_nested:
        return True
    if any(size < 0 for size in tensor.shape):
        return False
    if 0 in tensor.shape:
        return True
    if tensor.storage_offset() < 0 or any(stride < 0 for stride in tensor.stride()):
        return False
    length = tensor.storage_offset() + extent(tensor.shape, tensor.stride())
    return bool(length * tensor.element_size() <= tensor.untyped_storage().nbytes())
