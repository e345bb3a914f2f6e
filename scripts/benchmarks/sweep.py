"""How long a sweep of every overload takes, how much of it is accepted, and what it finds."""

from benchmarks.subject import Figures, Subject

CASES = 1000


def operator_of(overload: str) -> str:
    return overload.partition(".")[0]


def measure(subject: Subject) -> Figures:
    run = subject.run(cases=CASES, ops=subject.ops, jobs=subject.jobs)
    summary = run.summary
    confirmed = [finding for finding in run.findings if finding["confirmed"]]
    unsafe = [finding for finding in confirmed if finding["kind"] in ("crash", "memory")]
    return {
        "wall_seconds": round(run.wall_seconds, 1),
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "overloads": len(summary["ops"]),
        "overloads_that_accepted_a_call": sum(op["accepted"] > 0 for op in summary["ops"].values()),
        "cases": summary["cases"],
        "accepted_percent": round(100 * summary["accepted"] / summary["cases"], 1),
        "operators_with_crash_or_memory_findings": len({operator_of(f["op"]) for f in unsafe}),
        "confirmed_findings": len(confirmed),
        "causes": len({finding["cause"] for finding in confirmed}),
    }
