"""What is done to a call before it runs.

The target NAME is the class `Transform` of NAME.py, with an underscore for a colon.
"""

from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


class Unsupported(Exception):
    """The target lacks something that the case needs."""


class Eager:
    """Eager PyTorch, through `torch.ops`."""

    #: Whether it is a second account of what eager does, which runs below autograd.
    mirrors_eager = False
    has_values = True
    #: Whether its outputs' strides mean anything. A decomposition's are a compiler's to choose.
    has_strides = True
    #: What made the last call, if not the overload itself.
    function = ""

    def find(self, overload: Any) -> Function | None:
        found: Function = overload
        return found

    def call(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Leaves in `args` and `kwargs` the tensors that were written to."""
        return function(*args, **kwargs)
