"""Cases compared with the reference in a CPU second, beside a Python loop that does the like."""

import math

from benchmarks.subject import Figures, Json, Subject

OPS = "add,mul,maximum,atan2,matmul"
#: As many as the Python loop's largest tensor has.
MAX_ELEMENTS = 125
SECONDS = 15
PILOT_CASES = 10_000


def summary_of(subject: Subject, target: str, cases: int) -> Json:
    run = subject.execute(
        "run",
        target=target,
        oracles="reference",
        max_elements=MAX_ELEMENTS,
        ops=OPS,
        cases=cases,
        jobs=1,
    )
    return run.summary


def long_enough_run(subject: Subject, target: str = "libtorch") -> Json:
    """Loading LibTorch is counted, so a short run understates the rate. It serves as a pilot."""
    cases = PILOT_CASES
    while (summary := summary_of(subject, target, cases))["cpu_seconds"] < 0.8 * SECONDS:
        cases = math.ceil(cases * SECONDS / summary["cpu_seconds"])
    return summary


def python_rate(subject: Subject, seconds: int) -> float:
    return float(subject.python("benchmarks.python_loop", str(seconds)))


def measure(subject: Subject) -> Figures:
    summary = long_enough_run(subject)
    ours = summary["compared"] / summary["cpu_seconds"]
    python = python_rate(subject, SECONDS)
    return {
        "compared_cases": summary["compared"],
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "cases_per_cpu_second": round(ours),
        "python_cases_per_cpu_second": round(python),
        "ratio_to_python": round(ours / python, 1),
        "peak_worker_mb": summary["peak_worker_mb"],
    }
