"""The call's function in `torch._refs`."""

import importlib
import inspect
from typing import Any

from . import Function, decomp


class Transform(decomp.Transform):
    """As under `TorchRefsMode`, an overload that has no reference takes its decomposition."""

    def find(self, overload: Any) -> Function | None:
        return super().find(overload) or self.find_by_name(overload._schema)

    @staticmethod
    def find_by_name(schema: Any) -> Function | None:
        """The references of composite operators are in no table."""
        namespace, _, name = schema.name.partition("::")
        family, _, rest = name.partition("_")
        places = [("", name), (".nn.functional", name)]
        if family in ("fft", "linalg", "special"):
            places = [(f".{family}", rest)]
        for module, attribute in places if namespace == "aten" else []:
            found = getattr(importlib.import_module(f"torch._refs{module}"), attribute, None)
            if inspect.isfunction(found) and takes_arguments_of(found, schema):
                return found
        return None


def takes_arguments_of(function: Function, schema: Any) -> bool:
    """Whether the function has the schema's parameters, whatever it calls the tensors."""
    own = inspect.signature(function).parameters
    positional = [it for it in own.values() if it.kind == it.POSITIONAL_OR_KEYWORD]
    given = [argument for argument in schema.arguments if not argument.kwarg_only]
    return (
        function.__module__.startswith("torch._refs")
        and len(positional) >= len(given)
        and all(it.default is not it.empty for it in positional[len(given) :])
        and all(it.name in own for it in schema.arguments if it.kwarg_only)
        and all(
            "Tensor" in str(it.annotation)
            if "Tensor" in str(argument.type)
            else it.name == argument.name
            for it, argument in zip(positional, given, strict=False)
        )
    )
