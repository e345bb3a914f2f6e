"""Watches the calls that a reference makes of torch's functions."""

from typing import Any

import torch
from torch.utils._pytree import tree_flatten


def is_index(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in (torch.int32, torch.int64)


def operator_name(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Empty if an option defines what the operator would otherwise leave open."""
    name = getattr(function, "__name__", "").partition(".")[0]
    if name == "__setitem__":
        is_indexed = any(map(is_index, tree_flatten(args[1])[0]))
        return "index_put" if is_indexed and torch.is_tensor(args[2]) else ""
    name = name.strip("_")
    is_defined = any(kwargs.get(it) for it in ("stable", "accumulate", "reduce")) or (
        name == "index_put" and args[-1] is True
    )
    writes_one_value = name == "scatter" and not torch.is_tensor(kwargs.get("src", args[-1]))
    return "" if is_defined or writes_one_value else name


def has_lost_write(name: str, args: tuple[Any, ...], result: Any) -> bool:
    """Whether a repeated index was given two values, of which either may win."""
    if name == "index_put":
        index = args[1] if result is None else tuple(args[1])
        written = (args[0] if result is None else result)[index]
    elif name in ("scatter", "index_copy"):
        written = (
            result.gather(*args[1:3]) if name == "scatter" else result.index_select(*args[1:3])
        )
    else:
        written = result.take(args[1])
    values = args[3 if name in ("scatter", "index_copy") else 2]
    if name == "scatter":
        values = values[tuple(map(slice, written.shape))]
    return not bool((written == values).all())


class Tracer(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, reads_values: bool) -> None:
        super().__init__()
        self.reads_values = reads_values
        self.names: set[str] = set()
        #: Whether every result has so few digits that none can have been rounded.
        self.is_exact = True
        self.has_nan = False
        self.has_race = False

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        self.names.add(name := operator_name(function, args, kwargs or {}))
        if self.reads_values and name in ("index_put", "index_copy", "scatter", "put"):
            # Its arguments may have been given by keyword, and then nothing is known.
            self.has_race |= len(args) < (3 if name.endswith("put") else 4) or has_lost_write(
                name, args, result
            )
        for value in tree_flatten(result)[0] if self.reads_values and "empty" not in name else []:
            if isinstance(value, torch.Tensor) and value.is_floating_point():
                wide = value.detach().double()
                self.has_nan |= bool(wide.isnan().any())
                digits = 64 if value.element_size() < 4 else 4096
                self.is_exact &= bool(
                    (wide.frexp()[0] * digits).nan_to_num(0, 0, 0).frac().eq(0).all()
                )
        return result


class OtherIndices(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Changes each index that one of these functions returns, if it was given equal elements.

    It reorders what an unsorted `topk` returns.
    """

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.names = names

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        name = operator_name(function, args, kwargs or {})
        if name == "topk" and (kwargs or {}).get("sorted", args[4:] != (False,)) is False:
            dim = (kwargs or {}).get("dim", args[2] if len(args) > 2 else -1)
            result = type(result)([it.roll(1, dim) for it in result])
        if name in self.names and args and args[0].detach().unique().numel() < args[0].numel():
            indices = (
                result if name == "argsort" else result[1] if isinstance(result, tuple) else None
            )
            if indices is not None:
                indices.copy_(indices == 0)
        return result
