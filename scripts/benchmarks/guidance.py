"""The blocks that a campaign reaches with its feedback and without, in the same time."""

from benchmarks.subject import Figures, Subject

SECONDS = 120
SEEDS = (1, 2, 3)


def measure(subject: Subject) -> Figures:
    figures: Figures = {}
    totals = {"blocks": 0, "none": 0}
    for seed in SEEDS:
        for guidance in totals:
            run = subject.fuzz(
                subject.seconds or SECONDS, guidance=guidance, seed=seed, jobs=subject.jobs
            )
            name = f"seed_{seed}_{'guided' if guidance == 'blocks' else 'unguided'}"
            figures[f"{name}_blocks"] = run.summary["blocks"]
            figures[f"{name}_cpu_seconds"] = round(run.summary["cpu_seconds"])
            figures[f"{name}_causes"] = len(run.summary["causes"])
            totals[guidance] += run.summary["blocks"]
    return {**figures, "ratio": round(totals["blocks"] / totals["none"], 2)}
