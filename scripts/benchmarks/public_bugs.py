"""How many public bugs of a corpus a run finds, given only the operator's name."""

import json
import statistics
import sys
from dataclasses import replace

from benchmarks.subject import ROOT, BenchError, Figures, Json, Run, Subject

#: A run with more cases only adds to one with fewer, so the first that finds a bug times it.
CASE_COUNTS = (20, 80, 320, 1250, 5000)


def operator_of(case: Json) -> str:
    last = case.get("calls", [case])[-1]
    return str(last["op"]).removeprefix("aten::").partition(".")[0]


def first_run_to_find(subject: Subject, case: Json) -> Run | None:
    """A run finds the bug if it confirms a finding that the bug's own case gives too."""
    bug = case["bug"]
    shown = subject.replay([case], target=bug["target"]).confirmed
    wanted = {finding["id"] for finding in shown if finding["symptom"] in bug["symptoms"]}
    for cases in CASE_COUNTS if wanted else ():
        run = subject.execute(
            "run", ops=operator_of(case), cases=cases, target=bug["target"], jobs=subject.jobs
        )
        if wanted & run.confirmed_ids:
            return run
    return None


def measure(corpus: str, subject: Subject) -> Figures:
    """Each bug is sought on every release that has it, whatever `--torch` says."""
    files = sorted((ROOT / corpus).glob("pytorch-*.json"))
    stored = {file.stem: json.loads(file.read_bytes()) for file in files}
    cases = {name: case for name, case in stored.items() if subject.selects(operator_of(case))}
    if not cases:
        raise BenchError(f"{corpus} has no public bug of {subject.ops}")
    for release in sorted(
        {release for case in cases.values() for release in case["bug"]["present"]}
    ):
        replace(subject, release=release).prepare()

    runs: dict[tuple[str, str], Run | None] = {}
    for name, case in cases.items():
        for release in case["bug"]["present"]:
            run = runs[name, release] = first_run_to_find(replace(subject, release=release), case)
            verdict = f"found in {run.summary['cases_per_overload']} cases" if run else "missed"
            print(f"{name} on {release}: {verdict}", file=sys.stderr)
    missed = [search for search, run in runs.items() if run is None]
    summaries = [run.summary for run in runs.values() if run is not None]
    figures: Figures = {
        "bugs": len(cases),
        "found_on_every_release": len(cases) - len({name for name, _ in missed}),
        "searches": len(runs),
        "successful_searches": len(summaries),
    }
    for member in ("cases_per_overload", "cpu_seconds") if summaries else ():
        figures[f"median_{member}"] = round(statistics.median(s[member] for s in summaries), 2)
    return figures | {f"missed_{name}_on_{release}": 1 for name, release in missed}
