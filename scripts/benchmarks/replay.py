"""How long `replay` takes over stored cases, start-up included."""

import random
import tempfile
from pathlib import Path

from benchmarks.subject import Figures, Subject

CASES = 10_000
CORPORA = Path(__file__).resolve().parents[2] / "corpora"


def measure(subject: Subject) -> Figures:
    files = sorted(CORPORA.glob("seeds/*.jsonl"))
    seeds = [line for file in files for line in file.read_text().splitlines(keepends=True)]
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        stored = Path(folder, "cases.jsonl")
        stored.write_text("".join(random.Random(0).sample(seeds, CASES)))
        run = subject.execute("replay", str(stored), jobs=subject.jobs)
    return {
        "cases": run.summary["cases"],
        "overloads": len(run.summary["ops"]),
        "findings": run.summary["findings"],
        "wall_seconds": round(run.wall_seconds, 1),
    }
