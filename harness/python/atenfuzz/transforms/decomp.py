"""The call's decomposition."""

import importlib
from typing import Any

from . import Eager, Function, Unsupported


class Transform(Eager):
    mirrors_eager = True
    has_strides = False

    def __init__(self) -> None:
        tables = importlib.import_module("torch._decomp").global_decomposition_table
        importlib.import_module("torch._refs")
        self.table = {**tables["pre_autograd"], **tables["post_autograd"]}

    def find(self, overload: Any) -> Function | None:
        found: Function | None = self.table.get(overload)
        return found

    def call(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        self.function = f"{function.__module__}.{function.__name__}"
        result = function(*args, **kwargs)
        if result is NotImplemented:
            raise Unsupported("the decomposition declines the call")
        return result
