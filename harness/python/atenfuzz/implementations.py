"""The Python targets: each finds the function that stands for an overload."""

import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map

from .tensors import Unsupported

Function = Callable[..., Any]

ABOUT_DEVICES = re.compile(r"\b(cpu|devices?|meta)\b", re.IGNORECASE)


class Implementation:
    """Eager PyTorch, through `torch.ops`."""

    #: Whether it is a second account of what eager does, which runs below autograd.
    mirrors_eager = False
    has_values = True
    #: What made the last call, if not the overload itself.
    function = ""

    def find(self, overload: Any) -> Function | None:
        found: Function = overload
        return found

    def call(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Leaves in `args` and `kwargs` the tensors that were written to."""
        return function(*args, **kwargs)


class Decompositions(Implementation):
    mirrors_eager = True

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


class References(Decompositions):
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


class Meta(Implementation):
    """Fake tensors give the outcome, since they know which device they stand for.

    They answer some calls without the meta kernel, so that must accept the call too.
    """

    mirrors_eager = True
    has_values = False

    def __init__(self) -> None:
        self.mode = importlib.import_module("torch._subclasses.fake_tensor").FakeTensorMode
        self.call(torch.ops.aten.add.Tensor, [torch.ones(2), torch.ones(2)], {})  # imports the rest

    def call(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        mode = self.mode(allow_fallback_kernels=False)
        mode.cache_enabled = False  # an outcome must not depend on earlier calls
        real = (list(args), dict(kwargs))
        args[:], fake_kwargs = tree_map(
            lambda it: mode.from_tensor(it) if torch.is_tensor(it) else it, real
        )
        kwargs.update(fake_kwargs)
        self.function = "fake"
        with mode:
            result = function(*args, **kwargs)

        self.function = "meta"
        call_meta_kernel(function, *real)
        self.function = "fake"
        return result


def call_meta_kernel(function: Function, args: list[Any], kwargs: dict[str, Any]) -> None:
    leaves = tree_flatten((args, kwargs))[0]
    if not any(isinstance(it, (torch.Tensor, torch.device)) for it in leaves):
        return  # the call would go to the CPU
    args, kwargs = tree_map(on_meta_device, (args, kwargs))
    try:
        function(*args, **kwargs)
    except RuntimeError as error:
        # Some arguments, such as lengths, belong on the CPU whatever the device of the others.
        if not isinstance(error, NotImplementedError) and not ABOUT_DEVICES.search(str(error)):
            raise


def on_meta_device(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("meta")
    if not torch.is_tensor(value):
        return value
    elements = value.untyped_storage().nbytes() // value.element_size()
    storage = torch.empty(elements, dtype=value.dtype, device="meta")
    return storage.as_strided(value.shape, value.stride(), value.storage_offset())


IMPLEMENTATIONS: dict[str, Callable[[], Implementation]] = {
    "python": Implementation,
    "refs": References,
    "decomp": Decompositions,
    "meta": Meta,
}
