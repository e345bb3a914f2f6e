"""The commands of docs/custom-operators.md, run as they are written."""

import os
import re
import shutil
import subprocess

import pytest

from support import LATEST, PROGRAM, ROOT, TIMEOUT_SECONDS, Result

GUIDE = (ROOT / "docs/custom-operators.md").read_text()


def blocks(section, language):
    text = GUIDE.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.fixture
def follow(tmp_path, installation):
    """Runs a section's commands. Each must succeed, unless its comment says how it ends."""
    environment = installation(LATEST)
    path = f"{PROGRAM.parent}:{environment / 'bin'}:{os.environ['PATH']}"
    folder = shutil.copytree(ROOT / "docs/examples/custom_ops", tmp_path / "custom_ops")

    def run(section):
        script = re.sub(r"# exits ([1-9])", r"&& exit 9 || test $? = \1", blocks(section, "sh"))
        script = script.replace("# fails", "&& exit 9")
        done = subprocess.run(
            ["bash", "-exc", script],
            cwd=folder,
            env={**os.environ, "PATH": path, "CONDA_PREFIX": environment},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr, folder / "reports/latest")

    return run


def test_the_guide_goes_from_a_library_to_a_finding_and_its_fix(follow):
    section = "From a library to a fix"
    done = follow(section)
    assert set(blocks(section, "text").splitlines()) - set(done.stdout.splitlines()) == {"  ..."}
    assert len(list(done.out.glob("previous/1/findings/d9e6f23a771f0356.json"))) == 1
    assert done.findings == []
    assert done.summary["accepted"] > 1000


def test_the_python_operator_has_the_same_bug(follow):
    (finding,) = follow("Operators defined in Python").findings
    assert (finding["op"], finding["kind"]) == ("example::rms_norm", "assert")
    assert "ZeroDivisionError" in finding["title"] + finding["cause"]
    assert finding["case"]["args"]["x"]["shape"][-1] == 0
