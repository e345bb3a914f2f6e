"""Whatever an operator does to its process costs one worker, and never the run."""

import os
import signal

import pytest

from processes import started, wait_until
from support import FAILED, LATEST, NEW_FINDINGS, case, tensor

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


@pytest.fixture
def stuck_run(tmp_path, planted):
    """A run that has written one overload's finding, and waits on the next overload's hang."""
    options = ["--ops", "planted::abort,planted::hang", "--cases", 20, "--timeout", 3600]
    with started(tmp_path, "run", *options, *planted, "--torch", LATEST, "--jobs", 1) as run:
        wait_until(lambda: any(run.out.glob("findings/*.json")))
        wait_until(run.workers)
        yield run


def test_ctrl_c_keeps_the_findings_and_leaves_no_process(stuck_run):
    os.killpg(stuck_run.pid, signal.SIGINT)
    run = stuck_run.finish()
    assert run.status == FAILED
    assert "interrupted" in run.stderr
    assert run.confirmed(op="planted::abort")
    assert run.summary["findings"] == len(run.findings)
    assert not run.summary["complete"]


def test_a_killed_run_keeps_the_findings_and_leaves_no_process(stuck_run):
    stuck_run.kill()
    run = stuck_run.finish()
    assert run.status == -signal.SIGKILL
    assert run.confirmed(op="planted::abort")
