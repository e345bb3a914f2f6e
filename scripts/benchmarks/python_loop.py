"""The baseline for throughput: a plain differential test of torch against NumPy.

It runs for the CPU seconds given, in a release's Python, and prints its cases per CPU second.
"""

import random
import sys
import time

import numpy as np
import torch

PAIRS = [
    (torch.add, np.add),
    (torch.mul, np.multiply),
    (torch.maximum, np.maximum),
    (torch.atan2, np.arctan2),
    (torch.matmul, np.matmul),
]
MAX_RANK = 3
MAX_SIZE = 5
#: Reading the clock is a system call, which must not count against the baseline.
ROUNDS_PER_READING = 200

rng = random.Random(0)
values = np.random.default_rng(0)


def compare_each_operator() -> None:
    for in_torch, in_numpy in PAIRS:
        is_product = in_numpy is np.matmul
        rank = rng.randint(1 if is_product else 0, MAX_RANK)
        shape = [rng.randint(0, MAX_SIZE) for _ in range(rank)]
        other_shape = [shape[-1], rng.randint(0, MAX_SIZE)] if is_product else shape
        a = values.standard_normal(shape, dtype=np.float32)
        b = values.standard_normal(other_shape, dtype=np.float32)
        result = in_torch(torch.from_numpy(a), torch.from_numpy(b))
        # Only its cost matters here.
        np.allclose(result.numpy(), in_numpy(a, b))


def cases_per_cpu_second(seconds: float) -> float:
    cases = 0
    start = time.process_time()
    while (spent := time.process_time() - start) < seconds:
        for _ in range(ROUNDS_PER_READING):
            compare_each_operator()
        cases += ROUNDS_PER_READING * len(PAIRS)
    return cases / spent


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(cases_per_cpu_second(float(sys.argv[1])))
