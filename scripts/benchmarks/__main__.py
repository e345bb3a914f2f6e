"""The command line of scripts/bench."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial

from benchmarks import (
    campaign,
    compile_speed,
    default_run,
    gate,
    guidance,
    kernels,
    many_files,
    planted,
    public_bugs,
    python_target,
    replay,
    scaling,
    sweep,
    throughput,
    transform_bugs,
    validity,
)
from benchmarks.subject import BenchError, Figures, Subject

BENCHMARKS: dict[str, Callable[[Subject], Figures]] = {
    "throughput": throughput.measure,
    "default-run": default_run.measure,
    "first-run": default_run.measure_first,
    "python-target": python_target.measure,
    "replay": replay.measure,
    "many-files": many_files.measure,
    "validity": validity.measure,
    "scaling": scaling.measure,
    "sweep": sweep.measure,
    "campaign": campaign.measure,
    "guidance": guidance.measure,
    "planted": planted.measure,
    "gate-broken": gate.measure_broken,
    "gate-everyday": gate.measure_everyday,
    "gate-seeds": gate.measure_fresh_seeds,
    "gate-baseline": gate.measure_baseline,
    "public-bugs": partial(public_bugs.measure, "corpora/regressions"),
    "held-out": partial(public_bugs.measure, "corpora/held_out"),
    "kernels": partial(kernels.measure, "kernels", 20),
    "more-kernels": partial(kernels.measure, "more_kernels", 1),
    "further-kernels": partial(kernels.measure, "further_kernels", 1),
    "kernels-held-out": partial(kernels.measure, "held_out", 1),
    "compile-speed": compile_speed.measure,
    "transform-bugs": partial(transform_bugs.measure, "corpora/transforms"),
    "transform-held-out": partial(transform_bugs.measure, "corpora/transforms/held_out"),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measure atenfuzz.",
        epilog="Set ATENFUZZ to a binary to measure that one, and build nothing.",
    )
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    add("--torch", metavar="VERSION", default="2.14.1", help="the release (default: %(default)s)")
    add("--ops", metavar="GLOB,...", help="the operators to sweep or fuzz (default: all)")
    add("--jobs", metavar="N", type=int, help="for each run (default: one for each core)")
    add("--seconds", metavar="S", type=float, help="for each campaign, in place of its own time")
    add("--json", action="store_true", help="print a line of JSON for each benchmark")
    options = parser.parse_args()
    for name in options.names:
        if name not in BENCHMARKS:
            parser.error(f"'{name}' is not one of {', '.join(BENCHMARKS)}")
    return options


def as_text(name: str, subject: Subject, figures: Figures) -> str:
    width = max(map(len, figures))
    rows = [f"  {label:<{width}} {value:>12,}" for label, value in figures.items()]
    return "\n".join([f"{name}, on PyTorch {subject.release}", *rows])


def main() -> None:
    options = parse_options()
    subject = Subject(options.torch, options.ops, options.jobs, options.seconds)
    subject.prepare()
    for name in options.names or BENCHMARKS:
        figures = BENCHMARKS[name](subject)
        record = {"benchmark": name, "release": subject.release, **figures}
        print(json.dumps(record) if options.json else as_text(name, subject, figures), flush=True)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
