"""Runs in a release's Python: reads findings from standard input, and prints their verdicts."""

import gc
import json
import sys
from dataclasses import asdict
from functools import partial

import torch

from confirming.call import find_overload
from confirming.checks import Check, check_for
from confirming.findings import Finding, NotShown, Verdict
from confirming.guards import Guards
from confirming.isolation import Death, isolated


def attempt(check: Check, finding: Finding, guards: Guards | None) -> None:
    if guards is not None:
        guards.arm()
    check.run(finding)


def judge(finding: Finding, timeout: int) -> Verdict:
    try:
        check = check_for(finding)
        # Here and not in the child, so that the lookup is cached.
        find_overload(finding.op)
    except NotShown as reason:
        return Verdict(str(reason))
    reasons = []
    for guards in check.settings:
        ending = isolated(partial(attempt, check, finding, guards), timeout)
        if isinstance(ending, Death):
            shows = ending.in_operator and ending.symptom == check.death
        else:
            shows = not ending
        if shows:
            return Verdict(needs_guards=guards is not None)
        reasons.append(str(ending))
    return Verdict("; with guards, ".join(dict.fromkeys(reasons)))


def main() -> None:
    timeout = int(sys.argv[1])
    findings = [Finding(**stored) for stored in json.load(sys.stdin)]
    torch.set_num_threads(1)
    torch.set_warn_always(True)
    # A collection in a child would touch, and so copy, every page of objects.
    gc.disable()
    json.dump([asdict(judge(finding, timeout)) for finding in findings], sys.stdout)


if __name__ == "__main__":
    main()
