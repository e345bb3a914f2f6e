"""scripts/atenfuzz-slurm, against a real Slurm of one node that listens on loopback."""

import getpass
import ipaddress
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from processes import wait_until
from support import FAILED, LATEST, NEW_FINDINGS, PROGRAM, ROOT, TIMEOUT_SECONDS, Result

SCRIPT = ROOT / "scripts/atenfuzz-slurm"
PATH = f"{os.environ['PATH']}:/usr/sbin"
OPS = "aminmax,roll,addmv,trapz,_add_relu,neg"
SWEEP = ["run", "--ops", OPS, "--cases", "100", "--torch", LATEST]

CONFIGURATION = """
ClusterName=atenfuzz
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=2
PartitionName=all Nodes=node Default=YES
"""

# For a machine without Slurm. It runs the tasks last first, and elsewhere.
STAND_IN_SBATCH = """#!/usr/bin/env bash
echo 1
[[ $* =~ --array=0-([0-9]+) ]] && cd / || exit
for task in $(seq "${BASH_REMATCH[1]}" -1 0); do
  SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_ON_NODE=1 bash "${@: -1}"
done
"""


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Slurm:
    def __init__(self, configuration, path=PATH):
        own = {name: value for name, value in os.environ.items() if not is_slurms(name)}
        self.env = {**own, "PATH": path, "SLURM_CONF": configuration, "ATENFUZZ": PROGRAM}

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def start(self, folder, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([SCRIPT, *arguments], cwd=folder, env=self.env, **pipes)

    def campaign(self, folder, *arguments, out="merged"):
        return finish(self.start(folder, *arguments, "--out", out), folder / out)


def is_slurms(variable):
    return variable.startswith(("SLURM", "SBATCH", "SCANCEL", "SQUEUE", "SINFO"))


def finish(script, out):
    stdout, stderr = script.communicate(timeout=TIMEOUT_SECONDS)
    print(stdout, stderr)
    return Result(script.returncode, stdout, stderr, out)


@pytest.fixture(scope="module")
def slurm(tmp_path_factory, installation):
    if not all(shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "sbatch")):
        pytest.skip("it needs Debian's slurmctld, slurmd and slurm-client")
    # The daemons listen at the address of the host's name, and authenticate nobody.
    if not ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        pytest.skip("it needs a host whose name stands for a loopback address")
    installation(LATEST)
    folder = tmp_path_factory.mktemp("slurm")
    configuration = folder / "slurm.conf"
    configuration.write_text(
        CONFIGURATION.format(folder=folder, ports=free_ports(2), user=getpass.getuser())
    )
    slurm = Slurm(configuration)
    with ExitStack() as daemons:
        for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "node"]):
            daemon = daemons.enter_context(subprocess.Popen(command, env=slurm.env, cwd=folder))
            daemons.callback(daemon.terminate)
        wait_until(lambda: slurm.ask("sinfo", "--noheader", "--format=%t") == "idle\n")
        yield slurm
        slurm.ask("scancel", "--partition=all")
        wait_until(lambda: slurm.ask("squeue", "--noheader") == "")


@pytest.fixture
def stand_in(tmp_path_factory):
    sbatch = tmp_path_factory.mktemp("stand_in") / "sbatch"
    sbatch.write_text(STAND_IN_SBATCH)
    sbatch.chmod(0o755)
    return Slurm(os.devnull, path=f"{sbatch.parent}:{PATH}")


@pytest.mark.parametrize("scheduler", [pytest.param("slurm", marks=pytest.mark.slow), "stand_in"])
def test_four_shards_give_the_findings_of_one_run_whatever_the_paths_hold(
    scheduler, request, atenfuzz
):
    slurm = request.getfixturevalue(scheduler)
    odd = """it's "a" $(touch run) `b` %j \\ *"""
    folder = atenfuzz.folder / odd
    folder.mkdir()
    (folder / f"{odd}.json").write_text('{"entries": [{"ops": ["roll"], "reason": "Known."}]}')
    merged = slurm.campaign(folder, "--shards=4", *SWEEP, "--known", f"{odd}.json", out=odd)
    whole = atenfuzz(*SWEEP, "--known", folder / f"{odd}.json", "--jobs", 1)
    assert merged.status == whole.status == NEW_FINDINGS
    assert merged.confirmed(known=True)
    assert [(f["id"], f["known"]) for f in merged.findings] == [
        (f["id"], f["known"]) for f in whole.findings
    ]
    assert merged.summary["ops"] == whole.summary["ops"]
    assert len(list(folder.glob("*-shards/*/[0-3].log"))) == 4
    assert list(atenfuzz.folder.rglob("run")) == []


@pytest.mark.slow
def test_shards_of_fuzz_share_a_corpus_and_merge(slurm, tmp_path):
    fuzz = ["fuzz", "--time", "2", "--ops", "t,neg", "--corpus", "corpus", "--torch", LATEST]
    merged = slurm.campaign(tmp_path, "--shards", "2", "--time", "10", *fuzz, "--jobs=1")
    assert merged.summary["complete"]
    assert {"aten::t", "aten::neg", "aten::neg.out"} <= merged.summary["ops"].keys()
    assert len(list(tmp_path.glob("corpus/*.jsonl"))) >= 2


@pytest.mark.slow
def test_a_cancelled_shard_is_named_and_the_others_are_merged(slurm, tmp_path):
    script = slurm.start(tmp_path, "--shards=2", "--hold", *SWEEP, "--out=merged")
    job = script.stderr.readline().split("job ")[1].split(",")[0]
    slurm.ask("scancel", f"{job}_0")
    slurm.ask("scontrol", "release", f"{job}_1")
    merged = finish(script, tmp_path / "merged")
    assert merged.status == FAILED
    assert "shard 0/2 is missing: its task was cancelled" in merged.stderr
    assert "shard 1/2" not in merged.stderr
    assert merged.summary["cases"] > 0
    assert not merged.summary["complete"]


@pytest.mark.slow
def test_a_failed_shard_is_named_with_its_error(slurm, tmp_path):
    merged = slurm.campaign(tmp_path, "--shards=1", "run", "--torch", "absent")
    assert merged.status == FAILED
    assert "shard 0/1 failed with status 2" in merged.stderr
    assert "'absent' is neither a release" in merged.stderr


@pytest.mark.slow
def test_a_job_that_slurm_refuses_is_an_error(slurm, tmp_path):
    merged = slurm.campaign(tmp_path, "--shards=2", "--partition=absent", *SWEEP)
    assert merged.status == FAILED
    assert "nvalid partition" in merged.stderr


@pytest.mark.slow
def test_an_interrupt_cancels_the_job(slurm, tmp_path):
    script = slurm.start(tmp_path, "--shards=2", "--hold", *SWEEP)
    assert "waiting for job" in script.stderr.readline()
    assert slurm.ask("squeue", "--noheader") != ""
    script.send_signal(signal.SIGTERM)
    assert finish(script, tmp_path).status == FAILED
    assert slurm.ask("squeue", "--noheader") == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--shards=2", "replay"], "expected the command run or fuzz"),
        (["run"], "--shards: expected a number"),
        (["--shards", "0", "run"], "--shards: expected a number from 1, found '0'"),
        (["--shards=2", "run", "--shard=0/2"], "--shard is set for each task"),
        (["--shards=2", "run", "--out"], "--out may not be empty"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_submitted(tmp_path, arguments, cause):
    done = subprocess.run([SCRIPT, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == FAILED
    assert cause in done.stderr
    assert list(tmp_path.iterdir()) == []
