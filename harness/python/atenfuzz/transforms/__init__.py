"""What is done to a call, or to a whole program, before it runs.

The target NAME is the class `Transform` of NAME.py, with an underscore for a colon.
"""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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


class Options(NamedTuple):
    #: What follows the colon of `compile:BACKEND`.
    argument: str
    is_dynamic: bool
    device: str
    #: A folder of this installation's own, which outlasts the run.
    cache: str


class Stage(NamedTuple):
    """A step of a compiler, after which a program can be run."""

    name: str
    backend: str = ""


class Compiler(Eager):
    """Takes a whole program. The executor gives it many at once, as one function.

    Its constructor exits, and says what to install, if a tool is missing.
    """

    mirrors_eager = True
    has_gradients = False
    #: Whether what it makes can write to its inputs.
    writes_inputs = True
    #: In order. The last is the compiler itself.
    stages: tuple[Stage, ...]
    #: What a finding should say of it.
    build = ""
    #: Whether it may compile in the process that is forked later.
    may_warm_up = True

    def __init__(self, options: Options) -> None:
        self.options = options
        self.is_dynamic = options.is_dynamic

    def tidy(self) -> None:
        """Deletes the files of earlier programs."""

    def compile(
        self, function: Function, inputs: list[Any], stage: Stage, is_batch: bool
    ) -> Function:
        raise NotImplementedError

    def falls_back(self, error: Exception) -> bool:
        """Whether, left to its defaults, it would have run the program in eager mode instead."""
        return False

    def lacks(self, error: Exception) -> bool:
        """Whether the error says that it does not support the program."""
        return False


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, and then those that it wraps."""
    cause: BaseException | None = error
    while cause is not None:
        yield cause
        # Dynamo hides what a call on fake tensors has raised.
        hidden = cause.__context__ if type(cause).__name__ == "TorchRuntimeError" else None
        cause = getattr(cause, "inner_exception", None) or cause.__cause__ or hidden


def require(user: str, *packages: str) -> None:
    if missing := " ".join(it for it in packages if importlib.util.find_spec(it) is None):
        sys.exit(
            f"atenfuzz: {user} needs {missing}; run: {sys.executable} -m pip install {missing}"
        )
