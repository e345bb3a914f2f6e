"""How many faulty kernels `atenfuzz.check` finds, how soon, and whether it accuses correct ones."""

import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.subject import Figures, Subject


def measure(module: str, seeds: int, subject: Subject) -> Figures:
    """A correct kernel is checked under so many seeds, and a faulty one under one."""
    jobs = subject.jobs or 2
    shares = [(module, str(seeds), str(job), str(jobs)) for job in range(jobs)]
    with ThreadPoolExecutor(jobs) as pool:
        printed = pool.map(lambda it: subject.python("benchmarks.check_loop", *it), shares)
    checks = [json.loads(line) for lines in printed for line in lines.splitlines()]
    faulty = [it for it in checks if it["is_faulty"]]
    found = [it for it in faulty if it["title"]]
    wrong = [it for it in checks if it["is_faulty"] != bool(it["title"])]
    for check in wrong:
        print(
            f"{check['name']}, seed {check['seed']}: {check['title'] or 'missed'}", file=sys.stderr
        )
    return {
        "faulty_kernels": len(faulty),
        "found": len(found),
        "median_seconds_to_failure": round(statistics.median(it["seconds"] for it in found), 2),
        "checks_of_correct_kernels": len(checks) - len(faulty),
        "false_alarms": sum(not it["is_faulty"] for it in wrong),
    }
