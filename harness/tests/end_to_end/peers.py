"""Small peers for `--against` and `--target`, and a case that they answer."""

import shlex
import sys

from support import ROOT, case, tensor

NUMPY_PEER = "exec:" + shlex.join([sys.executable, str(ROOT / "docs/examples/numpy_peer.py")])
ABS = case("abs", self=tensor([1], data=[-2.0]))


def shell_peer(on_case):
    return (
        f"""exec:read line; echo '{{"ops": ["aten::abs"]}}'; while read line; do {on_case}; done"""
    )


def answering(value):
    output = f'{{"dtype": "float32", "shape": [1], "data": [{value}]}}'
    return shell_peer(f"""echo '{{"outcome": "result", "outputs": [{output}]}}'""")
