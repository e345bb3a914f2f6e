"""A function, its reference, and where the tensors stand among their arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch.utils import _pytree as pytree

from .outcomes import Json

Function = Callable[..., Any]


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
