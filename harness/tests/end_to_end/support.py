"""Runs atenfuzz as a user does, and reads what it writes."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("ATENFUZZ", ROOT / ".build/bin/atenfuzz")).resolve()
REGRESSIONS = ROOT / "corpora/regressions"
LATEST = "2.14.1"

# Only so that a hang ends: the first use of a release fetches it and compiles its adapter.
TIMEOUT_SECONDS = 900

CLEAN, NEW_FINDINGS, FAILED = 0, 1, 2

# A newer processor must not take other paths than those for which the known findings are listed.
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def read_json(path):
    return json.loads(path.read_text())


def edit_json(path, change):
    document = read_json(path)
    change(document)
    path.write_text(json.dumps(document))


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def cache_folder():
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ATENFUZZ_CACHE") or user_cache / "atenfuzz").absolute()


def run_alone(*command, cwd, env=None):
    return subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
    )


SCHEMAS = {path.name: read_json(path) for path in (ROOT / "reports/schema").glob("*.json")}
REGISTRY = Registry().with_resources(
    (name, Resource.from_contents(schema)) for name, schema in SCHEMAS.items()
)


def validator(name):
    return Draft202012Validator(SCHEMAS[f"{name}.schema.json"], registry=REGISTRY)


def read_valid(path, schema):
    document = read_json(path)
    validator(schema).validate(document)
    return document


def tensor(shape, dtype="float32", **members):
    return {"dtype": dtype, "shape": shape, **members}


def exactly(runs):
    """libFuzzer's flags for so many seeded runs, however long they take.

    By default it reruns inputs, even past the limit, to look for a leak and when it rereads its
    corpus, which it does once a second.
    """
    return [f"-runs={runs}", "-seed=1", "-reload=0", "-detect_leaks=0"]


def case(op, /, **args):
    return {"op": op if "::" in op else f"aten::{op}", "args": args}


def program(*calls, **inputs):
    return {"format": 2, "inputs": inputs, "calls": list(calls)}


def result(call, output=0):
    return {"result": call, "output": output}


X, Y = {"input": "x"}, {"input": "y"}


@dataclass
class Result:
    """A finished command. Every report that a test reads is validated against its schema."""

    status: int
    stdout: str
    stderr: str
    out: Path

    @cached_property
    def summary(self):
        return read_valid(self.out / "summary.json", "summary")

    @cached_property
    def findings(self):
        return [read_valid(path, "finding") for path in sorted(self.out.glob("findings/*.json"))]

    def confirmed(self, **members):
        """The confirmed findings that have these members."""
        wanted = {"confirmed": True, **members}.items()
        return [finding for finding in self.findings if wanted <= finding.items()]

    def file_of(self, finding):
        return self.out / "findings" / f"{finding['id']}.json"


class Atenfuzz:
    """The program, with a working folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.commands = 0

    def __call__(self, *arguments, env=None, out="reports/latest"):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        print(done.stdout, done.stderr)  # pytest shows it if the test fails
        return Result(done.returncode, done.stdout, done.stderr, self.folder / out)

    def run(self, ops, *options, torch=LATEST):
        return self._with_reports("run", "--ops", ops, *options, "--torch", torch)

    def fuzz(self, ops, seconds, *options, torch=LATEST):
        return self._with_reports(
            "fuzz", "--ops", ops, "--time", seconds, *options, "--torch", torch
        )

    def replay(self, stored, *options, torch=LATEST, env=None):
        """Replays a path, a case or a list of cases."""
        if isinstance(stored, dict):
            stored = self.write("case.json", stored)
        elif isinstance(stored, list):
            stored = self.write("cases.jsonl", *stored)
        return self._with_reports("replay", stored, *options, "--torch", torch, env=env)

    def write(self, name, *documents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(document) + "\n" for document in documents))
        return path

    def _with_reports(self, *arguments, env=None):
        self.commands += 1
        out = f"out{self.commands}"
        return self(*arguments, "--out", out, out=out, env=env)
