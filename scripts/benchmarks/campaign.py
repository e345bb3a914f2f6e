"""What ten minutes of `fuzz` reach and find, from an empty corpus."""

from benchmarks.subject import Figures, Subject

SECONDS = 600
LIBRARY = "libtorch_cpu.so"


def measure(subject: Subject) -> Figures:
    run = subject.fuzz(subject.seconds or SECONDS, jobs=subject.jobs)
    summary = run.summary
    return {
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "blocks": summary["blocks_by_library"][LIBRARY],
        "cases": summary["cases"],
        "calls_per_cpu_second": round(summary["calls"] / summary["cpu_seconds"]),
        "corpus": summary["corpus"],
        "peak_worker_mb": summary["peak_worker_mb"],
        **run.figures_of_findings(),
    }
