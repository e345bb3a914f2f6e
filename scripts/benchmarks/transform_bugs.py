"""How many public bugs of compilers and transforms `fuzz` finds, given the operators' names."""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.subject import ROOT, BenchError, Figures, Json, Subject

SECONDS = 120


def operators_of(case: Json) -> list[str]:
    names = (call["op"].removeprefix("aten::").partition(".")[0] for call in case["calls"])
    return sorted(set(names))


def options_for(bug: Json) -> tuple[str, ...]:
    oracles = (f"--oracles={bug['oracle']}",) if "oracle" in bug else ()
    return (f"--target={bug['target']}", *oracles, *(("--dynamic",) if bug.get("dynamic") else ()))


def roots_on_replay(subject: Subject, cases: dict[Path, Json]) -> dict[Path, set[str]]:
    alike = defaultdict(list)
    for file, case in cases.items():
        alike[options_for(case["bug"])].append(str(file))
    roots = defaultdict(set)
    for options, files in alike.items():
        for finding in subject.execute("replay", *files, *options, jobs=subject.jobs).confirmed:
            file = Path(finding["source"].partition(":")[0])
            if finding["symptom"] in cases[file]["bug"]["symptoms"]:
                roots[file].add(finding["root"])
    return roots


def seconds_to_find(subject: Subject, case: Json, roots: set[str]) -> float | None:
    jobs = (f"--jobs={subject.jobs}",) if subject.jobs else ()
    return subject.seconds_to_find(
        lambda finding: finding.get("root") in roots,
        subject.seconds or SECONDS,
        f"--ops={','.join(operators_of(case))}",
        *options_for(case["bug"]),
        *jobs,
    )


def measure(corpus: str, subject: Subject) -> Figures:
    """A search finds a bug if it gives a root that the bug's own case gives too."""
    stored = {it: json.loads(it.read_bytes()) for it in sorted((ROOT / corpus).glob("*.json"))}
    cases = {
        file: case
        for file, case in stored.items()
        if subject.release in case["bug"]["present"]
        and any(map(subject.selects, operators_of(case)))
    }
    if not cases:
        raise BenchError(f"{corpus} has no bug of these operators in {subject.release}")
    roots = roots_on_replay(subject, cases)
    times = {}
    for file, case in cases.items():
        seconds = seconds_to_find(subject, case, roots[file]) if roots[file] else None
        verdict = f"found in {seconds:.0f} s" if seconds else "missed"
        print(f"{file.stem}: {verdict}; on replay: {sorted(roots[file])}", file=sys.stderr)
        if seconds:
            times[file] = seconds
    figures: Figures = {
        "bugs": len(cases),
        "reported_on_replay": sum(bool(roots[file]) for file in cases),
        "found": len(times),
    }
    if times:
        figures["median_seconds"] = round(statistics.median(times.values()))
    return figures | {f"missed_{file.stem}": 1 for file in cases if file not in times}
