"""Hands scripts to the Python of one PyTorch installation."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from confirming.findings import BadInput
from confirming.forks import Ending


def cache() -> Path:
    return Path(os.environ["ATENFUZZ_CACHE"]).absolute()


def find_python(installation: str) -> Path:
    """Takes a fetched release, a Python executable, an environment or a folder inside one."""
    if version := re.fullmatch(r"v?(\d+\.\d+)(\.\d+)?", installation):
        installation = version[1] + (version[2] or ".0")
        python = cache() / "releases" / installation / "bin" / "python"
        if not python.exists():
            raise BadInput(
                f"PyTorch {installation} is not in {cache() / 'releases'}: give --torch its "
                f"environment, or fetch it with `scripts/atenfuzz ops --torch {installation}`"
            )
        return python
    path = Path(installation).absolute()
    if path.is_file():
        return path
    if not path.is_dir():
        raise BadInput(f"'{installation}' is neither a release, such as 2.14.1, nor a path")
    for folder in (path, *path.parents):
        if (folder / "bin" / "python").exists():
            return folder / "bin" / "python"
    raise BadInput(f"{installation} is in no Python environment")


def run(python: Path, scripts: list[Path], timeout: int, in_place: bool) -> list[Ending]:
    """With `in_place` they run in the caller's folder, where a peer's command was typed."""
    # A thread pool does not survive a fork.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    # Some operators write files.
    with tempfile.TemporaryDirectory(prefix="confirm-") as scratch:
        finished = subprocess.run(
            [python, "-m", "confirming.forks", str(timeout)],
            input=json.dumps(list(map(str, scripts))).encode(),
            stdout=subprocess.PIPE,
            env=os.environ | threads,
            cwd=None if in_place else scratch,
            check=False,
        )
    if finished.returncode != 0:
        raise BadInput(f"{python} ended with status {finished.returncode}")
    return [Ending(**ending) for ending in json.loads(finished.stdout)]
