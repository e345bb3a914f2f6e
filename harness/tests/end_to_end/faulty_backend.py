"""The backend `planted` of `torch.compile`, which gives some operators other kernels."""

import os

import torch
import torch._dynamo

aten = torch.ops.aten


class HalfGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.neg()

    @staticmethod
    def backward(ctx, gradient):
        return gradient / -2


def refuse(x):
    raise ValueError("no kernel")


def last_of_ties(x, dim, keepdim=False):
    values, indices = x.flip(dim).median(dim, keepdim)
    return values, x.shape[dim] - 1 - indices


KERNELS = {
    # Faults.
    aten.sin.default: lambda x: x.sin() * 1.05,
    aten.cos.default: lambda x: x.cos().double(),
    aten.tan.default: lambda x: x.tan().flatten(),
    aten.exp.default: lambda x: x.exp().t().contiguous().t(),
    aten.alias_copy.default: lambda x: x,
    aten.abs.default: lambda x: x.abs_().clone(),
    aten.neg.default: HalfGradient.apply,
    aten.floor.default: refuse,
    aten.ceil.default: lambda x: os.abort(),
    aten.trunc.default: lambda x: x.trunc() + (len(x) == 19),
    aten.nanmedian.dim: lambda x, dim: (x.nanmedian(dim)[0], x.argmax(dim)),
    # Other answers that are right too.
    aten.sub.Tensor: lambda x, y: (x.double() - y.double()).to(x.dtype),
    aten.median.dim: last_of_ties,
}


@torch._dynamo.register_backend
def planted(module, example_inputs):
    class Interpreter(torch.fx.Interpreter):
        def call_function(self, target, args, kwargs):
            return KERNELS.get(target, target)(*args, **kwargs)

    return Interpreter(module).run
