"""The targets `compile`, `export` and `onnx`."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from reproducers import reproducer, script_endings
from support import (
    AVX2,
    CLEAN,
    FAILED,
    LATEST,
    NEW_FINDINGS,
    ROOT,
    Atenfuzz,
    X,
    Y,
    case,
    program,
    read_json,
    result,
    run_alone,
    tensor,
)
from wheels import newest_release_with_onnx

PLANTED = ["--target", "compile:planted", "--load", Path(__file__).with_name("faulty_backend.py")]
MATRIX = tensor([2, 2], data=[-1.5, 2, 3, 4])
TIES = tensor([4], data=[1, 1, 1, 5])
FAULTS = {
    "value": case("sin", self=MATRIX),
    "dtype": case("cos", self=MATRIX),
    "shape": case("tan", self=MATRIX),
    "other-strides": case("exp", self=MATRIX),
    "aliasing": case("alias_copy", self=MATRIX),
    "mutation": case("abs", self=MATRIX),
    "gradient": case("neg", self={**MATRIX, "requires_grad": True}),
    "rejects-valid": case("floor", self=MATRIX),
    "fatal-signal": case("ceil", self=MATRIX),
}


@pytest.fixture(scope="module")
def planted_run(tmp_path_factory):
    cases = [
        *FAULTS.values(),
        case("nanmedian.dim", self=TIES, dim=0),
        case("median.dim", self=TIES, dim=0),
        case("trunc", self=tensor([3])),
        case("equal", self=MATRIX, other=MATRIX),
        # The written tensor comes to require a gradient, but is no leaf.
        case("mul_.Tensor", self=MATRIX, other=tensor([1], data=[2], requires_grad=True)),
        program(
            case("add.Tensor", self=X, other=Y),
            case("sub.Tensor", self=result(0), other=X),
            x=tensor([2], "float16", data=[2048, 1]),
            y=tensor([2], "float16", data=[1, 1]),
        ),
    ]
    return Atenfuzz(tmp_path_factory.mktemp("planted")).replay(cases, *PLANTED)


@pytest.mark.parametrize("symptom", FAULTS)
def test_each_kind_of_difference_is_reported_with_its_stage(planted_run, symptom):
    (finding,) = planted_run.confirmed(op=FAULTS[symptom]["op"])
    assert (finding["symptom"], finding["stage"]) == (symptom, "planted")
    assert finding["root"].startswith("planted: ")


def test_the_reference_says_which_side_is_wrong(planted_run):
    assert planted_run.confirmed(op="aten::sin")[0]["wrong"] == "target"


def test_another_tie_is_no_fault_but_a_wrong_index_is(planted_run):
    assert planted_run.confirmed(op="aten::nanmedian.dim")
    assert planted_run.summary["ops"]["aten::median.dim"]["compared"] == 1


def test_nothing_else_is_reported(planted_run):
    faulty = {it["op"] for it in FAULTS.values()} | {"aten::nanmedian.dim"}
    assert {finding["op"] for finding in planted_run.findings} == faulty


def test_a_fall_back_to_eager_is_counted_and_not_compared(planted_run):
    assert planted_run.summary["fallbacks"] == 1
    assert planted_run.summary["ops"]["aten::equal"]["compared"] == 0


def test_reproducers_fail_as_their_findings_say(atenfuzz, planted_run):
    findings = {it["op"]: it for it in planted_run.findings}
    assert script_endings(atenfuzz, findings) == dict.fromkeys(findings, "fails")


def test_dynamic_calls_one_program_at_other_sizes_and_its_finding_remembers(atenfuzz):
    (finding,) = atenfuzz.replay(case("trunc", self=tensor([3])), *PLANTED, "--dynamic").findings
    assert "at other sizes" in finding["title"]
    assert atenfuzz.replay(finding, *PLANTED[2:]).status == NEW_FINDINGS


def test_a_search_survives_a_batch_that_dies_and_finds_the_call_at_fault(atenfuzz):
    run = atenfuzz.run("ceil.default,sin.default", *PLANTED, "--cases", 3, "--calls", 2)
    found = {(it["op"], it["symptom"]) for it in run.confirmed() if "calls" not in it["case"]}
    assert {("aten::ceil", "fatal-signal"), ("aten::sin", "value")} <= found


def test_the_manuals_backend_has_the_faults_that_it_says(atenfuzz):
    (command,) = re.findall(r"atenfuzz (run .*custom_backend.*?) +#", manual())
    shutil.copy(ROOT / "docs/examples/custom_backend.py", atenfuzz.folder)
    run = atenfuzz(*shlex.split(command), "--torch", LATEST)
    assert run.status == NEW_FINDINGS
    assert {"aliasing", "dtype"} <= {it["symptom"] for it in run.confirmed(stage="simplify")}


def manual():
    return (ROOT / "docs/compilers.md").read_text()


def test_inductor_builds_vector_kernels(atenfuzz):
    bug = read_json(ROOT / "corpora/transforms/pytorch-198057.json")
    (finding,) = atenfuzz.replay(bug, "--target", "compile", env=AVX2).findings
    assert (finding["stage"], finding["wrong"]) == ("Inductor", "target")
    assert "avx2 kernels" in finding["target"]["build"]


@pytest.mark.parametrize(
    ("target", "env", "advice"),
    [
        ("compile", {"PATH": "/nonexistent"}, "install g++"),
        ("onnx", {}, "pip install onnx onnxscript onnxruntime"),
        ("compile:nonesuch", {}, "--load the file"),
    ],
)
def test_a_missing_tool_is_an_error_that_says_what_to_do(atenfuzz, target, env, advice):
    replay = atenfuzz.replay(case("abs", self=MATRIX), "--target", target, env=env)
    assert replay.status == FAILED
    assert advice in replay.stderr


def test_export_agrees_with_eager_on_ordinary_operators(atenfuzz):
    run = atenfuzz.run("sigmoid.default", "--target", "export", "--cases", 6, "--calls", 1)
    assert run.status == CLEAN
    assert run.summary["compared"] >= 4


@pytest.mark.slow
def test_fuzz_is_guided_by_the_compilers_lines(atenfuzz):
    summary = atenfuzz.fuzz("sum", 10, "--target", "compile").summary
    assert summary["lines"] > 1000
    assert 0 < summary["corpus"] < summary["cases"]


@pytest.mark.slow
def test_onnx_takes_the_mean_of_nothing_for_zero(atenfuzz):
    python = newest_release_with_onnx() / "bin/python"
    run = atenfuzz.run("mean.default", "--target", "onnx", "--cases", 40, torch=python)
    (finding,) = run.confirmed(root="ONNX: mean gives a wrong result with an empty tensor")
    script = run_alone(python, "-c", reproducer(atenfuzz, finding), cwd=atenfuzz.folder)
    assert "Expected nan but got 0.0" in script.stderr
