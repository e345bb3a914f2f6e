"""How long a sweep of every overload takes, how much of it is accepted, and what it finds."""

from benchmarks.subject import Figures, Subject

CASES = 1000


def measure(subject: Subject) -> Figures:
    run = subject.execute("run", cases=CASES, ops=subject.ops, jobs=subject.jobs)
    summary = run.summary
    return {
        "wall_seconds": round(run.wall_seconds, 1),
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "overloads": len(summary["ops"]),
        "overloads_that_accepted_a_call": sum(op["accepted"] > 0 for op in summary["ops"].values()),
        "cases": summary["cases"],
        "accepted_percent": round(100 * summary["accepted"] / summary["cases"], 1),
        **run.figures_of_findings(),
    }
