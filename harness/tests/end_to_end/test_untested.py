"""A run does not pass for what it did not test."""

from xml.etree import ElementTree

import pytest

from peers import ABS, NUMPY_PEER, shell_peer
from reported_runs import report
from support import CLEAN, FAILED, NEW_FINDINGS, ROOT, case, tensor

DECLINES = shell_peer("""echo '{"outcome": "unsupported"}'""")

KERNEL = """
import torch

@torch.library.custom_op("own::twice", mutates_args=())
def twice(self: torch.Tensor) -> torch.Tensor:
    return self * {factor}
"""

CHECKS_ITSELF = """
import torch

library = torch.library.Library("own", "DEF")
library.define("checked(Tensor self) -> Tensor")

def checked(self):
    torch.testing.assert_close(self + 1, self)
    return self.clone()

library.impl("checked", checked, "CPU")
"""


def skipped_in_junit(atenfuzz, run):
    tests = ElementTree.fromstring(report(atenfuzz, run.out, "junit")).iter("testcase")
    return {
        test.get("classname"): it.get("message") for test in tests for it in test.iter("skipped")
    }


def test_a_known_finding_does_not_excuse_a_peer_that_answers_nothing(atenfuzz):
    ops = "abs.default,pixel_unshuffle.default"
    known = ["--known", ROOT / "corpora/known", "--cases", 200]
    run = atenfuzz.run(ops, "--against", DECLINES, *known)
    assert (run.summary["findings"] > 0, run.summary["new"]) == (True, 0)
    assert run.status == FAILED
    assert "both implementations answered 0" in run.stderr
    assert atenfuzz.run(ops, *known).status == CLEAN


@pytest.mark.parametrize("side", ["--target", "--against"])
def test_one_case_that_a_side_declines_does_not_pass(atenfuzz, side):
    assert atenfuzz.replay(ABS, side, DECLINES).status == FAILED


def test_a_named_operator_that_the_second_side_lacks_is_named(atenfuzz):
    calls = [ABS, case("neg", self=tensor([1]))]
    sweep = atenfuzz.run("abs.default,neg.default", "--against", NUMPY_PEER, "--cases", 30)
    for run in (sweep, atenfuzz.replay(calls, "--against", NUMPY_PEER)):
        assert run.status == CLEAN
        assert "untested  aten::neg" in run.stdout
        assert list(skipped_in_junit(atenfuzz, run)) == ["aten::neg"]


def test_a_loaded_operator_that_was_not_tested_is_named(atenfuzz, settings_library):
    run = atenfuzz.run("refuses,no_kernel,with_threads,from_file", *settings_library, "--cases", 30)
    assert run.status == CLEAN
    reasons = skipped_in_junit(atenfuzz, run)
    assert reasons == run.summary["untested"]
    assert "no input will do" in reasons.pop("settings::refuses")
    assert "no kernel" in reasons.pop("settings::no_kernel")
    assert set(reasons) == {"aten::from_file", "aten::from_file.out"}
    for text in (run.stdout, report(atenfuzz, run.out, "summary")):
        assert all(op in text for op in run.summary["untested"])


@pytest.mark.parametrize(
    ("ops", "options", "reason"),
    [
        ("refuses,no_kernel", [], "nothing was tested"),
        ("with_threads", ["--oracles", "reference"], "none of the chosen oracles could judge"),
        ("argmax.default", ["--oracles", "backward"], "none of the chosen oracles could judge"),
        ("neg.default", ["--oracles", "device"], "none of the chosen oracles could judge"),
    ],
)
def test_a_run_that_tested_none_of_its_operators_fails(
    atenfuzz, settings_library, ops, options, reason
):
    run = atenfuzz.run(ops, *settings_library, *options, "--cases", 30)
    assert run.status == FAILED
    assert reason in run.stderr
    assert 'errors="1"' in report(atenfuzz, run.out, "junit")


def test_merge_decides_whether_shards_tested_nothing(atenfuzz, settings_library):
    options = [*settings_library, "--oracles", "variant", "--cases", 30, "--shard"]
    shards = [atenfuzz.run("refuses,no_kernel,with_threads", *options, f"{i}/2") for i in range(2)]
    assert [shard.status for shard in shards] == [CLEAN, CLEAN]
    merged = atenfuzz("merge", *(shard.out for shard in shards), "--out", "whole", out="whole")
    assert merged.status == FAILED
    assert len(merged.summary["untested"]) == 3


def test_two_sides_never_load_the_same_files(atenfuzz, tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL.format(factor=3))
    (tmp_path / "ref.py").write_text(KERNEL.format(factor=2))
    call = case("own::twice", self=tensor([1], data=[1.0]))
    sides = [
        "--target",
        "python",
        "--against",
        "python",
        "--oracles",
        "against",
        "--load",
        "kernel.py",
    ]
    for more in (["--load", "ref.py"], ["--against-load", "kernel.py"]):
        refusal = atenfuzz.replay(call, *sides, *more)
        assert refusal.status == FAILED
        assert "compare one side with itself" in refusal.stderr

    run = atenfuzz.replay(call, *sides, "--against-load", "ref.py")
    assert run.confirmed(symptom="value")
    refusal = atenfuzz.replay(run.out, "--load", "kernel.py")
    assert refusal.status == FAILED
    assert "--against-load" in refusal.stderr


def test_an_overriding_library_is_compared_with_pytorch_without_it(atenfuzz, settings_library):
    options = [*settings_library, "--against", "libtorch", "--oracles", "against"]
    run = atenfuzz.replay(case("sign", self=tensor([1], data=[-2.0])), *options)
    assert run.confirmed(wrong="target")
    assert atenfuzz.replay(run.out, *settings_library).status == NEW_FINDINGS


def test_a_comparison_that_fails_inside_an_operator_is_a_finding(atenfuzz, tmp_path):
    (tmp_path / "own.py").write_text(CHECKS_ITSELF)
    call = case("own::checked", self=tensor([1]))
    run = atenfuzz.replay(call, "--target", "python", "--load", "own.py")
    assert run.confirmed(kind="assert", site="own.py: checked: AssertionError")
