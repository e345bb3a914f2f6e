"""scripts/test-gpu, as far as a machine with no GPU can show it."""

import os
import subprocess

import pytest

from support import FAILED, LATEST, ROOT, TIMEOUT_SECONDS


def script(*arguments, **env):
    return subprocess.run(
        [ROOT / "scripts/test-gpu", *arguments],
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT_SECONDS,
    )


def test_without_a_gpu_it_says_so(installation):
    done = script(PATH=f"{installation(LATEST)}/bin:{os.environ['PATH']}")
    assert done.returncode == FAILED
    assert "sees no GPU" in done.stderr


def test_what_it_prepares_is_small_and_stands_alone(tmp_path):
    assert script("--prepare", ATENFUZZ_GPU_FOLDER=str(tmp_path)).returncode == 0
    files = [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert 0 < sum(file.lstat().st_size for file in files) < 48 << 20
    assert all(file.resolve(strict=True).is_relative_to(tmp_path) for file in files)


@pytest.mark.slow
def test_what_it_prepares_is_enough_to_build(tmp_path):
    for part in ("--prepare", "build"):
        done = script(part, ATENFUZZ_GPU_FOLDER=str(tmp_path), CXX="/usr/bin/g++")
        assert done.returncode == 0, done.stdout + done.stderr
