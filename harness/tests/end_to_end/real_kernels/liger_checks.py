"""Six of Liger-Kernel's kernels, in Triton's interpreter. It needs TRITON_INTERPRET=1."""

import numpy as np
import torch
import torch.nn.functional as F
import triton.language as tl
from liger_kernel.ops import cross_entropy, geglu, layer_norm, rms_norm, softmax, swiglu
from triton.runtime import interpreter

# The interpreter has no libdevice, and leaves a float argument a Python number.
rms_norm.rsqrt = layer_norm.rsqrt = lambda x: tl.rsqrt(x)
geglu.tanh = lambda x: tl.tensor(
    interpreter.TensorHandle(np.tanh(x.handle.data), x.handle.dtype), x.type
)
convert = interpreter._implicit_cvt
interpreter._implicit_cvt = lambda it: (
    tl.tensor(interpreter.TensorHandle(np.array([it], np.float32), tl.float32), tl.float32)
    if isinstance(it, float)
    else convert(it)
)


def liger_softmax(x):
    return softmax.LigerSoftmaxFunction.apply(x)


def torch_softmax(x):
    return x.softmax(-1)


def liger_cross_entropy(logits, target):
    return cross_entropy.LigerCrossEntropyFunction.apply(logits, target, None)[0]


def torch_cross_entropy(logits, target):
    return F.cross_entropy(logits, target)


def liger_rms_norm(x, weight):
    return rms_norm.LigerRMSNormFunction.apply(x, weight, 1e-6, 0.0, "llama", False)


def torch_rms_norm(x, weight):
    return F.rms_norm(x, weight.shape, weight, 1e-6)


def liger_layer_norm(x, weight, bias):
    return layer_norm.LigerLayerNormFunction.apply(x, weight, bias, 1e-5)


def torch_layer_norm(x, weight, bias):
    return F.layer_norm(x, weight.shape, weight, bias)


def liger_swiglu(gate, up):
    return swiglu.LigerSiLUMulFunction.apply(gate, up)


def torch_swiglu(gate, up):
    return F.silu(gate) * up.view(gate.shape)


def liger_geglu(gate, up):
    return geglu.LigerGELUMulFunction.apply(gate, up)


def torch_geglu(gate, up):
    return F.gelu(gate, approximate="tanh") * up.view(gate.shape)


def trainable(*shape):
    return torch.randn(shape, requires_grad=True)


torch.manual_seed(0)
CHECKS = [
    (liger_softmax, torch_softmax, (trainable(2, 16),)),
    (liger_cross_entropy, torch_cross_entropy, (trainable(3, 16), torch.tensor([1, 15, 4]))),
    (liger_rms_norm, torch_rms_norm, (trainable(2, 16), trainable(16))),
    (liger_layer_norm, torch_layer_norm, (trainable(2, 16), trainable(16), trainable(16))),
    (liger_swiglu, torch_swiglu, (trainable(2, 16), trainable(2, 16))),
    (liger_geglu, torch_geglu, (trainable(2, 16), trainable(2, 16))),
]
