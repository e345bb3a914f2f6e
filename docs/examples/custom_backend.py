"""A backend of `torch.compile` with one rewrite, which is wrong: it takes `x * 1` for `x`."""

from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo


def simplify(module: torch.fx.GraphModule, example_inputs: list[Any]) -> Callable[..., Any]:
    for node in module.graph.nodes:
        if node.target == torch.ops.aten.mul.Scalar and node.args[1] == 1:
            node.replace_all_uses_with(node.args[0])
    module.recompile()
    forward: Callable[..., Any] = module.forward
    return forward


torch._dynamo.register_backend(simplify)
