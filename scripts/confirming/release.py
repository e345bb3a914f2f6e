"""Hands findings to the Python of one PyTorch release."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path

from confirming.findings import BadInput, Finding, Verdict

#: Python in older releases cannot name an overload, or tell a dtype in a schema from an integer.
OLDEST_MAJOR = 2


def cache() -> Path:
    return Path(os.environ["ATENFUZZ_CACHE"]).absolute()


def find_python(version: str) -> Path:
    if not re.fullmatch(r"\d+\.\d+\.\d+", version):
        raise BadInput(f"'{version}' is not a release: give --torch one such as 2.14.1")
    if int(version.split(".")[0]) < OLDEST_MAJOR:
        raise BadInput(f"PyTorch {version} is too old: {OLDEST_MAJOR}.0 or later is needed")
    python = cache() / "releases" / version / "bin" / "python"
    if not python.exists():
        raise BadInput(
            f"PyTorch {version} is not in {cache() / 'releases'}: "
            f"`scripts/atenfuzz ops --torch {version}` fetches it"
        )
    return python


def guard_library() -> Path:
    """guards.c, compiled on first use."""
    source = Path(__file__).with_name("guards.c")
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    library = cache() / f"confirm-guards-{digest}.so"
    if not library.exists():
        partial = library.with_suffix(f".{os.getpid()}")
        command = [*shlex.split(os.environ["CC"]), "-O2", "-shared", "-fPIC", str(source), "-ldl"]
        if subprocess.run([*command, "-o", str(partial)], check=False).returncode != 0:
            raise BadInput(f"cannot compile {source}: set CC to a C compiler")
        partial.replace(library)
    return library


def judge(python: Path, findings: list[Finding], timeout: int) -> list[Verdict]:
    environment = os.environ | {
        "LD_PRELOAD": str(guard_library()),
        # A thread pool does not survive a fork.
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    # Some operators write files.
    with tempfile.TemporaryDirectory(prefix="confirm-") as scratch:
        finished = subprocess.run(
            [python, "-s", "-m", "confirming.judge", str(timeout)],
            input=json.dumps([asdict(finding) for finding in findings]).encode(),
            stdout=subprocess.PIPE,
            env=environment,
            cwd=scratch,
            check=False,
        )
    if finished.returncode != 0:
        raise BadInput(f"{python} ended with status {finished.returncode}")
    return [Verdict(**verdict) for verdict in json.loads(finished.stdout)]
