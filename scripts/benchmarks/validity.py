"""How many of the generator's valid calls LibTorch accepts, for the overloads with a reference."""

import json
from collections import Counter

from benchmarks.subject import Figures, Subject, output_of

CASES = 300
WANTED = 0.97


def measure(subject: Subject) -> Figures:
    listed = json.loads(output_of(subject.command("ops", "--json")))
    operators = {
        row["op"]: row["operator"] for row in listed if row["reference"] and not row["skipped"]
    }
    # A glob without an overload's name would stand for all of the operator's.
    ops = ",".join(op if "." in op else f"{op}.default" for op in operators)
    run = subject.execute("run", "--valid", ops=ops, cases=CASES, oracles="none", jobs=subject.jobs)
    accepted: Counter[str] = Counter()
    supported: Counter[str] = Counter()
    for op, counts in run.summary["ops"].items():
        accepted[operators[op]] += counts["accepted"]
        supported[operators[op]] += counts["cases"] - counts["unsupported"]
    return {
        "operators": len(supported),
        "supported_cases": supported.total(),
        "accepted_percent": round(100 * accepted.total() / supported.total(), 1),
        "operators_under_97_percent": sum(
            accepted[op] < WANTED * supported[op] for op in supported
        ),
    }
