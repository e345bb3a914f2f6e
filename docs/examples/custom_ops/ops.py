"""The operator of ops.cpp, with its bug, defined in Python. It needs PyTorch 2.4."""

import torch


def rms_norm(x: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    """Divides each row by its root mean square. The rows lie along the last dimension."""
    if x.dtype != torch.float32:
        raise TypeError("rms_norm only supports float32")
    if x.dim() == 0:
        raise ValueError("rms_norm needs at least one dimension")
    width = x.shape[-1]
    rows = x.reshape(x.numel() // width, width)
    return (rows / (rows.square().mean(1, keepdim=True) + eps).sqrt()).reshape(x.shape)


torch.library.custom_op("example::rms_norm", rms_norm, mutates_args=())
