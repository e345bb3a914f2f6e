"""`cmake --install` of the build under test. test_source_build.py has the installs with pip."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import CLEAN, LATEST, PROGRAM, TIMEOUT_SECONDS, read_json

BUILD = PROGRAM.parents[1]


def succeed(*command, **options):
    return subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after the install, so nothing in it may depend on where it was."""
    installed = tmp_path_factory.mktemp("prefix")
    succeed("cmake", "--install", BUILD, "--prefix", installed)
    return installed.rename(f"{installed} moved")


def test_the_installed_program_tests_the_pytorch_of_the_python_beside_it(
    prefix, installation, tmp_path, monkeypatch
):
    (prefix / "bin/python3").symlink_to(installation(LATEST) / "bin/python")
    monkeypatch.setenv("PATH", str(installation("2.1.0") / "bin"), prepend=":")
    known = prefix / "share/atenfuzz/corpora/known"
    command = [prefix / "bin/atenfuzz", "run", "--ops", "roll", "--cases", "100", "--known", known]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == CLEAN, run.stderr
    assert re.search(rf"using the PyTorch in .*/{LATEST}/.*/torch\n", run.stderr)
    summary = read_json(tmp_path / "reports/latest/summary.json")
    assert summary["target"]["release"] == LATEST
    assert summary["findings"] > 0
    assert shutil.which("atenfuzz-slurm", path=prefix / "bin")


def test_another_project_finds_and_links_the_reference(prefix, tmp_path):
    settings = (BUILD / "CMakeCache.txt").read_text()
    compiler = re.search(r"^CMAKE_CXX_COMPILER:.*", settings, re.MULTILINE)[0]
    project = Path(__file__).with_name("consumer")
    options = ["-G", "Ninja", f"-D{compiler}", f"-DCMAKE_PREFIX_PATH={prefix}"]
    succeed("cmake", "-S", project, "-B", tmp_path, *options)
    succeed("cmake", "--build", tmp_path)
    assert succeed(tmp_path / "consumer", capture_output=True).stdout == "1\n"
