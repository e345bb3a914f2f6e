"""The pytest plugin."""

import json
import subprocess
import sys

TESTS = """
import os, torch, atenfuzz

def short(x):
    return x[:100].clone()

def aborts(x):
    return x.clone() if len(x) else os.abort()

def test_crash():
    atenfuzz.check(aborts, torch.clone, example=torch.randn(4))

def test_short():
    atenfuzz.check(short, torch.clone, example=torch.randn(4), cases=int(os.environ["CASES"]))

def test_correct():
    assert atenfuzz.checking.session.current.seed == 3
    atenfuzz.check(torch.neg, lambda x: 0 - x, example=torch.randn(4), cases=50)
"""


def test_failures_are_saved_and_tried_first_and_can_be_known(tmp_path, monkeypatch):
    (tmp_path / "test_kernels.py").write_text(TESTS)

    def run_pytest(cases, *options):
        monkeypatch.setenv("CASES", str(cases))
        command = [sys.executable, "-m", "pytest", "-p", "atenfuzz.pytest_plugin", *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(done.stdout)
        return done.stdout

    options = ["--atenfuzz-seconds=20", "--atenfuzz-seed=3", "--atenfuzz-out=out"]
    assert "2 failed, 1 passed" in run_pytest(500, "-n2", *options)
    findings = [json.loads(it.read_text()) for it in tmp_path.glob("out/findings/*.json")]
    assert {it["symptom"] for it in findings} == {"fatal-signal", "shape"}

    # With no generated case, only the saved one can fail it.
    assert "1 failed" in run_pytest(0, "-k", "short")
    entries = [{"root": it["root"], "reason": "later"} for it in findings]
    (tmp_path / "known.json").write_text(json.dumps({"format": 1, "entries": entries}))
    assert "1 passed" in run_pytest(0, "-k", "short", "--atenfuzz-known=known.json")
