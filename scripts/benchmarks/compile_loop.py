"""The baseline for the speed of compiling: `torch.compile` on each of a corpus's programs.

It runs in a release's Python, and prints its programs per CPU second, after a warm-up.
"""

import contextlib
import json
import math
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from benchmarks.subject import ROOT, Json

sys.path.insert(0, str(ROOT / "harness/python"))

from atenfuzz.executor.program import Program
from atenfuzz.transforms.inductor.environment import sleef_preloaded, use_folder

WARM_UP_PROGRAMS = 3


def with_inputs_hoisted(case: Json) -> Json:
    inputs = dict(case.get("inputs", {}))

    def hoisted(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(hoisted, value))
        if not isinstance(value, dict) or "dtype" not in value:
            return value
        inputs[name := f"hoisted{len(inputs)}"] = value
        return {"input": name}

    calls = [
        {"op": call["op"], "args": {name: hoisted(it) for name, it in call["args"].items()}}
        for call in case.get("calls", [case])
    ]
    return {"inputs": inputs, "calls": calls, "returns": case.get("returns", [])}


def storage_of_zeros(spec: Json) -> str:
    """Values do not change what is compiled."""
    count = math.prod(spec["shape"])
    if count > 0 and "strides" in spec:
        count = 1 + sum((n - 1) * s for n, s in zip(spec["shape"], spec["strides"], strict=True))
    return "00" * int((count + spec.get("offset", 0)) * getattr(torch, spec["dtype"]).itemsize)


def compare(case: Json) -> None:
    request = {"case": case, "storages": list(map(storage_of_zeros, case["inputs"].values()))}
    program = Program(request, torch.device("cpu"))
    # A failure costs no more than a success, so it counts as a program.
    with contextlib.suppress(Exception):
        function = program.function()
        expected = function(*program.inputs(request, True))
        results = torch.compile(function, fullgraph=True)(*program.inputs(request, True))
        if losses := [it.sum().real for it in results if it.requires_grad]:
            sum(losses).backward()
        torch.testing.assert_close(results, expected, equal_nan=True)


def cpu_seconds_for(cases: list[Json]) -> float:
    start = sum(os.times()[:4])
    for case in cases:
        compare(case)
    return sum(os.times()[:4]) - start


def main(corpus: Path, count: int) -> None:
    lines = [line for it in sorted(corpus.glob("*.jsonl")) for line in it.read_text().splitlines()]
    cases = [with_inputs_hoisted(json.loads(line)) for line in lines if '"alias"' not in line]
    random.Random(0).shuffle(cases)
    # The compilers are then children, whose time is counted.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, sleef_preloaded():
        use_folder(Path(folder))
        cpu_seconds_for(cases[:WARM_UP_PROGRAMS])
        timed = cases[WARM_UP_PROGRAMS:][:count]
        print(len(timed) / cpu_seconds_for(timed))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
