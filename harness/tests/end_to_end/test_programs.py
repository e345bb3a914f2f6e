"""A program goes through every stage, and a finding names the call at fault."""

import json
from pathlib import Path

import pytest

from reproducers import script_endings
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, ROOT, X, Y, case, program, result, tensor

MATRIX = tensor([2, 3], data=[1, 2, 3, 4, 5, 6])
THROUGH_A_VIEW = program(
    case("t", self=X),
    case("select.int", self=result(0), dim=0, index=1),
    case("add_.Scalar", self=result(1), other=10),
    case("sum", self=X),
    x=MATRIX,
)
NUMPY_PEER = f"exec:python {ROOT / 'docs/examples/numpy_peer.py'}"


def peer_that(fault):
    return f"exec:python {Path(__file__).with_name('program_peer.py')} {fault}"


def ops_of(stored):
    return [call["op"].removeprefix("aten::") for call in stored.get("calls", [stored])]


@pytest.mark.parametrize(
    "options",
    [[], ["--target", "python"], ["--against", "python"], ["--against", "libtorch@2.1.0"]],
    ids=" ".join,
)
def test_a_sound_program_is_compared_and_clean(atenfuzz, options):
    replay = atenfuzz.replay(THROUGH_A_VIEW, *options)
    assert (replay.status, replay.summary["compared"]) == (CLEAN, 1)


def test_an_error_is_not_charged_to_the_calls_that_pass_it_on(atenfuzz, planted):
    calls = [case("t", self=X), case("sin", self=result(0)), case("neg", self=result(1))]
    [finding] = atenfuzz.replay(program(*calls, x=MATRIX), *planted).confirmed(oracle="reference")
    assert finding["op"] == "aten::sin"
    assert (finding["format"], ops_of(finding["case"])) == (1, ["sin"])


def test_a_crash_takes_the_result_that_it_needs_as_an_input(atenfuzz, planted):
    calls = [case("sum", self=X), case("planted::segfault", self=result(0)), case("neg", self=X)]
    [finding] = atenfuzz.replay(program(*calls, x=MATRIX), *planted).confirmed()
    assert (finding["kind"], ops_of(finding["case"])) == ("crash", ["planted::segfault"])


def test_minimize_keeps_only_the_calls_that_the_fault_needs(atenfuzz, planted):
    long = program(
        case("neg", self=Y),
        case("add.Tensor", self=X, other=result(0)),
        case("select.int", self=result(1), dim=1, index=0),
        case("planted::fill_with_gaps_", self=result(2)),
        x=MATRIX,
        y=MATRIX,
    )
    stored = atenfuzz.write("long.json", long)
    done = atenfuzz("minimize", stored, *planted, "--oracles", "view", "--torch", LATEST)
    assert ops_of(json.loads(done.stdout)) == ["select.int", "planted::fill_with_gaps_"]


def test_the_backward_of_a_write_is_measured(atenfuzz):
    def writing(op):
        calls = [case("clone", self=X), case("t", self=result(0)), case(op, self=result(1))]
        return program(*calls, x=tensor([2, 3], "float64", data=MATRIX["data"]))

    # logical_not_ leaves the tensor with the history that it had.
    replay = atenfuzz.replay([writing("exp_"), writing("logical_not_")], "--oracles", "backward")
    [finding] = replay.confirmed()
    assert (finding["op"], finding["symptom"]) == ("aten::logical_not_", "gradient")
    assert script_endings(atenfuzz, {"write": finding}) == {"write": "fails"}


def test_a_gradient_is_not_expected_through_a_cut_in_the_graph(atenfuzz):
    calls = [case("detach", self=X), case("mul.Tensor", self=X, other=result(0))]
    cut = program(*calls, x=tensor([2], "float64", data=[1, 2]))
    assert atenfuzz.replay(cut, "--oracles", "backward,reference").status == CLEAN


@pytest.mark.parametrize(
    "earlier",
    [case("detach", self=X), case("rand_like", self=X), case("to.dtype", self=X, dtype="float32")],
    ids=lambda call: call["op"],
)
def test_an_earlier_call_does_not_switch_off_the_gradient_check(atenfuzz, earlier):
    singular = tensor([2, 2], "float64", data=[0, 2, 0, 3])
    calls = program(earlier, case("linalg_det", A=X), x=singular)
    replay = atenfuzz.replay(calls, "--oracles", "backward")
    assert [finding["symptom"] for finding in replay.confirmed()] == ["gradient"]


def test_a_gradient_elsewhere_does_not_switch_off_the_reference(atenfuzz, planted):
    calls = [case("neg", self=Y), case("neg_", self=X), case("sin", self=X)]
    tracked = {**MATRIX, "requires_grad": True}
    replay = atenfuzz.replay(program(*calls, x=MATRIX, y=tracked), *planted)
    assert [finding["op"] for finding in replay.confirmed(oracle="reference")] == ["aten::sin"]


def test_a_solver_is_excused_by_what_it_got_and_by_nothing_else(atenfuzz, planted):
    def status(first, x):
        calls = [case("neg", self=Y), first, case("cholesky_inverse", self=result(1))]
        inputs = {"x": tensor([1, 1], data=[x]), "y": tensor([1], data=["nan"])}
        replay = atenfuzz.replay(program(*calls, **inputs), *planted, "--oracles", "none")
        return [finding["kind"] for finding in replay.confirmed()]

    assert status(case("log", self=X), -1) == []
    assert status(case("log", self=X), 2) == ["crash"]


def test_the_memory_cap_is_excused_by_what_the_call_got_and_by_nothing_else(atenfuzz, planted):
    def symptoms(*calls):
        options = [*planted, "--oracles", "none", "--memory", 512]
        replay = atenfuzz.replay(program(*calls, x=MATRIX), *options)
        return [finding["symptom"] for finding in replay.confirmed()]

    squares = [case("kron", self=result(i), other=result(i)) for i in range(3)]
    assert symptoms(case("kron", self=X, other=X), *squares) == []
    unrelated = case("add.Scalar", self=X, other=10**9)
    assert symptoms(unrelated, case("planted::runaway", self=X)) == ["runaway-allocation"]


def test_a_program_that_ends_early_has_not_tested_its_last_call(atenfuzz):
    calls = [case("select.int", self=X, dim=5, index=0), case("neg", self=result(0))]
    replay = atenfuzz.replay(program(*calls, x=MATRIX))
    assert (replay.status, replay.summary["compared"]) == (FAILED, 0)
    assert "the program ends at calls[0]" in replay.stdout + replay.stderr


def test_returns_cannot_name_an_item_that_a_list_lacks(atenfuzz):
    split = program(case("neg", self=X), case("unbind.int", self=result(0)), x=MATRIX)
    replay = atenfuzz.replay({**split, "returns": [result(1, 2)]})
    assert replay.status == FAILED
    assert "call 1 has no tensor for its output 2" in replay.stdout + replay.stderr
    assert "did you mean 'returns'" in atenfuzz.replay({**split, "return": []}).stderr


WRITE_AND_READ = program(
    case("t", self=X), case("add_.Scalar", self=result(0), other=10), case("neg", self=X), x=MATRIX
)


@pytest.mark.parametrize("side", ["--target", "--against"])
@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("none", CLEAN),
        ("wrong-neg", NEW_FINDINGS),
        ("omits-before", FAILED),
        ("omits-results", FAILED),
    ],
)
def test_a_peer_may_run_programs(atenfuzz, side, fault, status):
    replay = atenfuzz.replay(WRITE_AND_READ, side, peer_that(fault))
    assert replay.status == status
    assert ("before" in replay.stderr) == (status == FAILED)


def test_a_write_that_the_second_implementation_loses_is_reported(atenfuzz):
    replay = atenfuzz.replay(WRITE_AND_READ, "--against", peer_that("copies-views"))
    [finding] = replay.confirmed(oracle="against")
    assert ops_of(finding["case"]) == ["t", "add_.Scalar", "neg"]


def test_a_meta_kernel_is_not_handed_a_view(atenfuzz):
    assert atenfuzz.replay(case("detach_", self=MATRIX), "--target", "meta").status == CLEAN


@pytest.mark.parametrize("command", ["run", "fuzz"])
def test_calls_makes_programs_that_reach_what_one_call_cannot(atenfuzz, planted, command):
    def symptoms(calls):
        options = [*planted, "--calls", calls, "--oracles", "view", "--jobs", 1]
        op = "planted::fill_with_gaps_"
        done = atenfuzz.run(op, *options) if command == "run" else atenfuzz.fuzz(op, 2, *options)
        assert done.summary["max_calls"] == calls
        assert all(len(ops_of(finding["case"])) <= calls for finding in done.findings)
        return {finding["symptom"] for finding in done.confirmed(op=op)}

    assert (symptoms(1), symptoms(3)) == (set(), {"stray-write"})


def test_generated_programs_of_sound_operators_are_clean(atenfuzz):
    run = atenfuzz.run("neg_,t.default,sigmoid_,relu.default", "--calls", 5, "--cases", 300)
    assert run.status == CLEAN
    assert run.summary["compared"] > run.summary["cases"] / 2


def test_a_peer_that_takes_one_call_is_sent_no_program(atenfuzz):
    cases = [program(case("neg", self=X), case("abs", self=result(0)), x=MATRIX)]
    replay = atenfuzz.replay([*cases, case("abs", self=MATRIX)], "--target", NUMPY_PEER)
    assert (replay.status, replay.summary["unsupported"]) == (CLEAN, 1)

    run = atenfuzz.run("abs", "--target", NUMPY_PEER, "--calls", 3)
    assert run.status == FAILED
    assert "takes one call at a time" in run.stderr


def test_dtypes_limits_the_tensors_and_keeps_the_indices(atenfuzz, planted):
    def found(dtypes):
        return atenfuzz.run("planted::segfault", *planted, "--dtypes", dtypes, "--cases", 40).status

    assert (found("torch.float16,int8"), found("Float32")) == (CLEAN, NEW_FINDINGS)
    gather = atenfuzz.run("gather.default", "--dtypes", "half", "--valid", "--cases", 50)
    assert gather.summary["dtypes"] == ["float16"]
    assert gather.summary["accepted"] > 40
    assert "float33" in atenfuzz.run("abs", "--dtypes", "float33").stderr


@pytest.mark.parametrize(
    ("calls", "complaint"),
    [
        ([case("neg", self=Y)], "calls[0].args.self.input"),
        ([case("neg", self=result(0))], "calls[0].args.self.result"),
        ([case("neg", self=X), case("neg", self=result(0, 1))], "calls[1].args.self: output 1"),
        ([case("neg", self=X)] * 65, "over the limit of 64"),
        ([], "at least one call"),
    ],
)
def test_a_wrong_program_is_refused_with_the_place(atenfuzz, calls, complaint):
    replay = atenfuzz.replay(program(*calls, x=MATRIX))
    assert replay.status == FAILED
    assert complaint in replay.stderr


def test_a_view_of_a_cholesky_factor_is_not_blamed_for_its_symmetric_gradient(atenfuzz):
    calls = [
        case("linalg_cholesky", self=X),
        case("narrow", self=result(0), dim=0, start=1, length=1),
    ]
    matrix = tensor([2, 2], "float64", data=[1, 1, 1, 4.2], requires_grad=True)
    replay = atenfuzz.replay(
        [program(*calls, x=matrix), case("neg", self=matrix)], "--oracles", "backward"
    )
    assert (replay.status, replay.findings) == (CLEAN, [])
