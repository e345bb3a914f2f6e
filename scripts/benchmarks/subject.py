"""What every benchmark is given: a way to run atenfuzz, and Python, on one release."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Json = dict[str, Any]
#: By name, rounded to the digits that are worth reading.
Figures = dict[str, float]
Option = str | int | None
#: Called again and again with the id of a process, for as long as that runs.
Watch = Callable[[int], None]


class BenchError(Exception):
    """A figure cannot be measured."""


@dataclass(frozen=True)
class Run:
    summary: Json
    findings: list[Json]
    wall_seconds: float

    @property
    def confirmed(self) -> list[Json]:
        return [finding for finding in self.findings if finding["confirmed"]]

    @property
    def confirmed_ids(self) -> set[str]:
        return {finding["id"] for finding in self.confirmed}

    @property
    def roots(self) -> set[str]:
        return {finding["root"] for finding in self.confirmed}

    def figures_of_findings(self) -> Figures:
        confirmed = self.confirmed
        unsafe = [finding for finding in confirmed if finding["kind"] in ("crash", "memory")]
        fatal = [finding for finding in unsafe if finding["actual"]["outcome"] == "crash"]
        return {
            "operators_with_crash_or_memory_findings": count_operators(unsafe),
            "operators_with_a_fatal_call": count_operators(fatal),
            "confirmed_findings": len(confirmed),
            "roots": len(self.roots),
            "causes": len({finding["cause"] for finding in confirmed}),
        }


def count_operators(findings: list[Json]) -> int:
    return len({finding["op"].partition(".")[0] for finding in findings})


def output_of(
    command: list[str],
    statuses: Container[int] = (0,),
    watch: Watch | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    environment = os.environ | (variables or {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=output, stderr=errors, env=environment) as process:
            while watch and process.poll() is None:
                watch(process.pid)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise BenchError(
                f"`{' '.join(command)}` ended with status {process.returncode}:\n"
                + errors.read().rstrip()
            )
        return output.read()


@dataclass(frozen=True)
class Subject:
    release: str
    ops: str | None
    jobs: int | None
    seconds: float | None = None
    #: Added to the environment of each run.
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def installation(self) -> Path:
        return Path(os.environ["ATENFUZZ_CACHE"], "releases", self.release)

    def selects(self, operator: str) -> bool:
        """Whether `--ops` covers an operator, named without namespace or overload."""
        return any(fnmatchcase(operator, glob) for glob in (self.ops or "*").split(","))

    def command(self, *arguments: str) -> list[str]:
        return [os.environ["ATENFUZZ"], *arguments, "--torch", self.release]

    def prepare(self) -> None:
        """Builds, fetches the release and compiles its adapter, so that none of it is timed."""
        # Standard error is left alone, since this may take minutes and says why there.
        if subprocess.run(self.command("ops"), stdout=subprocess.DEVNULL, check=False).returncode:
            raise BenchError(f"atenfuzz cannot run on PyTorch {self.release}")

    def execute(self, *arguments: str, watch: Watch | None = None, **options: Option) -> Run:
        """Runs a command with reports. `max_elements=8` is `--max-elements 8`; None is omitted."""
        given = {name: value for name, value in options.items() if value is not None}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        with tempfile.TemporaryDirectory(prefix="bench-") as out:
            start = time.monotonic()
            # Status 1 means findings, which are expected.
            output_of(self.command(*arguments, *flags, "--out", out), (0, 1), watch, self.variables)
            wall_seconds = time.monotonic() - start
            summary = json.loads(Path(out, "summary.json").read_bytes())
            findings = [json.loads(file.read_bytes()) for file in Path(out).glob("findings/*.json")]
        return Run(summary, findings, wall_seconds)

    def replay(self, cases: list[Json], **options: Option) -> Run:
        with tempfile.NamedTemporaryFile("w", prefix="bench-", suffix=".jsonl") as stored:
            stored.writelines(json.dumps(case) + "\n" for case in cases)
            stored.flush()
            return self.execute("replay", stored.name, watch=None, jobs=self.jobs, **options)

    def fuzz(self, seconds: float, watch: Watch | None = None, **options: Option) -> Run:
        return self.execute(
            "fuzz", f"--time={seconds}", watch=watch, **{"ops": self.ops, **options}
        )

    def seconds_to_find(
        self, is_sought: Callable[[Json], bool], seconds: float, *arguments: str
    ) -> float | None:
        """Fuzzes until there is a finding that is sought. The time includes the start-up."""
        with tempfile.TemporaryDirectory(prefix="bench-") as out:
            start = time.monotonic()
            found_after = None

            def stop_at_finding(process: int | None) -> None:
                nonlocal found_after
                time.sleep(0.5)
                findings = (json.loads(it.read_bytes()) for it in Path(out).glob("findings/*.json"))
                if found_after is None and any(map(is_sought, findings)):
                    found_after = time.monotonic() - start
                    if process:
                        os.kill(process, signal.SIGTERM)

            command = self.command("fuzz", f"--time={seconds}", *arguments, "--out", out)
            output_of(command, (0, 1, 2), stop_at_finding, self.variables)
            stop_at_finding(None)
            if found_after is None and not Path(out, "summary.json").exists():
                raise BenchError(f"`{' '.join(command)}` did not start")
        return found_after

    def python(self, module: str, *arguments: str) -> str:
        """Runs a module with the release's own Python, and gives what it prints."""
        return output_of([str(self.installation / "bin/python"), "-s", "-m", module, *arguments])
