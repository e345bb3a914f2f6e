"""Tells from the compiler's stack which program of a batch it is working on."""

import re
from types import FrameType
from typing import Any

import torch.fx

from .program import NAME

PROGRAM_NAME = re.compile(rf"\b{NAME}\d+\b")
#: What PyTorch's passes call the node that they have in hand.
NODE_VARIABLES = ("n", "node")


def owner_of_node(node: Any) -> str | None:
    # Inductor's scheduler has nodes of its own, around a buffer that knows those it came from.
    origins = getattr(getattr(node, "node", None), "origins", None)
    for origin in origins or [node]:
        if isinstance(origin, torch.fx.Node) and (
            found := PROGRAM_NAME.search(origin.meta.get("stack_trace") or "")
        ):
            return found[0]
    return None


def owner_among(frames: list[FrameType]) -> str | None:
    """The name of a program's function. The innermost frame comes first."""
    for frame in frames:
        code = frame.f_code
        name = code.co_name
        if name == "step" and "self" in code.co_varnames:  # of Dynamo's interpreter
            name = getattr(frame.f_locals["self"], "f_code", code).co_name
        if PROGRAM_NAME.fullmatch(name):
            return name
        for variable in NODE_VARIABLES:
            if variable in code.co_varnames and (
                owner := owner_of_node(frame.f_locals.get(variable))
            ):
                return owner
    return None
