"""The gradients that flow into a backward. A reproducer has the source of `grad_output`."""

import torch


def grad_output(output: torch.Tensor, layout: str) -> torch.Tensor:
    values = (torch.arange(output.numel(), dtype=torch.float64) ** 2 * 0.7 + 1).cos()
    values = values.view(output.shape).to(output.device, output.dtype)
    if layout == "transposed" and output.dim() > 1:
        return values.mT.contiguous().mT
    if layout == "sliced":
        return torch.stack([-values, values], -1)[..., 1]
    if layout == "expanded":  # as the backward of a sum gives it
        return values.new_full((), 0.75).expand(output.shape)
    return values
