"""The command line of scripts/opinfo. It needs no torch: `export` runs in the release's Python."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.subject import BenchError, Subject, output_of
from confirming.findings import BadInput
from confirming.release import cache, find_python

#: All that `torch.testing._internal` imports and a release lacks. conda-forge does not have it.
EXPECTTEST = "expecttest==0.3.0"


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="scripts/opinfo",
        description="Replay the ATen calls that PyTorch's OpInfo samples make.",
        epilog="Other options go to `atenfuzz replay`, whose exit status this has. "
        "Set ATENFUZZ to a binary to use that one, and build nothing.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--torch", metavar="VERSION", default="2.14.1", help="the release (default: %(default)s)")
    add("--samples", metavar="GLOB,...", default="*", help="OpInfos by name (default: all)")
    add("--dtypes", metavar="GLOB,...", default="*", help="(default: all that each supports)")
    add("--keep", metavar="DIR", type=Path, help="a new folder in which to keep the cases")
    add("--no-replay", action="store_true", help="only write the cases, to --keep")
    options, replay_options = parser.parse_known_args()
    if options.no_replay and (replay_options or not options.keep):
        parser.error("--no-replay needs --keep, and takes none of replay's options")
    if options.keep and options.keep.exists() and any(options.keep.iterdir()):
        parser.error(f"--keep: {options.keep} is not empty")
    return options, replay_options


def test_dependencies(python: Path) -> Path:
    """A folder for Python's path. It is apart from the release, which must stay as it shipped."""
    folder = cache() / EXPECTTEST.replace("==", "-")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=cache()) as scratch:
            partial = Path(scratch, "partial")
            pip = [str(python), "-B", "-m", "pip", "install", "--no-deps", "--no-compile"]
            output_of([*pip, "--target", str(partial), EXPECTTEST])
            partial.replace(folder)
    return folder


def export(options: argparse.Namespace, folder: Path) -> None:
    python = find_python(options.torch)
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(test_dependencies(python))])
    arguments = [str(folder), options.samples, options.dtypes]
    status = subprocess.run(
        [str(python), "-s", "-B", "-m", "opinfo_samples.export", *arguments],
        env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
        check=False,
    ).returncode
    if status != 0:
        raise BadInput(f"the samples could not be exported (status {status})")


def main() -> int:
    options, replay_options = parse_options()
    subject = Subject(options.torch, ops=None, jobs=None)
    subject.prepare()
    with tempfile.TemporaryDirectory(prefix="opinfo-") as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        export(options, folder)
        if options.no_replay:
            return 0
        replay = subject.command("replay", str(folder), *replay_options)
        return subprocess.run(replay, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BadInput, BenchError, OSError) as error:
        print(f"opinfo: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
