"""How long `atenfuzz run` takes with no options, once it is built and on a new machine."""

import tempfile
import time
from pathlib import Path

from benchmarks.subject import ROOT, Figures, Subject, output_of

BASELINE_SECONDS = 5


def speed_of_machine(subject: Subject) -> Figures:
    rate = subject.python("benchmarks.python_loop", str(BASELINE_SECONDS))
    return {"python_cases_per_cpu_second": round(float(rate))}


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
    """In a new clone of the last commit, with empty caches of atenfuzz's and micromamba's."""
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        folder = Path(name)
        output_of(["git", "clone", "--quiet", str(ROOT), str(folder / "clone")])
        caches = ("ATENFUZZ_CACHE", "CONDA_PKGS_DIRS", "MAMBA_ROOT_PREFIX")
        variables = {cache: str(folder / cache) for cache in caches}

        def seconds_of(*arguments: str) -> int:
            start = time.monotonic()
            command = [str(folder / "clone/scripts/atenfuzz"), *arguments]
            output_of([*command, "--torch", subject.release], (0, 1), variables=variables)
            return round(time.monotonic() - start)

        setting_up = seconds_of("ops")
        running = seconds_of("run", "--out", str(folder / "reports"))
    return {
        "wall_seconds": setting_up + running,
        "wall_seconds_before_the_first_case": setting_up,
        **speed_of_machine(subject),
    }
