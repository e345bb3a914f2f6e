"""The roots and blocks that a campaign finds in the same time, with guidance and without."""

from collections import Counter

from benchmarks.subject import Figures, Subject

SECONDS = 600
SEEDS = (1, 2, 3)
GUIDANCE = {"guided": "blocks", "unguided": "none"}


def measure(subject: Subject) -> Figures:
    figures: Figures = {}
    totals: Counter[tuple[str, str]] = Counter()
    for seed in SEEDS:
        for side, guidance in GUIDANCE.items():
            run = subject.fuzz(
                subject.seconds or SECONDS, guidance=guidance, seed=seed, jobs=subject.jobs
            )
            found = {"roots": len(run.roots), "blocks": run.summary["blocks"]}
            figures[f"seed_{seed}_{side}_cpu_seconds"] = round(run.summary["cpu_seconds"])
            for name, count in found.items():
                figures[f"seed_{seed}_{side}_{name}"] = count
                totals[side, name] += count
    for name in ("roots", "blocks"):
        ratio = totals["guided", name] / max(totals["unguided", name], 1)
        figures[f"ratio_of_{name}"] = round(ratio, 2)
    return figures
