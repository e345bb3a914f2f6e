"""The README's command, over every overload of the default release."""

import subprocess
from fnmatch import fnmatch

import pytest

from support import AVX2, CLEAN, FAILED, LATEST, ROOT, Atenfuzz

README_COMMAND = ["run", "--known", ROOT / "corpora/known"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return Atenfuzz(tmp_path_factory.mktemp("sweep"))(*README_COMMAND, env=AVX2)


def new_titles(run):
    return [finding["title"] for finding in run.confirmed(known=False)]


def steady_new_titles(run):
    """What a meaningless call does beyond its tensors depends on the machine and on the heap."""
    new = run.confirmed(known=False)
    return [it["title"] for it in new if it["validity"] == "valid" or it["reach"] == "public"]


def test_every_finding_of_a_quarter_of_the_overloads_is_known(atenfuzz):
    run = atenfuzz(*README_COMMAND, "--shard", "0/4", env=AVX2)
    assert steady_new_titles(run) == []
    assert run.status != FAILED
    assert sum(op["accepted"] > 0 for op in run.summary["ops"].values()) >= 650


@pytest.mark.slow
def test_every_finding_is_known(sweep):
    assert sweep.summary["target"]["release"] == LATEST
    assert new_titles(sweep) == []
    assert sweep.status == CLEAN


@pytest.mark.slow
def test_most_overloads_and_most_cases_are_accepted(sweep):
    assert sum(op["accepted"] > 0 for op in sweep.summary["ops"].values()) >= 2600
    assert sweep.summary["accepted"] >= sweep.summary["cases"] / 2


@pytest.mark.slow
@pytest.mark.parametrize("env", [{}, {"ATEN_CPU_CAPABILITY": "default"}], ids=["native", "default"])
def test_every_finding_is_known_with_other_cpu_kernels(atenfuzz, env):
    run = atenfuzz(*README_COMMAND, env=env)
    assert new_titles(run) == []
    assert run.status == CLEAN


@pytest.mark.slow
def test_every_finding_reproduces_in_plain_python(sweep):
    # What these do depends on the bytes beyond a vector of integers, which a script cannot guard.
    unsteady = [("assert", "aten::_fft_"), ("crash", "aten::_ctc_loss_backward")]
    # These read a copy of their strided statistics after it has been freed.
    freed = "*batch_norm*: gradient: *strided?"
    steady = [
        f
        for f in sweep.findings
        if not any(f["kind"] == kind and f["op"].startswith(op) for kind, op in unsteady)
        and not fnmatch(f["cause"], freed)
    ]
    command = [ROOT / "scripts/confirm", *map(sweep.file_of, steady)]
    assert subprocess.run(command, timeout=3600).returncode == 0
