"""The call on tensors that have no values."""

import contextlib
import importlib
import re
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map

from . import Eager, Function

ABOUT_DEVICES = re.compile(r"\b(cpu|devices?|meta)\b", re.IGNORECASE)


class Transform(Eager):
    """Fake tensors give the outputs, since they know which device they stand for.

    They answer some calls without the meta kernel, so that is always asked too. If only one of
    them refuses, that is the outcome, and `function` tells harness/oracle/against.cpp that the
    other accepts: "meta" or "fake, not meta".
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
        try:
            with mode:
                result = function(*args, **kwargs)
        except Exception:
            self.function = "fake and meta"
            with contextlib.suppress(Exception):
                self.function = "fake, not meta" if meta_kernel_accepts(function, *real) else "fake"
            raise

        self.function = "meta"
        self.function = "fake and meta" if meta_kernel_accepts(function, *real) else "fake"
        return result


def meta_kernel_accepts(function: Function, args: list[Any], kwargs: dict[str, Any]) -> bool:
    """Raises its refusal. False if it has no answer."""
    leaves = tree_flatten((args, kwargs))[0]
    if not any(isinstance(it, (torch.Tensor, torch.device)) for it in leaves):
        return False  # the call would go to the CPU
    args, kwargs = tree_map(on_meta_device, (args, kwargs))
    try:
        function(*args, **kwargs)
    except RuntimeError as error:
        # Some arguments, such as lengths, belong on the CPU whatever the device of the others.
        if isinstance(error, NotImplementedError) or ABOUT_DEVICES.search(str(error)):
            return False
        raise
    return True


def on_meta_device(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("meta")
    if not torch.is_tensor(value):
        return value
    elements = value.untyped_storage().nbytes() // value.element_size()
    storage = torch.empty(elements, dtype=value.dtype, device="meta")
    # Detached, since some in-place calls refuse a view.
    return storage.as_strided(value.shape, value.stride(), value.storage_offset()).detach()
