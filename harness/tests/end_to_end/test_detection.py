"""What atenfuzz finds when it is told only an operator's name, as scripts/bench measures it."""

import json
import os
import subprocess

import pytest

from support import PROGRAM, ROOT

# The two founding faults, and one for each oracle besides.
SAMPLE = {
    "aminmax": "sandbox",
    "gather": "reference",
    "kthvalue": "memory",
    "upsample_nearest2d_backward": "uninit",
    "neg": "variant",
    "batch_norm": "layout",
    "slow_conv_transpose2d": "batch",
    "kron": "backward",
    "diagonal": "view",
    "tanh_": "view",  # in a program
    "to_sparse": "dense",
}


def bench(*arguments):
    done = subprocess.run(
        [ROOT / "scripts/bench", "--json", *arguments],
        env={**os.environ, "ATENFUZZ": str(PROGRAM)},
        stdout=subprocess.PIPE,
        check=True,
        timeout=3600,
    )
    print(done.stdout.decode())  # for `pytest -rP`
    return json.loads(done.stdout)


def test_a_fault_planted_for_each_oracle_is_found():
    figures = bench("planted", "--ops", ",".join(SAMPLE))
    assert figures["found"] == figures["faults"] == len(SAMPLE), figures
    assert {f"found_by_{oracle}" for oracle in SAMPLE.values()} <= figures.keys()


def test_a_public_bug_is_found_on_each_release_that_has_it():
    figures = bench("public-bugs", "--ops", "cummin")
    assert figures["successful_searches"] == figures["searches"] == 2


def test_a_gross_fault_beside_a_known_one_fails_either_gate():
    figures = bench("gate-broken", "--ops", "gelu,special_bessel_j0,_fft_r2c,huber_loss")
    assert figures["fail_under_known"] == figures["fail_under_baseline"] == figures["faults"] == 4


@pytest.mark.slow
def test_every_gross_fault_fails_either_gate():
    figures = bench("gate-broken")
    assert figures["fail_under_known"] == figures["fail_under_baseline"] == figures["faults"]


@pytest.mark.slow
def test_nearly_all_planted_faults_are_found():
    figures = bench("planted")
    assert figures["faults"] >= 60
    assert figures["found_percent"] >= 95, figures


@pytest.mark.slow
def test_nearly_all_public_bugs_are_found():
    figures = bench("public-bugs")
    assert figures["found_on_every_release"] >= 0.95 * figures["bugs"], figures
