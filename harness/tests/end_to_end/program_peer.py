"""A peer that runs programs of three operators in NumPy. Its argument names a fault to have."""

import json
import sys

import numpy as np

FAULT = sys.argv[1]
OPERATORS = {
    "aten::t": lambda self: self.T.copy() if FAULT == "copies-views" else self.T,
    "aten::add_.Scalar": lambda self, other, alpha: np.add(self, other * alpha, out=self),
    "aten::neg": lambda self: self + 0 if FAULT == "wrong-neg" else -self,
}


def array_of(tensor):
    array = np.array(tensor["data"], tensor["dtype"])
    return array.reshape(tensor["shape"])


def tensor_of(array):
    return {"dtype": array.dtype.name, "shape": array.shape, "data": array.ravel().tolist()}


def answer(case):
    inputs = {name: array_of(tensor) for name, tensor in case.get("inputs", {}).items()}
    results = []

    def value_of(given):
        if not isinstance(given, dict):
            return given
        if "input" in given:
            return inputs[given["input"]]
        return results[given["result"]] if "result" in given else array_of(given)

    for call in case.get("calls", [case]):
        before = [list(map(tensor_of, inputs.values())), *([tensor_of(it)] for it in results)]
        results.append(OPERATORS[call["op"]](*map(value_of, call["args"].values())))
    reply = {"outcome": "result", "outputs": [tensor_of(results[-1])]}
    if "calls" in case and FAULT != "omits-before":
        reply["before"] = before[:1] if FAULT == "omits-results" else before
    return reply


for line in sys.stdin:
    request = json.loads(line)
    description = {"ops": list(OPERATORS), "programs": True}
    print(json.dumps(answer(request["case"]) if "case" in request else description), flush=True)
