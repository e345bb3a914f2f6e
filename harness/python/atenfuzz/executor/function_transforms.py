"""Runs a program under `vmap`, or differentiates it, as harness/execute/transform.hpp says."""

import re
from typing import Any

import torch

from ..transforms import Function, Unsupported
from .calls import SEED, weights_for
from .describing import Describer
from .errors import describe_error
from .program import Program
from .tensors import Json

#: The words in which PyTorch says that a transform is not there for an operator.
DECLINES = re.compile(
    r"vmap|[bB]atching rule|Batched\w*Tensor|NYI|not (yet )?implemented|does not support"
    r"|n't support|double backward.* not supported"
    r"|not differentiable|differentiate twice|functorch transforms|doesn't have storage"
)


def is_inexact(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def directions(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """As `direction_of` in harness/execute/transform.hpp."""
    made = []
    for number, tensor in enumerate(inputs):
        angles = (torch.arange(tensor.numel(), dtype=torch.float64) ** 2 + number + 1) * 0.7
        direction = torch.exp(1j * angles) if tensor.is_complex() else angles.cos()
        made.append(direction.view(tensor.shape).to(tensor.device, tensor.dtype))
    return tuple(made)


def tangent(function: Function, along: tuple[Any, ...]) -> Function:
    return lambda *inputs: torch.func.jvp(function, inputs, along)[1]


def gradient(scalar: Any, inputs: tuple[Any, ...], is_last: bool) -> list[Any]:
    found = [None] * len(inputs)
    if isinstance(scalar, torch.Tensor) and scalar.requires_grad:
        found = torch.autograd.grad(scalar, inputs, create_graph=not is_last, allow_unused=True)
    return [torch.zeros_like(x) if it is None else it for x, it in zip(inputs, found, strict=True)]


def forward_derivative(function: Function, inputs: tuple[Any, ...], order: int) -> Any:
    for _ in range(order):
        function = tangent(function, directions(inputs))
    return function(*inputs)


def reverse_derivative(function: Function, inputs: tuple[Any, ...], order: int) -> Any:
    outputs = function(*(it.requires_grad_() for it in inputs))
    # The square makes the first backward's own input depend on the program's.
    loss = sum((weights_for(it) * (it + 1) * (it + 1).conj()).real.sum() for it in outputs)
    first = gradient(loss, inputs, is_last=order == 1)
    if order == 1:
        return first
    slope = sum((it * v.conj()).real.sum() for it, v in zip(first, directions(inputs), strict=True))
    return gradient(slope, inputs, is_last=True)


def transformed(request: Json, device: torch.device) -> Any:
    program = Program(request, device)
    function, inputs = program.function(), program.inputs(request, may_require_grad=False)
    transform = request["transform"]
    if transform["kind"] == "vmap":
        in_dims = tuple(None if dim < 0 else dim for dim in transform["in_dims"])
        return torch.vmap(function, in_dims)(*inputs)
    specs = request["case"]["inputs"].values()
    varied = [number for number, spec in enumerate(specs) if "requires_grad" in spec]

    def of_varied(*values: Any) -> list[Any]:
        given = dict(enumerate(inputs)) | dict(zip(varied, values, strict=True))
        return list(filter(is_inexact, function(*given.values())))

    derivative = forward_derivative if transform["kind"] == "forward" else reverse_derivative
    return derivative(of_varied, tuple(inputs[it] for it in varied), transform["order"])


def answer(request: Json, device: torch.device) -> Json:
    torch.default_generator.manual_seed(SEED)
    try:
        outputs = transformed(request, device)
    except Exception as raised:
        # A warning that is given while an error is under way wraps that.
        cause = raised.__cause__ if isinstance(raised, SystemError) else None
        error = cause if isinstance(cause, Exception) else raised
        is_declined = DECLINES.search(str(error)) and "INTERNAL ASSERT" not in str(error)
        return describe_error(Unsupported(str(error)) if is_declined else error)
    described = [Describer(False).describe(readable(it), is_placed=False) for it in outputs]
    return {"outcome": "result", "outputs": described}


def readable(tensor: Any) -> Any:
    """Autograd has a tensor of zeros that holds no memory."""
    if not (torch.is_tensor(tensor) and tensor._is_zerotensor()):
        return tensor
    return torch.zeros(tensor.shape, dtype=tensor.dtype)
