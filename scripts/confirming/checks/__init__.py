"""Which check a finding gets. A check returns if the symptom shows, and raises NotShown if not."""

from collections.abc import Callable
from dataclasses import dataclass

from confirming.checks import backward, failures, memory, mismatches
from confirming.findings import Finding, NotShown
from confirming.guards import Guards

PLAIN = None
BACK = Guards()
FRONT = Guards(at_front=True)
VECTORS = Guards(vectors=True)


@dataclass(frozen=True)
class Check:
    run: Callable[[Finding], None]
    #: Tried in turn, each in a new process, until the symptom shows.
    settings: tuple[Guards | None, ...] = (PLAIN, BACK)
    #: The way of dying that is the symptom.
    death: str | None = None


BY_SYMPTOM = {
    "fatal-signal": Check(failures.dies, (PLAIN, BACK, FRONT, VECTORS), death="fatal-signal"),
    "out-of-bounds": Check(failures.dies, (PLAIN, BACK, FRONT, VECTORS), death="fatal-signal"),
    "exit": Check(failures.dies, death="exit"),
    "timeout": Check(failures.dies, death="timeout"),
    "internal-assert": Check(failures.internal_assert),
    "runaway-allocation": Check(failures.runaway_allocation),
    "out-of-bounds-write": Check(memory.out_of_bounds_write, (BACK, FRONT)),
    "shape-exceeds-storage": Check(memory.shape_exceeds_storage),
    "writes-read-only": Check(memory.writes_read_only),
    "uninitialised": Check(memory.uninitialised, (BACK,)),
    "resize-warning": Check(mismatches.resize_warning),
    "gradient": Check(backward.wrong_gradient),
    "detached": Check(backward.detached),
    "backward-fails": Check(failures.backward_fails),
}

BY_ORACLE = {
    "reference": Check(mismatches.with_reference),
    "variant": Check(mismatches.with_twin),
    "layout": Check(mismatches.with_twin),
    "batch": Check(mismatches.with_other_batch),
}


def check_for(finding: Finding) -> Check:
    if finding.device != "cpu":
        raise NotShown(f"it is from {finding.device}, and only the CPU is checked")
    if check := BY_SYMPTOM.get(finding.symptom) or BY_ORACLE.get(finding.oracle):
        return check
    raise NotShown("there is no check for this oracle and symptom")
