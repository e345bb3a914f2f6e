"""Whichever process is stopped, and whenever: nothing is torn, lost, left behind or blamed."""

import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

from processes import run_under, send, started, wait_until
from support import CLEAN, FAILED, LATEST, read_valid

# It has crashes and mismatches from its first moments, so files are written all along.
CAMPAIGN = ["fuzz", "--ops", "_foreach_mul_,fft_fft,cumsum", "--torch", "2.1.0", "--jobs", 2]
CAMPAIGN += ["--corpus", "corpus"]


def kill_parent(campaign, rng):
    campaign.kill()
    assert campaign.finish().status == -signal.SIGKILL


def kill_job(campaign, rng):
    send(rng.choice(wait_until(campaign.jobs)))
    result = campaign.finish()
    assert result.status == FAILED
    assert "a job was killed from outside" in result.stderr
    assert not result.summary["complete"]


def press_ctrl_c(campaign, rng):
    os.killpg(campaign.pid, signal.SIGINT)
    result = campaign.finish()
    assert result.status == FAILED
    assert "interrupted" in result.stderr


def time_out(campaign, rng):
    """As `timeout` and CI systems do, which do not stop at one signal."""
    while campaign.poll() is None:
        os.killpg(campaign.pid, signal.SIGTERM)
        time.sleep(0.001)
    result = campaign.finish()
    assert result.status == FAILED
    assert "interrupted" in result.stderr


def kill_workers(campaign, rng):
    for _ in range(3):
        send(rng.choice(wait_until(campaign.workers)))
        time.sleep(rng.uniform(0, 0.1))
    wait_until(campaign.workers)  # it goes on
    press_ctrl_c(campaign, rng)


def is_listening(campaign):
    """Until the program has been loaded, no handler of its own can answer."""
    status = Path(f"/proc/{campaign.pid}/status").read_text()
    return int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGTERM - 1) & 1


def finding_files(folder):
    return list(folder.glob("reports/latest/**/findings/*.json"))


def corpus_of(folder):
    return {file: file.read_text() for file in folder.glob("corpus/*.jsonl")}


def cycle(count, *kinds):
    return [kinds[index % len(kinds)] for index in range(count)]


EVERY_STOP = (kill_parent, kill_workers, kill_job, press_ctrl_c, time_out)


@pytest.mark.parametrize(
    "series",
    [
        pytest.param(EVERY_STOP, id="each"),
        pytest.param(
            cycle(100, kill_parent, kill_workers, kill_parent, kill_job),
            id="100-kills",
            marks=pytest.mark.slow,
        ),
        pytest.param(cycle(20, press_ctrl_c, time_out), id="20-stops", marks=pytest.mark.slow),
    ],
)
def test_a_campaign_stopped_at_random_moments_loses_nothing_and_resumes(
    tmp_path, installation, series
):
    installation("2.1.0")
    rng = random.Random(len(series))
    for number, stop in enumerate(series):
        with started(tmp_path, *CAMPAIGN, "--time", 3600) as campaign:
            if number == 0:
                wait_until(lambda: finding_files(tmp_path) and corpus_of(tmp_path))
            wait_until(lambda campaign=campaign: is_listening(campaign))
            if rng.random() < 0.8:
                wait_until(campaign.workers)
            time.sleep(rng.uniform(0, 1.2))
            found, stored = {file.name for file in finding_files(tmp_path)}, corpus_of(tmp_path)
            stop(campaign, rng)

        assert found <= {file.name for file in finding_files(tmp_path)}
        for file in finding_files(tmp_path):
            assert json.loads(file.read_text())["actual"].get("signal") != "SIGKILL"
        assert stored.items() <= corpus_of(tmp_path).items()
        for file in tmp_path.glob("reports/latest/summary.json"):
            read_valid(file, "summary")

    for file in finding_files(tmp_path):
        read_valid(file, "finding")
    # No file of the corpus was changed, so one that was ever torn would be refused now.
    cases = sum(text.count("\n") for text in corpus_of(tmp_path).values())
    with started(tmp_path, *CAMPAIGN, "--ops", "flip", "--time", 3600) as campaign:
        wait_until(lambda: "aten::flip" in "".join(corpus_of(tmp_path).values()))
        wait_until(lambda: any(campaign.out.glob("findings/*.json")))
        campaign.terminate()
        resumed = campaign.finish()
    assert resumed.summary["corpus"] > cases > 0
    left = [path for path in tmp_path.rglob("*") if path.is_file() or path.parent.name == "tmp"]
    assert [path for path in left if path.suffix not in (".json", ".jsonl")] == []


def test_a_sweep_whose_workers_are_killed_has_the_findings_of_one_left_alone(atenfuzz, tmp_path):
    options = ["--cases", 1500, "--jobs", 1]
    calm = atenfuzz.run("_foreach_mul_.Tensor,cumsum", *options, torch="2.1.0")
    sweep = ["run", "--ops", "_foreach_mul_.Tensor,cumsum", "--torch", "2.1.0", *options]
    kills = 0
    with started(tmp_path, *sweep) as run:
        while run.poll() is None and kills < 4:
            for worker in run.workers():
                send(worker)
                kills += 1
            time.sleep(0.05)
        harried = run.finish()
    assert kills > 0
    assert "a worker was killed from outside" in harried.stderr
    assert harried.summary["complete"]
    assert harried.summary["cases"] == calm.summary["cases"]
    assert harried.findings == calm.findings


def test_a_closed_terminal_stops_a_campaign_in_order(tmp_path):
    heeding = ["env", "--default-signal=HUP"]  # the tests themselves may run under nohup
    with started(tmp_path, *CAMPAIGN, "--time", 3600, under=heeding) as campaign:
        wait_until(campaign.workers)
        os.killpg(campaign.pid, signal.SIGHUP)
        result = campaign.finish()
    assert result.status == FAILED
    assert "interrupted" in result.stderr


def test_a_campaign_under_nohup_outlives_its_terminal(tmp_path):
    with started(tmp_path, *CAMPAIGN, "--time", 3, under=["nohup"]) as campaign:
        wait_until(campaign.workers)
        os.killpg(campaign.pid, signal.SIGHUP)
        result = campaign.finish()
    assert result.summary["complete"]


def test_a_run_that_is_killed_takes_its_compiler_along(tmp_path, installation):
    compiler = tmp_path / "slow++"
    compiler.write_text("#!/bin/sh\ntouch compiling\nsleep 86400\nexit 1\n")
    compiler.chmod(0o755)
    env = {"CXX": str(compiler), "ATENFUZZ_CACHE": str(tmp_path / "cache")}
    with started(tmp_path, "ops", "--torch", installation(LATEST), env=env) as ops:
        wait_until((tmp_path / "compiling").exists)
        ops.kill()
        assert ops.finish().status == -signal.SIGKILL


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_a_living_one_uses(tmp_path):
    def scratch():
        return set((tmp_path / "tmp").iterdir())

    with started(tmp_path, *CAMPAIGN, "--time", 3600) as killed:
        wait_until(killed.workers)
        abandoned, family = scratch(), killed.family()
        killed.kill()
        killed.finish()
    assert scratch() == abandoned != set()
    # An orphan counts as living until the system reaps it, which may take a while.
    wait_until(lambda: not any(Path(f"/proc/{pid}").exists() for pid in family))
    with started(tmp_path, *CAMPAIGN, "--time", 3600) as living:
        wait_until(living.workers)
        used = scratch()
        brief = ["run", "--ops", "neg", "--cases", 1, "--torch", LATEST]
        assert run_under([], tmp_path, *brief).status == CLEAN
        assert scratch() == used != set()
    assert not used & abandoned
    assert not [file for pid in family for file in Path("/dev/shm").glob(f"__KMP_*_{pid}_*")]


# It starts a helper, and then never answers a call.
STUCK_PEER = """exec:sleep 86400 & read request; echo '{"ops": ["aten::neg"]}'; read request
touch called; sleep 86400"""


@pytest.mark.parametrize("stop", [kill_parent, press_ctrl_c, time_out])
def test_a_peer_that_is_stuck_ends_with_the_run(tmp_path, stop):
    options = ["--ops", "aten::neg", "--timeout", 3600, "--torch", LATEST, "--jobs", 1]
    with started(tmp_path, "run", "--target", STUCK_PEER, *options) as run:
        wait_until((tmp_path / "called").exists)
        stop(run, random.Random(0))


@pytest.mark.parametrize(
    "stop",
    [
        kill_parent,
        pytest.param(time_out, marks=pytest.mark.slow),
    ],
)
def test_python_ends_with_the_run_even_while_it_hangs(tmp_path, planted, stop):
    options = ["--ops", "planted::abort,planted::hang", *planted, "--cases", 20, "--timeout", 3600]
    options += ["--target", "python", "--torch", LATEST, "--jobs", 1]
    with started(tmp_path, "run", *options) as run:
        wait_until(lambda: any(tmp_path.glob("tmp/*/files/hanging")))
        stop(run, random.Random(0))
    assert finding_files(tmp_path)
