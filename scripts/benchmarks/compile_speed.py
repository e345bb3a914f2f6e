"""Programs compared under Inductor in a CPU second, beside `torch.compile` on each alone."""

import tempfile

from benchmarks.subject import Figures, Subject

#: Elementwise operators, reductions, products, copies and indexing.
OPS = "add,mul,sigmoid,where,sum,amax,softmax,mm,cat,index_select"
SECONDS = 120
PLAIN_PROGRAMS = 40


def measure(subject: Subject) -> Figures:
    """Ours includes the start-up, and making, judging and minimizing. The baseline has none."""
    with tempfile.TemporaryDirectory(prefix="bench-") as corpus:
        summary = subject.fuzz(
            subject.seconds or SECONDS,
            target="compile",
            ops=subject.ops or OPS,
            corpus=corpus,
            jobs=subject.jobs,
        ).summary
        plain = float(subject.python("benchmarks.compile_loop", corpus, str(PLAIN_PROGRAMS)))
    ours = summary["compared"] / summary["cpu_seconds"]
    return {
        "compared_programs": summary["compared"],
        "findings": summary["findings"],
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "programs_per_cpu_second": round(ours, 2),
        "plain_programs_per_cpu_second": round(plain, 2),
        "ratio_to_plain": round(ours / plain, 1),
    }
