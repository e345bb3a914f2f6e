"""Triggers, roots, reach and the order of importance, on real faults of the latest release."""

import json

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, Atenfuzz, case, read_valid, tensor

CASES = {
    "conv1d": case("conv1d", input=tensor([0, 1]), weight=tensor([1, 0, 1])),
    "conv2d": case("conv2d", input=tensor([0, 1, 1]), weight=tensor([1, 0, 1, 1])),
    "unshuffle": case("pixel_unshuffle", self=tensor([0, 2, 2]), downscale_factor=2),
    "shuffle": case("pixel_shuffle", self=tensor([0, 2, 1], requires_grad=True), upscale_factor=2),
    "fft": case("fft_fft", self=tensor([0, 1])),
    "irfft": case("fft_irfft", self=tensor([0, 2])),
    "huber": case(
        "huber_loss",
        self=tensor([2], "float64"),
        target=tensor([1], "float64", data=[1], requires_grad=True),
    ),
    "huber.out": case("huber_loss.out", self=tensor([1]), target=tensor([1]), out=tensor([])),
    "take": case(
        "take_along_dim", self=tensor([2, 2], strides=[1, 2]), indices=tensor([1], "int64")
    ),
    "isin": case("isin.Scalar_Tensor", element=1, test_elements=tensor([2, 2], strides=[1, 2])),
    "swish": case("hardswish", self=tensor([1], data=["-inf"])),
    "cov": case("cov", self=tensor([1], data=[1]), aweights=tensor([1], data=[1])),
    "det": case("linalg_det", A=tensor([2, 2], "float64", data=[1, 1, 1, 1], requires_grad=True)),
    "pdist": case("pdist", self=tensor([0, 2], requires_grad=True)),
    "helper": case(
        "_transform_bias_rescale_qkv", qkv=tensor([1, 1, 3]), qkv_bias=tensor([3]), num_heads=0
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Atenfuzz(tmp_path_factory.mktemp("roots")).replay(list(CASES.values()))


def findings_of(run, name):
    found = run.confirmed(op=CASES[name]["op"])
    assert found
    return found


def roots_of(run, *names):
    return {finding["root"] for name in names for finding in findings_of(run, name)}


@pytest.mark.parametrize(
    ("names", "root"),
    [
        (["conv1d", "conv2d"], "_convolution with an empty tensor"),
        (["unshuffle", "shuffle"], "pixel_unshuffle with an empty tensor"),
        (["fft", "irfft"], "MKL refuses the transform with an empty tensor"),
        (["pdist"], "_pdist_backward with an empty tensor"),
    ],
)
def test_the_innermost_operator_that_shows_a_fault_is_its_root(run, names, root):
    assert roots_of(run, *names) == {root}


@pytest.mark.parametrize(("one", "other"), [("huber", "huber.out"), ("take", "isin")])
def test_two_faults_of_one_operator_or_with_one_message_have_two_roots(run, one, other):
    assert roots_of(run, one).isdisjoint(roots_of(run, other))


def test_a_root_does_not_depend_on_the_other_cases_or_on_the_oracles(atenfuzz, run):
    alone = atenfuzz.replay(CASES["shuffle"], "--oracles", "backward")
    assert roots_of(alone, "shuffle") == roots_of(run, "shuffle")


def test_a_trigger_holds_only_what_the_fault_needs(atenfuzz):
    odd = tensor([2, 2], data=["-inf", 1e30, 0, 3], offset=1, origin="numpy")
    [finding] = atenfuzz.replay(case("hardswish", self=odd), "--oracles", "reference").findings
    assert finding["trigger"] == {
        "effect": "wrong-result",
        "validity": "valid",
        "values": ["non-finite"],
    }


def test_two_faults_with_one_id_are_two_findings(atenfuzz):
    huge = case("hardswish", self=tensor([1], data=[3e38]))
    infinite = case("hardswish", self=tensor([1], data=["-inf"]))
    run = atenfuzz.replay([huge, infinite], "--oracles", "reference")
    assert sorted(finding["trigger"]["values"] for finding in run.findings) == [
        ["extreme"],
        ["non-finite"],
    ]
    assert len({finding["cause"] for finding in run.findings}) == 1
    atenfuzz("accept", run.out, "--known", "known.json", "--reason", "both")
    for order in ([huge, infinite], [infinite, huge]):
        again = atenfuzz.replay(order, "--oracles", "reference", "--known", "known.json")
        assert again.status == CLEAN


def test_reach_is_private_where_no_documented_function_makes_the_call(run):
    reaches = {
        name: findings_of(run, name)[0]["reach"] for name in ("huber", "huber.out", "helper")
    }
    assert reaches == {"huber": "public", "huber.out": "private", "helper": "private"}


def test_everyday_wrong_results_come_first_and_meaningless_arguments_last(atenfuzz, run):
    order = [root["root"] for root in json.loads(atenfuzz("triage", run.out, "--json").stdout)]
    places = [order.index(*roots_of(run, name)) for name in ("cov", "pdist", "swish", "helper")]
    assert places == sorted(places)
    assert places[-1] == len(order) - 1


def test_triage_fits_a_screen_unless_asked_for_all(atenfuzz, run):
    [last] = roots_of(run, "helper")
    brief = atenfuzz("triage", run.out).stdout
    assert len(brief.splitlines()) <= 24
    assert last not in brief
    assert last in atenfuzz("triage", run.out, "--all").stdout


def test_an_entry_by_root_covers_another_wrapper_and_no_other_fault(atenfuzz, tmp_path):
    first = atenfuzz.replay(CASES["conv1d"])
    atenfuzz("accept", first.out, "--known", "known.json", "--by-root", "--reason", "reported")
    [entry] = read_valid(tmp_path / "known.json", "known")["entries"]
    assert entry["root"] == "_convolution with an empty tensor"
    assert atenfuzz.replay(CASES["conv2d"], "--known", "known.json").status == CLEAN
    entry["triggers"] = [{"effect": "crash", "edge": ["empty"]}]
    other = atenfuzz.write("other.json", {"entries": [entry]})
    assert atenfuzz.replay(CASES["conv2d"], "--known", other).status == NEW_FINDINGS


def test_an_entry_with_no_trigger_is_narrowed_by_its_example(atenfuzz, planted):
    [finding] = atenfuzz.replay(
        case("sin", self=tensor([1])), *planted, "--oracles", "reference"
    ).findings

    def status_with(example):
        example = {"target": "libtorch", "oracle": "reference", "case": case("sin", self=example)}
        entry = {"cause": finding["cause"], "reason": "old", "example": example}
        known = atenfuzz.write("known.json", {"entries": [entry]})
        return atenfuzz.replay(
            finding["case"], *planted, "--oracles", "reference", "--known", known
        ).status

    assert status_with(tensor([1], data=[2])) == CLEAN
    assert status_with(tensor([1], data=["inf"])) == NEW_FINDINGS


def test_report_takes_an_id_for_its_root_or_some_operators(atenfuzz, run):
    def drafts(*arguments):
        text = atenfuzz("report", *arguments, "--format", "markdown", "--no-run").stdout
        return text.count("\n---\n"), "aten::conv2d" in text

    [finding, *_] = findings_of(run, "conv1d")
    assert drafts(finding["id"][:6], "--out", run.out) == (1, True)
    assert drafts(run.out, "--ops", "hardswish,cov") == (2, False)


def code_of(script):
    return [line for line in script.splitlines() if line and not line.startswith("#")]


def test_a_reproducer_is_short_and_uses_the_public_function(atenfuzz, run, tmp_path):
    assert atenfuzz("repro", run.out, "--to", "scripts").status == CLEAN

    def script_of(name):
        return (tmp_path / "scripts" / f"{findings_of(run, name)[0]['id']}.py").read_text()

    for name, call in {
        "swish": "F.hardswish(x)",
        "det": "torch.autograd.gradcheck(lambda A: torch.linalg.det(A), [A])",
        "pdist": "F.pdist(x)",
        "take": "torch.take_along_dim(x, indices)",
    }.items():
        assert call in script_of(name)
        assert len(code_of(script_of(name))) <= 8
    assert "torch.ops.aten.huber_loss.out(" in script_of("huber.out")


def test_a_public_function_that_does_not_show_the_fault_is_not_used(atenfuzz):
    # F.mse_loss broadcasts its operands itself, and so gets the right gradient.
    stored = case(
        "mse_loss",
        self=tensor([2], "float64"),
        target=tensor([1], "float64", data=[1], requires_grad=True),
    )
    run = atenfuzz.replay(stored)
    script = atenfuzz("repro", run.file_of(run.findings[0])).stdout
    assert "torch.ops.aten.mse_loss" in script


TWO_CRASHES = """
import os, torch
library = torch.library.Library("own", "DEF")
library.define("f(Tensor self, int mode=0, int dim=0) -> Tensor")
library.impl("f", lambda self, mode=0, dim=0: os.abort() if mode or dim else self.clone(), "CPU")
"""


def test_many_hits_of_a_known_crash_hide_none_that_needs_another_argument(atenfuzz, tmp_path):
    (tmp_path / "own.py").write_text(TWO_CRASHES)
    options = ["--target", "python", "--load", "own.py", "--oracles", "none"]
    old = [case("own::f", self=tensor([1]), mode=mode) for mode in range(1, 6)]
    first = atenfuzz.replay(old, *options)
    atenfuzz("accept", first.out, "--known", "known.json", "--by-root", "--reason", "old")
    new = case("own::f", self=tensor([1]), dim=1)
    run = atenfuzz.replay([*old, new], *options, "--known", "known.json")
    assert [it["trigger"]["arguments"] for it in run.confirmed(known=False)] == [["dim"]]

    atenfuzz(
        "minimize", atenfuzz.write("new.json", new), *options, "--out", first.out, "--torch", LATEST
    )
    assert len(first.findings) == 2


def test_a_report_of_operators_with_no_finding_is_empty(atenfuzz):
    run = atenfuzz.run("neg", "--cases", 5)
    report = atenfuzz("report", run.out, "--ops", "neg", "--format", "junit")
    assert report.status == CLEAN
    assert "<failure" not in report.stdout


def test_a_report_of_findings_alone_says_when_none_is_selected(atenfuzz):
    run = atenfuzz.replay(case("fft_rfft", self=tensor([0, 4])))
    report = atenfuzz("report", run.out / "findings", "--ops", "neg", "--format", "junit")
    assert report.status == FAILED
    assert "--ops selects no finding" in report.stderr


def test_a_fault_that_the_functional_form_shares_needs_no_out(atenfuzz):
    call = case(
        "heaviside.out", self=tensor([1], data=["nan"]), values=tensor([1]), out=tensor([1])
    )
    [finding] = atenfuzz.replay(call, "--oracles", "reference").findings
    assert "edge" not in finding["trigger"]


def test_a_rare_dtype_is_not_blamed_for_the_crash_of_an_invalid_call(atenfuzz):
    call = case("_foreach_mul_.List", self=[tensor([1], "float8_e5m2")], other=[])
    [finding] = atenfuzz.replay(call, "--oracles", "none", torch="2.1.0").findings
    assert finding["root"] == "mul when the lists differ in length"


def test_an_input_that_shares_the_storage_of_out_has_a_root(atenfuzz):
    nan = tensor([1], data=["nan"])
    call = case("sign.out", self=tensor([1], alias="out"), out=nan)
    [finding] = atenfuzz.replay(call, "--oracles", "reference").findings
    assert finding["root"] == "sign with NaN or infinity"
