"""How long `atenfuzz run` takes with no options, once it is built and on a new machine."""

import sys
import tempfile
import time

from benchmarks.subject import ROOT, Figures, Subject, output_of
from benchmarks.throughput import python_rate

BASELINE_SECONDS = 5


def speed_of_machine(subject: Subject) -> Figures:
    return {"python_cases_per_cpu_second": round(python_rate(subject, BASELINE_SECONDS))}


def measure(subject: Subject) -> Figures:
    run = subject.execute("run", jobs=subject.jobs)
    summary = run.summary
    public = {finding["root"] for finding in run.confirmed if finding["reach"] == "public"}
    return {
        "wall_seconds": round(run.wall_seconds, 1),
        "cpu_seconds": round(summary["cpu_seconds"], 1),
        "overloads": len(summary["ops"]),
        **run.figures_of_findings(),
        "public_roots": len(public),
        "exempt_percent": round(100 * summary["exempt_elements"] / summary["elements"], 1),
        **speed_of_machine(subject),
    }


def measure_first(subject: Subject) -> Figures:
    """The README's first commands, on a clone of the last commit and with empty caches."""
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        output_of(["git", "clone", "--quiet", str(ROOT), f"{folder}/clone"])
        output_of([sys.executable, "-m", "venv", f"{folder}/venv"])
        caches = ("ATENFUZZ_CACHE", "CONDA_PKGS_DIRS", "MAMBA_ROOT_PREFIX", "PIP_CACHE_DIR")
        variables = {cache: f"{folder}/{cache}" for cache in caches}

        def seconds_of(program: str, *arguments: str) -> int:
            start = time.monotonic()
            statuses = (0, 1) if program == "atenfuzz" else (0,)
            output_of([f"{folder}/venv/bin/{program}", *arguments], statuses, variables=variables)
            return round(time.monotonic() - start)

        installing = seconds_of("pip", "install", f"{folder}/clone")
        fetching = seconds_of("atenfuzz", "ops", "--torch", subject.release)
        running = seconds_of("atenfuzz", "run", "--torch", subject.release, f"--out={folder}/run")
    return {
        "wall_seconds": installing + fetching + running,
        "wall_seconds_to_install": installing,
        "wall_seconds_to_fetch_and_adapt_to_pytorch": fetching,
        **speed_of_machine(subject),
    }
