"""`--baseline`: a fault that the baseline has too is inherited."""

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor

SEGFAULT_OF_2_1 = case(
    "_foreach_mul_.Scalar", self=[tensor([0], "float16", origin="numpy")], scalar=2
)
LASTING = case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2)


def test_a_release_inherits_its_own_wrong_results_and_crashes(atenfuzz):
    run = atenfuzz.run("pdist,pixel_unshuffle,gelu", "--cases", 150, "--baseline", "libtorch")
    assert run.status == CLEAN
    assert {finding["kind"] for finding in run.confirmed(inherited=True)} >= {"crash", "mismatch"}
    assert run.summary["inherited"] == len(run.findings)
    assert "inherited" in atenfuzz("triage", run.out).stdout


def test_only_what_another_release_lacks_fails_the_job(atenfuzz):
    cases = [SEGFAULT_OF_2_1, LASTING]
    run = atenfuzz.replay(cases, "--baseline", f"libtorch@{LATEST}", torch="2.1.0")
    assert run.status == NEW_FINDINGS
    assert {it["op"] for it in run.findings if "inherited" not in it} == {SEGFAULT_OF_2_1["op"]}
    assert run.confirmed(op=LASTING["op"], inherited=True)
    assert run.summary["baseline"]["release"] == LATEST


def test_the_baseline_loads_only_what_it_is_told_to(atenfuzz, planted):
    wrong = case("sin", self=tensor([1]))
    options = [*planted, "--baseline", "libtorch"]
    assert atenfuzz.replay(wrong, *options).status == NEW_FINDINGS
    assert atenfuzz.replay(wrong, *options, "--baseline-load", planted[1]).status == CLEAN


def test_an_operator_that_the_baseline_lacks_inherits_nothing(atenfuzz, planted):
    crash = case("planted::segfault", self=tensor([1]))
    assert atenfuzz.replay(crash, *planted, "--baseline", "libtorch").status == NEW_FINDINGS


def test_a_baseline_that_cannot_be_opened_is_no_verdict(atenfuzz, tmp_path):
    run = atenfuzz.replay(LASTING, "--baseline", f"libtorch@{tmp_path}")
    assert run.status == FAILED
    assert "--baseline:" in run.stderr


BAD_FREE = "ctypes.CDLL(None).free(ctypes.c_void_p(8))"
OPERATOR = """
import ctypes, itertools, os, time, torch
calls = itertools.count()
library = torch.library.Library("own", "DEF")
library.define("f(Tensor self) -> Tensor")
library.impl("f", lambda self: ({}, self.clone())[1], "CPU")
"""


@pytest.mark.parametrize("fault", ["os.abort()", "time.sleep(60)"])
def test_a_slow_baseline_excuses_no_crash_and_no_hang(atenfuzz, tmp_path, fault):
    (tmp_path / "faulty.py").write_text(OPERATOR.format(fault))
    (tmp_path / "slow.py").write_text(OPERATOR.format("time.sleep(0.2)"))
    options = ["--target", "python", "--load", "faulty.py", "--oracles", "none"]
    options += ["--baseline", "python", "--baseline-load", "slow.py", "--timeout", 1]
    run = atenfuzz.replay(case("own::f", self=tensor([1])), *options)
    assert run.status == NEW_FINDINGS
    assert run.findings[0]["root"].startswith("own::f ")


def test_damage_to_the_heap_is_inherited_if_it_kills_the_baseline_in_time(atenfuzz, tmp_path):
    def finding_with(baseline):
        (tmp_path / "baseline.py").write_text(OPERATOR.format(baseline))
        options = ["--target", "python", "--load", "faulty.py", "--oracles", "none"]
        options += ["--baseline", "python", "--baseline-load", "baseline.py"]
        [finding] = atenfuzz.replay(case("own::f", self=tensor([1])), *options).findings
        return finding

    (tmp_path / "faulty.py").write_text(OPERATOR.format(BAD_FREE))
    assert finding_with(f"next(calls) > 5 and {BAD_FREE}").get("inherited")
    assert not finding_with("None").get("inherited")
