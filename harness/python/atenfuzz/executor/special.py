"""Reads sparse, quantized and nested tensors as dense ones, as adapter_special.hpp does."""

import torch

MOST_ELEMENTS = 1 << 20


def form_of(tensor: torch.Tensor) -> str:
    if tensor.is_quantized:
        return "quantized"
    if tensor.is_nested:
        return "nested"
    if tensor.is_sparse:
        return "COO"
    return "strided" if tensor.layout in (torch.strided, torch._mkldnn) else "compressed"


def is_malformed(tensor: torch.Tensor) -> bool:
    """Whether it is sparse, with indices that do not fit it."""
    try:
        if tensor.is_sparse:
            torch._validate_sparse_coo_tensor_args(
                tensor._indices(), tensor._values(), tensor.shape
            )
        elif form_of(tensor) == "compressed":
            indices = (
                (tensor.crow_indices(), tensor.col_indices())
                if tensor.layout in (torch.sparse_csr, torch.sparse_bsr)
                else (tensor.ccol_indices(), tensor.row_indices())
            )
            torch._validate_sparse_compressed_tensor_args(
                *indices, tensor.values(), tensor.shape, tensor.layout
            )
    except NotImplementedError:
        return False
    except (RuntimeError, ValueError):
        return True
    return False


def dense_copy(tensor: torch.Tensor) -> tuple[torch.Tensor | None, str]:
    """The copy, if it can be made, and the tensor's form."""
    form = form_of(tensor)
    try:
        with torch.no_grad():
            if tensor.numel() > MOST_ELEMENTS:
                return None, form
            if form == "quantized":
                return tensor.dequantize(), form
            if form != "nested":
                return (None, "malformed") if is_malformed(tensor) else (tensor.to_dense(), form)
            parts = tensor.unbind()
            if len({part.shape for part in parts}) > 1:
                return torch.cat([part.reshape(-1) for part in parts]), "ragged"
            return torch.stack(parts), form
    except (RuntimeError, IndexError, TypeError, ValueError):
        return None, form
