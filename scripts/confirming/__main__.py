"""The command line of scripts/confirm. It needs no torch: each release runs in its own Python."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from confirming import findings, release, report
from confirming.findings import BadInput, Finding
from confirming.judge import judge


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/confirm",
        description="Check that the Python reproducers of findings fail as the findings say.",
        epilog="Exit status: 0 all reproduce, 1 some do not, 2 they could not be checked. "
        "Set ATENFUZZ to a binary to use that one, and build nothing.",
    )
    add = parser.add_argument
    add("paths", metavar="PATH", type=Path, nargs="+", help="a finding, or a folder of them")
    add("--torch", metavar="VERSION|PATH", help="an installation (default: each finding's release)")
    add("--sample", metavar="N", type=positive, help="draw N findings from each oracle")
    add("--seed", metavar="S", type=int, default=0, help="for --sample (default: 0)")
    add("--timeout", metavar="SECONDS", type=positive, default=60, help="for each (default: 60)")
    add("--json", action="store_true", help="print every verdict, and the table, as JSON")
    return parser.parse_args()


def write_scripts(batch: list[Finding], folder: Path) -> list[Path]:
    # Findings of several runs may have one name.
    for number, finding in enumerate(batch):
        shutil.copyfile(finding.path, folder / f"{number}-{Path(finding.path).stem}.json")
    command = [os.environ["ATENFUZZ"], "repro", str(folder), "--to", str(folder), "--no-run"]
    finished = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        raise BadInput(finished.stderr.strip())
    return [folder / f"{number}-{Path(f.path).stem}.py" for number, f in enumerate(batch)]


def check(python: Path, batch: list[Finding], timeout: int) -> list[report.Result]:
    with tempfile.TemporaryDirectory(prefix="confirm-") as folder:
        scripts = write_scripts(batch, Path(folder))
        endings = release.run(python, scripts, timeout, any(f.is_of_peer for f in batch))
        return [
            (finding, judge(finding, script.read_text(), ending))
            for finding, script, ending in zip(batch, scripts, endings, strict=True)
        ]


def main() -> int:
    options = parse_options()
    chosen = findings.load(options.paths)
    if options.sample:
        chosen = findings.sample(chosen, options.sample, options.seed)
    batches = findings.grouped(chosen, lambda finding: options.torch or finding.release)
    pythons = {version: release.find_python(version) for version in batches}

    results: list[report.Result] = []
    for version, batch in batches.items():
        results += check(pythons[version], batch, options.timeout)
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
