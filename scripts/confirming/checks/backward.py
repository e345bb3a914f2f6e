"""Checks of gradients: against finite differences, and that there are any."""

import math
from typing import Any

import numpy as np
import torch

from confirming.call import Call, returning, tensors_in
from confirming.findings import Finding, Json, NotShown
from confirming.isolation import running_operator

#: A slope counts only if it is the same at both steps, and so is neither rounding nor a kink.
STEPS = (1e-5, 1e-4)
TOLERANCE = 1e-2


def roots(call: Call) -> list[torch.Tensor]:
    return [t for t in tensors_in(call.outputs) if t.requires_grad and t.layout == torch.strided]


def weights(root: torch.Tensor) -> torch.Tensor:
    """Unequal, since errors may cancel in a plain sum."""
    flat = (1 + torch.arange(root.numel(), dtype=torch.float64) % 5) / 4
    return flat.reshape(root.shape).to(root.dtype)


def gradients(call: Call) -> list[Any]:
    """Those of the weighted sum of the outputs, for each input that requires one."""
    outputs = roots(call)
    if not outputs or not call.leaves:
        return []
    seeds = [weights(output) for output in outputs]
    with running_operator():
        return list(torch.autograd.grad(outputs, call.leaves, seeds, allow_unused=True))


def index_of(tensor: torch.Tensor, element: int) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(element, tuple(tensor.shape)))


def height(case: Json, leaf: int, element: int, step: float) -> float:
    """The weighted sum of the outputs, with one element of one input moved."""
    call = Call(case)
    moved = call.leaves[leaf].detach()
    moved[index_of(moved, element)] += step
    if call.run().error is not None:
        raise NotShown(f"with the input moved by {step}, the call {call}")
    return math.fsum((weights(root) * root.detach()).sum().item().real for root in roots(call))


def agree(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 10)


def wrong_gradient(finding: Finding) -> None:
    case, leaf, element = finding.case, finding.actual["input"], finding.actual["element"]
    found = gradients(returning(case))
    if not found:
        raise NotShown("no output requires a gradient")
    gradient = found[leaf]
    computed = 0.0
    if gradient is not None:
        computed = gradient.to_dense()[index_of(gradient, element)].item().real
    fine, coarse = (
        (height(case, leaf, element, step) - height(case, leaf, element, -step)) / (2 * step)
        for step in STEPS
    )
    if not agree(fine, coarse):
        raise NotShown(f"finite differences do not settle: {fine:.6g} and {coarse:.6g}")
    if agree(computed, fine):
        raise NotShown(f"the gradient, {computed:.6g}, agrees with finite differences")


def detached(finding: Finding) -> None:
    if roots(returning(finding.case)):
        raise NotShown("an output requires a gradient")
    if not roots(returning(finding.expected["calls"][0], "the call with elements")):
        raise NotShown("no output requires a gradient when the tensors have elements, either")
