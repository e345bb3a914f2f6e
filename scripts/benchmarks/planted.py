"""How many of the faults of harness/tests/planted a run finds, given only the operator's name."""

import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which

from benchmarks.subject import ROOT, BenchError, Figures, Json, Subject, output_of

#: A run with more cases only adds to one with fewer, so the long one is made only after a miss.
FEW_CASES, MANY_CASES = 100, 5000
SOURCES = sorted(ROOT.glob("harness/tests/planted/*.cpp"))
PLANT = re.compile(
    r'^PLANT(_IN_PROGRAM)?\(\s*(\w+),\s+"(\w+)[\w.]*",\s+"([\w|-]+)"(?:,\s+"(\w+)")?\)',
    re.MULTILINE,
)
CALLS_IN_A_PROGRAM = 4


@dataclass(frozen=True)
class Fault:
    name: str
    operator: str
    symptoms: list[str]
    calls: int | None


@dataclass(frozen=True)
class Catch:
    cases: int
    oracle: str


def read_faults() -> list[Fault]:
    text = "".join(source.read_text() for source in SOURCES)
    faults = [
        Fault(
            name,
            tested or overridden,
            symptoms.split("|"),
            CALLS_IN_A_PROGRAM if in_program else None,
        )
        for in_program, name, overridden, symptoms, tested in PLANT.findall(text)
    ]
    if len(faults) != text.count("\nPLANT"):
        raise BenchError("a PLANT line of harness/tests/planted is not as plant.hpp describes")
    return faults


def compile_library(subject: Subject, folder: Path) -> str:
    unit, library = folder / "faults.cpp", str(folder / "libfaults.so")
    unit.write_text("".join(f'#include "{source}"\n' for source in SOURCES))
    # It is loaded after LibTorch, which then provides its symbols.
    flags = ["-std=c++20", "-shared", "-fPIC", "-isystem", str(subject.installation / "include")]
    output_of([which("clang++") or "c++", *flags, str(unit), "-o", library])
    return library


def needs_the_fault(subject: Subject, finding: Json, library: str) -> bool:
    """Whether the symptom goes when no fault is live. If it stays, the bug is LibTorch's own."""
    control = subject.replay([finding["case"]], load=library)
    return all(other["symptom"] != finding["symptom"] for other in control.findings)


def search(subject: Subject, fault: Fault, library: str) -> Catch | None:
    faulty = replace(subject, variables={"PLANTED_FAULT": fault.name})
    for cases in (FEW_CASES, MANY_CASES):
        run = faulty.execute(
            "run",
            ops=fault.operator,
            cases=cases,
            calls=fault.calls,
            load=library,
            jobs=subject.jobs,
        )
        for finding in sorted(run.confirmed, key=lambda finding: (-finding["hits"], finding["id"])):
            if finding["symptom"] in fault.symptoms and needs_the_fault(subject, finding, library):
                print(f"{fault.name}: {finding['hits']} hits in {cases} cases", file=sys.stderr)
                return Catch(cases, finding["oracle"])
    print(f"{fault.name}: missed", file=sys.stderr)
    return None


def measure(subject: Subject) -> Figures:
    faults = [fault for fault in read_faults() if subject.selects(fault.operator)]
    if not faults:
        raise BenchError(f"no fault is planted in {subject.ops}")
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        library = compile_library(subject, Path(folder))
        searches = {fault.name: search(subject, fault, library) for fault in faults}
    catches = [catch for catch in searches.values() if catch is not None]
    by_oracle = Counter(catch.oracle for catch in catches)
    return {
        "faults": len(faults),
        "found": len(catches),
        "found_percent": round(100 * len(catches) / len(faults), 1),
        f"found_in_{FEW_CASES}_cases": sum(catch.cases == FEW_CASES for catch in catches),
        **{f"found_by_{oracle}": count for oracle, count in sorted(by_oracle.items())},
        **{f"missed_{name}": 1 for name, catch in searches.items() if catch is None},
    }
