"""The command line of scripts/confirm. It needs no torch: each release runs in its own Python."""

import argparse
import sys
from pathlib import Path

from confirming import findings, release, report
from confirming.findings import BadInput


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/confirm",
        description="Check that stored findings reproduce in plain Python.",
        epilog="Exit status: 0 all reproduce, 1 some do not, 2 they could not be checked.",
    )
    add = parser.add_argument
    add("paths", metavar="PATH", type=Path, nargs="+", help="a finding, or a folder of them")
    add("--torch", metavar="VERSION", help="the release to use (default: each finding's own)")
    add("--sample", metavar="N", type=positive, help="draw N findings from each oracle")
    add("--seed", metavar="S", type=int, default=0, help="for --sample (default: 0)")
    add("--timeout", metavar="SECONDS", type=positive, default=5, help="for a check (default: 5)")
    add("--json", action="store_true", help="print every verdict, and the table, as JSON")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    chosen = findings.load(options.paths)
    if options.sample:
        chosen = findings.sample(chosen, options.sample, options.seed)
    batches = findings.grouped(chosen, lambda finding: options.torch or finding.release)
    pythons = {version: release.find_python(version) for version in batches}

    results: list[report.Result] = []
    for version, batch in batches.items():
        verdicts = release.judge(pythons[version], batch, options.timeout)
        results += zip(batch, verdicts, strict=True)
    print(report.as_json(results) if options.json else report.as_text(results))
    return 0 if all(verdict.reproduces for _, verdict in results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BadInput, OSError) as error:
        print(f"confirm: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
