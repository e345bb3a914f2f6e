"""The wheel of `scripts/wheel`, in an environment that has only PyTorch and no compiler."""

import subprocess
from pathlib import Path

import pytest

from support import LATEST, NEW_FINDINGS, ROOT, TIMEOUT_SECONDS, read_json
from wheels import newest_release

pytestmark = pytest.mark.slow

TEST = """
import atenfuzz, torch

def test_double():
    atenfuzz.check(lambda x: 2 * x[:64], lambda x: x + x, example=torch.randn(64))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    command = [ROOT / "scripts/wheel", "--out", tmp_path_factory.mktemp("dist")]
    return Path(subprocess.check_output(command, text=True, timeout=3600).strip())


@pytest.mark.parametrize("source", ["conda-forge", "PyPI"])
def test_it_goes_from_pip_to_a_reproducer_with_no_compiler(wheel, installation, tmp_path, source):
    is_conda = source == "conda-forge"
    base = installation(LATEST) if is_conda else newest_release()
    env = {"PATH": "/nonexistent", "CXX": "/nonexistent", "ATENFUZZ_CACHE": str(tmp_path / "cache")}

    def run(*command, status=0, env=env):
        done = subprocess.run(
            command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run(base / "bin/python", "-m", "venv", "venv")
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "torch.pth").write_text(str(base / packages.relative_to(tmp_path / "venv")))
    run("venv/bin/pip", "install", "--force-reinstall", wheel, "pytest", env=None)
    assert "manylinux" in wheel.name

    (tmp_path / "test_double.py").write_text(TEST)
    assert "x: float32[65]" in run("venv/bin/pytest", "--atenfuzz-seed=1", status=1)
    run("venv/bin/atenfuzz", "run", "--ops=cov,gelu", "--cases=300", status=NEW_FINDINGS)
    first = read_json(tmp_path / "reports/latest/summary.json")["roots"][0]["ids"][0]
    (tmp_path / "repro.py").write_text(run("venv/bin/atenfuzz", "repro", first))
    run("venv/bin/python", "repro.py", status=1)
    run("venv/bin/atenfuzz", "fuzz", "--time=1", "--ops=t")
    assert read_json(tmp_path / "reports/latest/summary.json")["blocks"] > 0
