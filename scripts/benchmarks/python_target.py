"""Cases in a CPU second through the `python` target, beside the `libtorch` target's."""

from benchmarks.subject import Figures, Subject
from benchmarks.throughput import long_enough_run


def measure(subject: Subject) -> Figures:
    python, libtorch = (
        summary["cases"] / summary["cpu_seconds"]
        for summary in (long_enough_run(subject, target) for target in ("python", "libtorch"))
    )
    return {
        "cases_per_cpu_second": round(python),
        "libtorch_cases_per_cpu_second": round(libtorch),
        "ratio_to_libtorch": round(python / libtorch, 2),
    }
