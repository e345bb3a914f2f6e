"""Inspects what a user may pass as a function: a callable, an operator or an autograd class."""

import contextlib
import inspect
import itertools
import re
from typing import Any

import torch


def operator_of(function: Any) -> Any:
    """The registered operator that the function is, if it is one."""
    function = getattr(function, "_opoverload", function)  # of `torch.library.custom_op`
    is_operator = isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket))
    return function if is_operator else None


def is_function_class(function: Any) -> bool:
    return isinstance(function, type) and issubclass(function, torch.autograd.Function)


def applied(function: Any) -> Any:
    return function.apply if is_function_class(function) else function


def owner_of(function: Any) -> Any:
    """The class, for an `autograd.Function`'s `apply`."""
    return function.__self__ if is_function_class(getattr(function, "__self__", None)) else function


def name_of(function: Any) -> str:
    function = operator_of(function) or owner_of(getattr(function, "func", function))
    name = getattr(function, "__name__", type(function).__name__).partition(".")[0]
    return re.sub(r"[^A-Za-z0-9_]", "", name) or "function"


def parameter_names(function: Any) -> list[str]:
    if operator := operator_of(function):
        schema = getattr(getattr(operator, "default", operator), "_schema", None)
        return [it.name for it in schema.arguments] if schema else []
    with contextlib.suppress(TypeError, ValueError):
        owner = owner_of(function)
        parameters = inspect.signature(getattr(owner, "forward", owner)).parameters.values()
        named = itertools.takewhile(lambda it: it.kind < it.VAR_POSITIONAL, parameters)
        return [it.name for it in named if it.name != "ctx"]
    return []
