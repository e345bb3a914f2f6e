"""Writes a call's arguments as a case holds them."""

import math
from typing import Any

import torch

#: Larger samples are few, and would take most of the time and the disk.
MAX_ELEMENTS = 2048
MAX_RANK = 64
INT64 = range(-(2**63), 2**63)


class NotACase(Exception):
    """The call has an argument that a case cannot hold."""


def torch_name(value: object) -> str:
    return str(value).removeprefix("torch.")


def encode_number(number: complex) -> Any:
    if isinstance(number, complex):
        return [encode_number(number.real), encode_number(number.imag)]
    return number if math.isfinite(number) else str(number)


def encode_data(tensor: torch.Tensor) -> list[Any]:
    try:
        flat = tensor.detach().resolve_conj().resolve_neg().flatten()
        if not flat.isfinite().all():
            return [encode_number(value) for value in flat.tolist()]
        return list((torch.view_as_real(flat) if flat.is_complex() else flat).tolist())
    except RuntimeError as error:
        raise NotACase from error


def encode_tensor(tensor: torch.Tensor, with_data: bool) -> dict[str, Any]:
    is_dense = tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_nested)
    if not (is_dense and tensor.is_cpu) or tensor.numel() > MAX_ELEMENTS or tensor.ndim > MAX_RANK:
        raise NotACase
    stored: dict[str, Any] = {"dtype": torch_name(tensor.dtype), "shape": list(tensor.shape)}
    if not tensor.is_contiguous():
        stored["strides"] = list(tensor.stride())
    if tensor.storage_offset() != 0:
        stored["offset"] = tensor.storage_offset()
    if tensor.is_conj():
        stored["conj"] = True
    if tensor.is_neg():
        stored["neg"] = True
    if with_data:
        stored["data"] = encode_data(tensor)
    return stored


def encode(value: Any, with_data: bool) -> Any:
    match value:
        case None | str():
            return value
        case int() if value not in INT64:
            raise NotACase
        case int() | float() | complex():
            return encode_number(value)
        case list() | tuple():
            return [encode(item, with_data) for item in value]
        case torch.Tensor():
            return encode_tensor(value, with_data)
        case torch.dtype() | torch.layout() | torch.memory_format() | torch.device():
            return torch_name(value)
        case torch.Generator():
            return value.initial_seed() % INT64.stop
    raise NotACase
