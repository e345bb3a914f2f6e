"""A few of PyTorch's operators in NumPy, as a peer for atenfuzz. docs/targets.md has the protocol.

atenfuzz run --against 'exec:python docs/examples/numpy_peer.py'
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Json = dict[str, Any]

#: Each takes the schema's arguments, in their order.
OPERATORS: dict[str, Callable[..., Any]] = {
    "aten::abs": np.abs,
    "aten::atan2": np.arctan2,
    "aten::flip": np.flip,
    "aten::kron": np.kron,
    "aten::matmul": np.matmul,
    "aten::maximum": np.maximum,
    "aten::mul.Tensor": np.multiply,
    "aten::permute": np.transpose,
}


def array_of(tensor: Json) -> Any:
    """`data` holds the logical values, so the layout need not be looked at."""
    if "data" not in tensor:
        return np.zeros(tensor["shape"], tensor["dtype"])
    values = [float(number) for number in tensor["data"]]  # "nan" and "inf" are text
    return np.array(values, tensor["dtype"]).reshape(tensor["shape"])


def tensor_of(array: Any) -> Json:
    data = [it if np.isfinite(it) else repr(it) for it in array.ravel().tolist()]
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


def answer(op: str, args: Json) -> Json:
    tensors = [it for it in args.values() if not isinstance(it, list)]
    dtypes = {it["dtype"] if isinstance(it, dict) else None for it in tensors}
    if dtypes not in ({"float32"}, {"float64"}):
        return {"outcome": "unsupported", "message": "NumPy promotes dtypes in its own way"}
    try:
        result = OPERATORS[op](*(array_of(it) if it in tensors else it for it in args.values()))
    except (ValueError, OverflowError) as error:
        return {"outcome": "rejection", "error": type(error).__name__, "message": str(error)}
    return {"outcome": "result", "outputs": [tensor_of(np.asarray(result))]}


def main() -> None:
    np.seterr(all="ignore")
    description = {"ops": list(OPERATORS), "build": f"NumPy {np.__version__}"}
    for line in sys.stdin:
        request = json.loads(line)
        reply = answer(**request["case"]) if "case" in request else description
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
