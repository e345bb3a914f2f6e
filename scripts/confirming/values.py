"""Outputs as plain Python values, and the ways in which two lists of them differ."""

import cmath
from dataclasses import dataclass
from typing import Any

import torch

from confirming import tensors
from confirming.tensors import Number

#: `torch.testing.assert_close`'s relative and absolute tolerances. Other dtypes compare exactly.
TOLERANCES = {
    torch.float16: (1e-3, 1e-5),
    torch.bfloat16: (1.6e-2, 1e-5),
    torch.float32: (1.3e-6, 1e-5),
    torch.float64: (1e-7, 1e-7),
    torch.complex32: (1e-3, 1e-5),
    torch.complex64: (1.3e-6, 1e-5),
    torch.complex128: (1e-7, 1e-7),
}
NUMBER_DTYPES = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    complex: torch.complex128,
}


@dataclass(frozen=True)
class Array:
    dtype: torch.dtype
    shape: list[int]
    #: Row-major. A finding holds only the first few hundred.
    elements: list[Number]


def of_output(output: Any) -> Array | None:
    """None for what has no plain elements."""
    if type(output) in NUMBER_DTYPES:
        return Array(NUMBER_DTYPES[type(output)], [], [output])
    if not isinstance(output, torch.Tensor) or output.layout != torch.strided:
        return None
    if output.is_quantized or output.is_meta or output.is_nested:
        return None
    if not tensors.fits_storage(output):
        return None
    elements = output.detach().resolve_conj().resolve_neg().flatten().tolist()
    return Array(output.dtype, list(output.shape), elements)


def of_stored(stored: Any) -> Array | None:
    if not isinstance(stored, dict):
        is_number = isinstance(stored, int | float | list) or stored in ("nan", "inf", "-inf")
        return of_output(tensors.number(stored)) if is_number else None
    dtype = getattr(torch, stored["dtype"])
    # Null stands for an unspecified element. The rest are the shortest decimals that round back.
    elements = [tensors.number(0 if value is None else value) for value in stored["data"]]
    return Array(dtype, stored["shape"], torch.tensor(elements, dtype=dtype).tolist())


def is_close(a: Number, b: Number, dtype: torch.dtype) -> bool:
    if a == b or (cmath.isnan(a) and cmath.isnan(b)):
        return True
    relative, absolute = TOLERANCES.get(dtype, (0, 0))
    return cmath.isfinite(a - b) and abs(a - b) <= absolute + relative * abs(b)


def differences(ours: list[Array | None], theirs: list[Array | None]) -> set[str]:
    """Each is named as the symptom that it would be."""
    if len(ours) != len(theirs):
        return {"count"}
    found = set()
    for a, b in zip(ours, theirs, strict=True):
        if a is None or b is None:
            continue
        if a.dtype != b.dtype:
            found.add("dtype")
        elif a.shape != b.shape:
            found.add("shape")
        elif not all(is_close(x, y, a.dtype) for x, y in zip(a.elements, b.elements, strict=False)):
            found.add("value")
    return found


def fingerprint(output: Any) -> str:
    """Equal only for equal values: unlike `==`, it takes a NaN for a NaN, and -0.0 not for 0.0."""
    return repr(of_output(output))
