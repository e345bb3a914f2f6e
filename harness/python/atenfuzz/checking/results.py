"""Lists the tensors and numbers in what a function has returned."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import torch

from ..executor.tensors import np


def leaves_of(result: Any) -> list[Any]:
    """In an order that does not depend on that of a mapping's keys."""
    if dataclasses.is_dataclass(result):
        result = {it.name: getattr(result, it.name) for it in dataclasses.fields(result)}
    if isinstance(result, Mapping):
        result = [result[key] for key in sorted(result, key=repr)]
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in leaves_of(item)]
    if np and isinstance(result, (np.ndarray, np.generic)):
        return [torch.from_numpy(np.array(result))]
    is_sparse = isinstance(result, torch.Tensor) and result.layout != torch.strided
    return [result.to_dense() if is_sparse else result]
