"""Builds the tensors of a case from their storage."""

import ctypes
import importlib.util
import itertools
import mmap
import operator
from typing import Any

import torch

from ..transforms import Unsupported

# PyTorch does not depend on NumPy.
np: Any = importlib.import_module("numpy") if importlib.util.find_spec("numpy") else None

Json = dict[str, Any]

#: Python names it only from 3.13 on.
MAP_NORESERVE = 0x4000
CPU = torch.device("cpu")
DTYPES = {name: it for name, it in vars(torch).items() if isinstance(it, torch.dtype)}
DTYPE_NAMES = {dtype: str(dtype).removeprefix("torch.") for dtype in DTYPES.values()}


def dtype_named(name: str) -> torch.dtype:
    if name not in DTYPES:
        raise Unsupported(f"this release has no {name}")
    return DTYPES[name]


def filled(tensor: torch.Tensor, storage: bytes) -> torch.Tensor:
    if storage:
        ctypes.memmove(tensor.data_ptr(), storage, len(storage))
    return tensor


def view_of(owner: torch.Tensor, spec: Json) -> torch.Tensor:
    """Autograd does not know that it is a view, just as for the `libtorch` target."""
    shape = spec["shape"]
    strides = spec.get("strides") or torch.empty(shape, device="meta").stride()
    tensor = torch.empty(0, dtype=dtype_named(spec["dtype"]), device=owner.device)
    return tensor.set_(owner.untyped_storage(), spec.get("offset", 0), shape, strides)


def from_numpy(spec: Json, storage: bytes) -> torch.Tensor:
    if np is None:
        raise Unsupported("NumPy is not installed")
    dtype_named(spec["dtype"])
    if "strides" not in spec and "offset" not in spec:
        return filled(torch.from_numpy(np.empty(spec["shape"], spec["dtype"])), storage)
    flat = np.frombuffer(storage, spec["dtype"]).copy()
    if "offset" in spec:  # NumPy itself never hands one over
        return view_of(torch.from_numpy(flat), spec)
    strides = [stride * flat.itemsize for stride in spec["strides"]]
    return torch.from_numpy(np.lib.stride_tricks.as_strided(flat, spec["shape"], strides))


def owner_of(spec: Json, storage: bytes, device: torch.device) -> torch.Tensor:
    is_cpu = device == CPU
    if is_cpu and "origin" in spec:
        return from_numpy(spec, storage)
    if is_cpu and "offset" not in spec:
        dtype = dtype_named(spec["dtype"])
        if "strides" in spec:
            return filled(torch.empty_strided(spec["shape"], spec["strides"], dtype=dtype), storage)
        return filled(torch.empty(spec["shape"], dtype=dtype), storage)
    return view_of(filled(torch.empty(len(storage), dtype=torch.uint8), storage).to(device), spec)


def reserved(size: int, device: torch.device) -> torch.Tensor:
    """Bytes that cost nothing until they are touched. A worker's cap counts no shared mapping."""
    if device != CPU:
        return torch.empty(size, dtype=torch.uint8, device=device)
    try:
        memory = mmap.mmap(-1, size, flags=mmap.MAP_SHARED | MAP_NORESERVE)
    except OSError as error:
        raise Unsupported("there is no address space for its huge gaps") from error
    return torch.frombuffer(memory, dtype=torch.uint8)


def with_huge_gaps(spec: Json, storage: Json, device: torch.device) -> torch.Tensor:
    """Filled by plain copies of bytes, since a strided copy is among the things under test."""
    flat = reserved(storage["size"], device)
    tensor = view_of(flat, spec)
    elements = bytes.fromhex(storage["elements"])
    size = tensor.element_size()
    source = filled(torch.empty(len(elements), dtype=torch.uint8), elements)
    for number, index in enumerate(itertools.product(*map(range, tensor.shape))):
        position = tensor.storage_offset() + sum(map(operator.mul, index, tensor.stride()))
        flat.narrow(0, position * size, size).copy_(source.narrow(0, number * size, size))
    return tensor


def with_flags(tensor: torch.Tensor, spec: Json, may_require_grad: bool) -> torch.Tensor:
    if "conj" in spec:
        torch._C._set_conj(tensor, True)
    if "neg" in spec:
        torch._C._set_neg(tensor, True)
    return tensor.requires_grad_() if may_require_grad and "requires_grad" in spec else tensor
