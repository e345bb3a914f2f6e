"""What every benchmark is given: a way to run atenfuzz, and Python, on one release."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
#: By name, rounded to the digits that are worth reading.
Figures = dict[str, float]


class BenchError(Exception):
    """A figure cannot be measured."""


@dataclass(frozen=True)
class Run:
    summary: Json
    findings: list[Json]
    wall_seconds: float


def output_of(command: list[str], statuses: Container[int] = (0,)) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode not in statuses:
        raise BenchError(
            f"`{' '.join(command)}` ended with status {finished.returncode}:\n"
            + finished.stderr.rstrip()
        )
    return finished.stdout


@dataclass(frozen=True)
class Subject:
    release: str
    ops: str | None
    jobs: int | None

    def command(self, *arguments: str) -> list[str]:
        return [os.environ["ATENFUZZ"], *arguments, "--torch", self.release]

    def prepare(self) -> None:
        """Builds, fetches the release and compiles its adapter, so that none of it is timed."""
        # Standard error is left alone, since this may take minutes and says why there.
        if subprocess.run(self.command("ops"), stdout=subprocess.DEVNULL, check=False).returncode:
            raise BenchError(f"atenfuzz cannot run on PyTorch {self.release}")

    def run(self, **options: str | int | None) -> Run:
        """`atenfuzz run`, where `max_elements=8` is `--max-elements 8` and None is the default."""
        given = {name: value for name, value in options.items() if value is not None}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        with tempfile.TemporaryDirectory(prefix="bench-") as out:
            start = time.monotonic()
            # Status 1 means findings, which are expected.
            output_of(self.command("run", *flags, "--out", out), statuses=(0, 1))
            wall_seconds = time.monotonic() - start
            summary = json.loads(Path(out, "summary.json").read_bytes())
            findings = [json.loads(file.read_bytes()) for file in Path(out).glob("findings/*.json")]
        return Run(summary, findings, wall_seconds)

    def python(self, module: str, *arguments: str) -> str:
        """Runs a module with the release's own Python, and gives what it prints."""
        python = Path(os.environ["ATENFUZZ_CACHE"], "releases", self.release, "bin", "python")
        return output_of([str(python), "-s", "-m", module, *arguments])
