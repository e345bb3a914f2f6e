"""Hand-written cases, which are larger and more varied than generated ones."""

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor

EMPTY_BATCH = case("fft_rfft", self=tensor([0, 4]))


@pytest.mark.parametrize(
    "call",
    [
        case("add_.Tensor", self=tensor([2], requires_grad=True), other=tensor([2])),
        case("ones", size=[500, 500, 500]),
        case("add.Tensor", self=tensor([3000, 1, 1]), other=tensor([1, 300, 100])),
        case("scatter.src", self=tensor([2]), dim=0, index=tensor([1], "int64"), src=tensor([2])),
    ],
    ids=["a write to a leaf", "a huge factory", "a huge broadcast", "a longer source"],
)
def test_a_documented_refusal_or_a_huge_result_is_no_finding(atenfuzz, call):
    run = atenfuzz.replay(call)
    assert run.findings == []
    assert run.status == CLEAN


def test_a_large_call_that_times_out_is_an_error_that_names_its_file(atenfuzz):
    matrix = tensor([2500, 2500], "int64")
    run = atenfuzz.replay(case("mm", self=matrix, mat2=matrix), "--timeout", "0.1")
    assert run.status == FAILED
    assert "case.json" in run.stderr
    assert "--timeout" in run.stderr


def test_arguments_that_an_older_release_lacks_are_unsupported_there(atenfuzz):
    cases = [case("gelu", self=tensor([1]), approximate="tanh"), case("neg", self=tensor([1]))]
    run = atenfuzz.replay(cases, torch="1.9.0")
    assert run.status == CLEAN
    assert "approximate" in run.stderr
    assert (run.summary["unsupported"], run.summary["accepted"]) == (1, 1)


def test_keyword_arguments_are_not_silently_dropped(atenfuzz):
    run = atenfuzz.replay({**case("neg", self=tensor([1])), "kwargs": {"alpha": 3}})
    assert run.status == FAILED
    assert "kwargs" in run.stderr


def test_a_runs_findings_survive_replay_and_minimize_into_its_folder(atenfuzz):
    run = atenfuzz.replay([EMPTY_BATCH, case("fft_fft", self=tensor([0, 4]))])
    assert run.status == NEW_FINDINGS
    before = sorted(run.out.glob("findings/*"))
    assert atenfuzz("replay", run.out, "--out", run.out, "--torch", LATEST).status == FAILED
    assert atenfuzz("minimize", before[0], "--out", run.out, "--torch", LATEST).status == CLEAN
    assert sorted(run.out.glob("findings/*")) == before


def test_a_users_own_files_in_the_output_folder_stay_where_they_are(atenfuzz, tmp_path):
    (tmp_path / "out").mkdir()
    own = atenfuzz.write("out/findings/notes.json", {})
    stored = atenfuzz.write("case.json", EMPTY_BATCH)
    assert atenfuzz("replay", stored, "--out", "out", "--torch", LATEST).status == NEW_FINDINGS
    assert own.exists()


def test_an_old_schema_that_omits_its_write_is_no_finding(atenfuzz):
    call = case("_foreach_mul_.Scalar", self=[tensor([1], data=[2])], scalar=3)
    run = atenfuzz.replay(call, torch="1.9.0")
    assert run.findings == []
    assert run.summary["compared"] == 1


def test_promotion_is_not_asked_of_an_operator_before_it_had_any(atenfuzz):
    call = case("addcmul", self=tensor([1]), tensor1=tensor([1], "int64"), tensor2=tensor([1]))
    old = atenfuzz.replay(call, torch="1.9.0")
    assert (old.status, old.summary["compared"]) == (CLEAN, 0)
    assert atenfuzz.replay(call).summary["compared"] == 1
