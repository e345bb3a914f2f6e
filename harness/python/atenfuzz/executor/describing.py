"""Describes what a call has left, in the terms of the protocol."""

import ctypes
import math
from typing import Any

import torch

from .special import dense_copy, form_of
from .tensors import DTYPE_NAMES, Json

#: Of each output. An expanded view can have any number of elements in a few bytes.
MAX_READ_BYTES = 1 << 20


def describe_tensor(
    tensor: torch.Tensor, has_values: bool, max_bytes: int = MAX_READ_BYTES
) -> Json | str:
    """What cannot be read is described in words."""
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        return "a tensor with no strides"
    if DTYPE_NAMES[tensor.dtype].startswith(("qint", "quint")):
        return "a view in a quantized dtype"
    if min(tensor.shape, default=0) < 0:
        return "a tensor with a negative size"
    size = tensor.numel() * tensor.element_size()
    if not 0 <= size <= max_bytes:
        return "a tensor too large to read"
    described: Json = {"dtype": DTYPE_NAMES[tensor.dtype], "shape": tensor.shape}
    if tensor.requires_grad:
        described["requires_grad"] = True
    if not has_values or size == 0:
        return described
    try:
        if not (tensor.is_cpu and tensor.is_contiguous()) or tensor.is_conj() or tensor.is_neg():
            tensor = tensor.detach().resolve_conj().resolve_neg().cpu().contiguous()
        address = tensor.data_ptr()
    except RuntimeError:
        address = 0
    if address == 0:
        return "a tensor whose values cannot be read"
    described["bytes"] = ctypes.string_at(address, size).hex()
    return described


class Describer:
    """Numbers storages as they appear. It holds each, so that no other gets its address."""

    def __init__(self, reads_special: bool, max_bytes: int = MAX_READ_BYTES) -> None:
        self.max_bytes = max_bytes
        self.reads_special = reads_special
        self.storages: dict[int, tuple[int, Any]] = {}

    def number_of(self, storage: Any) -> int:
        return self.storages.setdefault(storage._cdata, (len(self.storages), storage))[0]

    def placement_of(self, tensor: torch.Tensor) -> Json:
        storage = tensor.untyped_storage()
        return {
            "storage": self.number_of(storage),
            "storage_bytes": storage.nbytes(),
            "borrowed": not storage.resizable() if hasattr(storage, "resizable") else False,
            "strides": tensor.stride(),
            "offset": tensor.storage_offset(),
            "conj": tensor.is_conj(),
            "neg": tensor.is_neg(),
        }

    def describe(self, value: Any, has_values: bool = True, is_placed: bool = True) -> Any:
        if isinstance(value, torch.Tensor):
            described = describe_tensor(value, has_values, self.max_bytes)
            if isinstance(described, dict):
                if is_placed:
                    described["placement"] = self.placement_of(value)
            elif self.reads_special and has_values and form_of(value) != "strided":
                dense, form = dense_copy(value)
                described = described if dense is None else describe_tensor(dense, True)
                described = described if isinstance(described, dict) else {"unread": described}
                described["placement"] = {"form": form}
            return described
        if isinstance(value, complex):
            return [self.describe(value.real), self.describe(value.imag)]
        if isinstance(value, float) and not math.isfinite(value):
            return repr(value)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return "an integer that int64 cannot hold"
        is_plain = value is None or isinstance(value, (bool, int, float))
        return value if is_plain else "a value of another type"
