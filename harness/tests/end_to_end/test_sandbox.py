"""Whatever an operator does to its process costs one worker, and never the run."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import FAILED, LATEST, NEW_FINDINGS, PROGRAM, Result, case, tensor

# For each operator of planted.cpp: the finding's kind and symptom, and the workers that it costs.
FAULTS = {
    "segfault": ("crash", "fatal-signal", 1),
    "abort": ("crash", "fatal-signal", 1),
    "exit": ("crash", "exit", 1),
    "hang": ("hang", "timeout", 1),
    "runaway": ("memory", "runaway-allocation", 0),
    "overrun": ("memory", "out-of-bounds", 1),
    "underrun": ("memory", "out-of-bounds", 1),
    "write_input": ("memory", "writes-read-only", 0),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_and_the_next_case_still_runs(atenfuzz, planted, name):
    op = f"planted::{name}"
    cases = [case(op, self=tensor([3])), case(op, self=tensor([3], "int64"))]
    replay = atenfuzz.replay(cases, *planted, "--timeout", 1)
    assert replay.status == NEW_FINDINGS
    [finding] = replay.confirmed()
    assert (finding["kind"], finding["symptom"], replay.summary["deaths"]) == FAULTS[name]
    assert finding["source"].endswith("cases.jsonl:1")
    assert replay.summary["cases"] == 2
    assert replay.summary["accepted"] >= 1


def test_a_sweep_finds_every_planted_fault_and_finishes(atenfuzz, planted):
    ops = [f"planted::{name}" for name in FAULTS]
    run = atenfuzz.run(",".join(ops), *planted, "--cases", 60, "--timeout", 1)
    assert run.status == NEW_FINDINGS
    assert run.summary["complete"]
    for op, (kind, symptom, _) in zip(ops, FAULTS.values(), strict=True):
        assert run.confirmed(op=op, kind=kind, symptom=symptom), op
        assert run.summary["ops"][op]["cases"] == 60


def test_a_crash_says_how_and_where_the_worker_died(atenfuzz, planted):
    cases = [case(f"planted::{name}", self=tensor([1])) for name in ("segfault", "abort", "exit")]
    died = {finding["op"]: finding for finding in atenfuzz.replay(cases, *planted).findings}
    assert died["planted::segfault"]["actual"]["signal"] == "SIGSEGV"
    assert died["planted::segfault"]["actual"]["stack"][0]["module"] == "libplanted.so"
    assert died["planted::segfault"]["cause"] == "planted::segfault"
    assert died["planted::abort"]["actual"]["signal"] == "SIGABRT"
    assert died["planted::abort"]["cause"] == "planted::call_abort"
    assert died["planted::exit"]["actual"]["status"] == 3


def test_a_crash_on_most_inputs_does_not_hide_a_rarer_one(atenfuzz, planted):
    run = atenfuzz.run("two_bugs", *planted, "--cases", 300)
    assert {f["cause"] for f in run.confirmed()} == {"planted::segfault", "planted::call_abort"}
    assert run.summary["deaths"] < run.summary["cases"] * 3 / 4


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def living_processes(session):
    living = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has ended since the listing
            state, _, _, its_session = stat.read_text().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                living.append(stat.parent.name)
    return living


@pytest.fixture
def stuck_run(tmp_path, planted):
    """A run that has written one overload's finding, and waits on the next overload's hang."""
    options = ["--ops", "planted::abort,planted::hang", "--cases", "20", "--timeout", "3600"]
    command = [PROGRAM, "run", *options, *planted, "--torch", LATEST, "--out", tmp_path]
    with subprocess.Popen(
        [*command, "--jobs", "1"],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            wait_until(lambda: any(tmp_path.glob("findings/*.json")))
            wait_until(lambda: len(living_processes(process.pid)) == 3)  # with its job and worker
            yield process
        finally:
            process.kill()


def test_ctrl_c_keeps_the_findings_and_leaves_no_process(stuck_run, tmp_path):
    os.killpg(stuck_run.pid, signal.SIGINT)
    _, stderr = stuck_run.communicate(timeout=120)
    run = Result(stuck_run.returncode, "", stderr, tmp_path)
    assert run.status == FAILED
    assert "interrupted" in run.stderr
    assert run.confirmed(op="planted::abort")
    assert run.summary["findings"] == len(run.findings)
    assert not run.summary["complete"]
    wait_until(lambda: not living_processes(stuck_run.pid))


def test_a_killed_run_leaves_no_process(stuck_run):
    stuck_run.kill()
    assert stuck_run.wait() == -signal.SIGKILL
    wait_until(lambda: not living_processes(stuck_run.pid))
