"""Whether a gate fails for broken kernels, and passes for healthy ones."""

import json
import re
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.planted import compile_library
from benchmarks.subject import ROOT, BenchError, Figures, Option, Run, Subject

KNOWN = ROOT / "corpora/known"
GATES: dict[str, dict[str, Option]] = {
    "known": {"known": str(KNOWN)},
    "baseline": {"baseline": "libtorch"},
}
#: As many as the default run gives each overload.
CASES = 120

#: The values of PLANTED_FAULT, each with the overload to test.
NAMED_FAULTS = {
    "add_one:gelu": "gelu.default",
    "negate:special_bessel_j0": "special_bessel_j0.default",
    "segfault:_fft_r2c": "_fft_r2c.default",
    "summed_huber_loss_has_the_gradient_of_delta_one": "huber_loss.default",
}
#: Overloads whose operators have faults of their own, behind which a gross one could hide.
WITH_KNOWN_FAULTS = """
    _adaptive_avg_pool3d _upsample_bicubic2d_aa _upsample_bilinear2d_aa addbmm avg_pool3d
    binary_cross_entropy cov diff fmod.Tensor grid_sampler_2d grid_sampler_3d hardswish heaviside
    i0 igamma ldexp.Tensor linalg_matrix_exp log1p logcumsumexp median.dim mse_loss
    multi_margin_loss pixel_unshuffle polygamma prod remainder.Tensor sign sinh soft_margin_loss
    take_along_dim
"""
EVERYDAY = """
    add argmax bmm cat clamp conv2d cross_entropy_loss cumsum div embedding exp gather gelu
    index_select layer_norm linear log matmul max_pool2d mean mul relu sigmoid softmax sort sqrt sum
    tanh topk where
"""


def new_roots(run: Run) -> int:
    return sum(root["new"] > 0 for root in run.summary["roots"])


def gross_faults() -> dict[str, str]:
    entries = (
        entry for file in KNOWN.glob("*.json") for entry in json.loads(file.read_bytes())["entries"]
    )
    # A reason begins with an overload, and a root mostly names an operator.
    named = set(
        re.findall(r"\w+", " ".join(f"{it['root']} {it['reason'].split()[0]}" for it in entries))
    )
    faults = {}
    for overload in WITH_KNOWN_FAULTS.split():
        if overload.partition(".")[0] not in named:
            raise BenchError(f"{KNOWN} has no root in {overload}")
        faults[f"add_one:{overload}"] = overload if "." in overload else f"{overload}.default"
    return faults


def measure_broken(subject: Subject) -> Figures:
    """A fault fails a gate if the run has a new finding, and has none without the fault."""
    faults = NAMED_FAULTS | gross_faults()
    faults = {name: op for name, op in faults.items() if subject.selects(op.partition(".")[0])}
    figures: Figures = {"faults": len(faults)}
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        library = compile_library(subject, Path(folder))
        for gate, options in GATES.items():
            healthy = subject.execute(
                "run", watch=None, ops=",".join(faults.values()), cases=CASES, **options
            )
            noisy = {it["op"] for it in healthy.confirmed if not (it["known"] or "inherited" in it)}
            for name, op in faults.items():
                faulty = replace(subject, variables={"PLANTED_FAULT": name})
                run = faulty.execute(
                    "run", watch=None, ops=op, cases=CASES, load=library, **options
                )
                fails = new_roots(run) > 0 and noisy.isdisjoint(run.summary["ops"])
                label = f"fail_under_{gate}" if fails else f"missed_{name}_under_{gate}"
                figures[label] = figures.get(label, 0) + 1
    return figures


def measure_everyday(subject: Subject) -> Figures:
    operators = [op for op in EVERYDAY.split() if subject.selects(op)]
    failing = [
        op for op in operators if new_roots(subject.execute("run", ops=op, known=str(KNOWN)))
    ]
    figures: Figures = {"operators": len(operators), "pass": len(operators) - len(failing)}
    return figures | {f"fails_{op}": 1 for op in failing}


def sweeps(subject: Subject, seeds: range, **options: Option) -> list[Run]:
    runs = []
    for seed in seeds:
        run = subject.execute(
            "run", watch=None, ops=subject.ops, seed=seed, jobs=subject.jobs, **options
        )
        print(f"seed {seed}: {new_roots(run)} new roots, {run.wall_seconds:.0f} s", file=sys.stderr)
        runs.append(run)
    return runs


def measure_fresh_seeds(subject: Subject) -> Figures:
    """The list was made with none of these seeds."""
    runs = sweeps(subject, range(101, 104), **GATES["known"])
    return {"seeds": len(runs), "median_new_roots": statistics.median(map(new_roots, runs))}


def measure_baseline(subject: Subject) -> Figures:
    """The release is its own baseline. The first seed is also run without one, for the time."""
    runs = sweeps(subject, range(11, 21), **GATES["baseline"])
    [alone] = sweeps(subject, range(11, 12))
    return {
        "seeds": len(runs),
        "pass": sum(new_roots(run) == 0 for run in runs),
        "time_ratio": round(runs[0].wall_seconds / alone.wall_seconds, 2),
    }
