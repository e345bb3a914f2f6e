"""A death is attributed to its cause: not to another case, nor to the target if it is ours."""

import json
import signal

import pytest

from processes import send, started, wait_until
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor

ERFC = case("erfc", self=tensor([2], data=[0.5, 2]))


def test_a_case_that_dies_of_an_earlier_ones_damage_is_not_confirmed(atenfuzz, planted):
    cases = [case(f"planted::{name}", self=tensor([1])) for name in ("damage_heap", "use_heap")]
    replay = atenfuzz.replay(cases, *planted, "--jobs", 1)
    [finding] = replay.findings
    assert (finding["cause"], finding["confirmed"]) == ("planted::use_heap: a damaged heap", False)
    assert replay.status == CLEAN


def test_no_search_confirms_an_innocent_case(atenfuzz, planted):
    run = atenfuzz.run("damage_heap,use_heap", *planted, "--cases", 50, "--jobs", 1)
    assert run.summary["deaths"] > 0
    assert run.summary["ops"]["planted::use_heap"]["cases"] == 50
    assert (run.status, run.confirmed()) == (CLEAN, [])

    options = ["--ops", "damage_heap,use_heap", *planted, "--torch", LATEST, "--jobs", 1]
    with started(atenfuzz.folder, "fuzz", *options, "--time", 3600) as campaign:
        wait_until(lambda: any(campaign.out.glob("findings/*.json")))
        campaign.terminate()
        assert campaign.finish().confirmed() == []


def test_a_call_that_brings_sigkill_on_itself_is_a_finding(atenfuzz, planted):
    run = atenfuzz.run("planted::kill", *planted, "--cases", 30)
    assert run.status == NEW_FINDINGS
    assert [finding["actual"]["signal"] for finding in run.confirmed()] == ["SIGKILL"]
    assert run.summary["cases"] == 30


@pytest.fixture(scope="module")
def faulty_reference(library):
    return {"LD_PRELOAD": str(library("faulty_erfc")[1])}


@pytest.mark.parametrize(
    "command",
    [["replay", "case.json"], ["run"], ["fuzz", "--time", 3600]],
    ids=lambda command: command[0],
)
def test_a_crash_of_the_reference_is_ours(atenfuzz, faulty_reference, command):
    atenfuzz.write("case.json", ERFC)
    options = ["--ops", "aten::erfc", "--torch", LATEST, "--jobs", 1, "--out", "reports/latest"]
    result = atenfuzz(*command, *options, env=faulty_reference)
    assert result.status == FAILED
    assert "the fault is in atenfuzz and not in the target: SIGSEGV" in result.stderr
    assert json.loads(result.stderr.splitlines()[-1])["op"] == "aten::erfc"
    assert result.findings == []


def test_a_crash_of_the_reference_that_the_call_brought_about_is_not_ours(atenfuzz, planted):
    replay = atenfuzz.replay([ERFC, case("neg", self=tensor([1]))], *planted)
    assert replay.status != FAILED
    assert "untested  aten::erfc" in replay.stdout
    assert [finding["cause"] for finding in replay.findings] == ["erfc: a damaged heap"]


@pytest.mark.parametrize("victim", ["the first process", "a job"])
def test_a_crash_of_a_process_that_runs_no_case_is_ours(tmp_path, victim):
    options = ["--ops", "neg", "--time", 3600, "--torch", LATEST, "--jobs", 1]
    with started(tmp_path, "fuzz", *options) as campaign:
        wait_until(campaign.workers)
        send(campaign.jobs()[0] if victim == "a job" else campaign.pid, signal.SIGSEGV)
        result = campaign.finish()
    assert result.status == FAILED
    assert "the fault is in atenfuzz" in result.stderr
