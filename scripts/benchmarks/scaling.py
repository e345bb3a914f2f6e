"""The work of two jobs of `fuzz` beside that of one, and whether memory grows with time."""

import time
from pathlib import Path

from benchmarks.subject import Figures, Subject

SECONDS = 30
#: Their coverage levels off in seconds, so that both runs do the same kind of work.
OPS = "neg,flip,cumsum,maximum,mm,softmax,gather,cat"


def memory_mb(process: int) -> float:
    """Of a process and its descendants, with each shared page counted once."""
    folder = Path(f"/proc/{process}")
    try:
        rollup = (folder / "smaps_rollup").read_text().split()
        children = (folder / f"task/{process}/children").read_text().split()
        own = int(rollup[rollup.index("Pss:") + 1]) / 1024
    except (OSError, ValueError):
        return 0  # a worker that has just ended
    return own + sum(memory_mb(int(child)) for child in children)


def measure(subject: Subject) -> Figures:
    seconds = subject.seconds or SECONDS
    samples: list[float] = []

    def sample(process: int) -> None:
        samples.append(memory_mb(process))
        time.sleep(1)

    one = subject.fuzz(seconds, ops=OPS, jobs=1, watch=sample).summary
    two = subject.fuzz(seconds, ops=OPS, jobs=2).summary
    third = max(len(samples) // 3, 1)
    return {
        "calls_of_one_job": one["calls"],
        "calls_of_two_jobs": two["calls"],
        "ratio": round(two["calls"] / one["calls"], 2),
        "most_mb_in_the_second_third": round(max(samples[third : 2 * third], default=0)),
        "most_mb_in_the_last_third": round(max(samples[2 * third :], default=0)),
    }
