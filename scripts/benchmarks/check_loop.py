"""Checks a share of corpora/kernels with the default settings, in a release's Python."""

import importlib
import json
import sys
import time

from benchmarks.subject import ROOT

sys.path[:0] = [str(ROOT / "harness/python"), str(ROOT / "corpora/kernels")]

import atenfuzz  # noqa: E402


def main(module: str, seeds: int, share: int, shares: int) -> None:
    kernels = importlib.import_module(module).KERNELS
    checks = [(it, seed) for it in kernels for seed in range(1 if it.fault else seeds)]
    for kernel, seed in checks[share::shares]:
        example, title, start = kernel.example(), None, time.monotonic()
        try:
            atenfuzz.check(kernel.kernel, kernel.reference, example=example, seed=seed)
        except atenfuzz.CheckFailed as failure:
            title = failure.findings[0]["title"]
        described = {"name": kernel.name, "seed": seed, "is_faulty": bool(kernel.fault)}
        print(json.dumps(described | {"title": title, "seconds": time.monotonic() - start}))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
