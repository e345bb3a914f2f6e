"""The `view` and `dense` oracles, on planted faults and on real ones of the default release."""

import pytest

from reproducers import reproducer, run_programs, script_endings
from support import CLEAN, LATEST, Atenfuzz, X, Y, case, program, result, tensor

PAIR = tensor([2], data=[1, 2])
MATRIX = tensor([2, 2], data=[1, 0, 3, 4])
COLUMN = case("select.int", self=X, dim=1, index=0)
COO, CSR = case("to_sparse", self=X), case("to_sparse_csr", self=X)
QUANTIZED = case("quantize_per_tensor", self=X, scale=0.5, zero_point=3, dtype="quint8")
NESTED = case("_nested_tensor_from_tensor_list", list=[X, Y])

FAULTS = {
    "not-a-view": case("planted::copied_view", self=PAIR),
    "shares-storage": case("planted::shared_copy", self=PAIR),
    "replaces-storage": case("planted::fill_elsewhere_", self=PAIR),
    "stray-write": program(COLUMN, case("planted::fill_with_gaps_", self=result(0)), x=MATRIX),
    "strides": case(
        "to.dtype", self=PAIR | {"strides": [2]}, dtype="float32", memory_format="contiguous_format"
    ),
    # It conjugates `out` by a flag of that one view.
    "lost-write": program(
        case("alias", self=X),
        case("linalg_solve.out", A=Y, B={"input": "b"}, left=False, out=result(0)),
        x=tensor([1, 1], "complex64"),
        y=tensor([1, 1], "complex64", data=[[1, 0]]),
        b=tensor([1, 1], "complex64", data=[[1, 2]]),
    ),
    "value": program(
        COO, case("mul.Tensor", self=result(0), other=Y), x=tensor([1], data=[5]), y=PAIR
    ),
    "malformed": program(CSR, case("new_ones", self=result(0), size=[2, 2]), x=MATRIX),
}

SOUND = {
    "a view": case("planted::true_view", self=PAIR),
    "a reshape that must copy": case("reshape", self=MATRIX | {"strides": [1, 2]}, shape=[4]),
    "a conversion with nothing to do": case("type_as", self=PAIR, other=PAIR),
    "a write through a view": program(COLUMN, case("neg_", self=result(0)), x=MATRIX),
    "COO": program(COO, case("sum", self=result(0)), x=MATRIX),
    "COO with nothing stored": program(COO, case("neg", self=result(0)), x=tensor([2, 0])),
    "COO times infinity": program(COO, case("mul.Scalar", self=result(0), other="inf"), x=MATRIX),
    "CSR": program(CSR, case("mm", self=result(0), mat2=X), x=MATRIX),
    "quantized": program(QUANTIZED, case("flip", self=result(0), dims=[0]), x=MATRIX),
    "nested": program(NESTED, case("neg", self=result(0)), x=PAIR, y=tensor([1], data=[7])),
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory, planted):
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("views"))
    replay = atenfuzz.replay(list(FAULTS.values()), *planted, "--oracles", "view,dense")
    return {finding["symptom"]: finding for finding in replay.confirmed()}


def test_each_symptom_is_reported_of_its_call(findings):
    wanted = {symptom: it.get("calls", [it])[-1]["op"] for symptom, it in FAULTS.items()}
    assert {symptom: finding["op"] for symptom, finding in findings.items()} == wanted


def test_python_sees_the_same(atenfuzz, planted, findings):
    options = [*planted, "--oracles", "view,dense", "--target", "python"]
    replay = atenfuzz.replay(list(FAULTS.values()), *options)
    assert {it["id"] for it in replay.confirmed()} == {it["id"] for it in findings.values()}


def test_each_script_fails(atenfuzz, findings):
    assert script_endings(atenfuzz, findings) == dict.fromkeys(FAULTS, "fails")


@pytest.mark.slow
def test_each_program_fails(atenfuzz, installation, findings):
    programs = {name: reproducer(atenfuzz, finding, "cpp") for name, finding in findings.items()}
    ended = run_programs(programs, installation(LATEST), atenfuzz.folder)
    assert {name: it.returncode for name, it in ended.items()} == dict.fromkeys(FAULTS, 1)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_call_is_judged_and_clean(atenfuzz, planted, name):
    oracle = "view" if name.startswith("a ") else "dense"
    replay = atenfuzz.replay(SOUND[name], *planted, "--oracles", oracle)
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 1)
    assert not replay.summary.get("untested")


def test_a_script_reads_the_sparse_argument_that_a_crash_needs(atenfuzz):
    # With no sparse dimension, `to_dense` takes the first stride of the values for their count.
    made = case("sparse_coo_tensor.indices_size", indices=X, values=Y, size=[1, 1])
    inputs = {"x": tensor([0, 1], "int64"), "y": tensor([1, 1, 1], strides=[2, 1, 1])}
    replay = atenfuzz.replay(program(made, case("empty_like", self=result(0)), **inputs))
    [finding] = replay.confirmed(symptom="out-of-bounds")
    assert script_endings(atenfuzz, {"crash": finding}) == {"crash": "fails"}


def test_a_dense_copy_that_cannot_stand_for_its_sparse_tensor_is_not_compared(atenfuzz):
    twice = program(CSR, case("_foreach_sin_", self=[result(0), result(0)]), x=MATRIX)
    not_finite = tensor([1], "complex64", data=[["nan", "inf"]])
    misread = program(COO, case("nan_to_num_", self=result(0)), x=not_finite)
    pool = case("max_pool2d", self=result(0), kernel_size=[1, 2], padding=[0, 1], dilation=[1, 2])
    only_padding = program(QUANTIZED, pool, x=tensor([1, 1, 1]))
    replay = atenfuzz.replay([twice, misread, only_padding, FAULTS["value"]], "--oracles", "dense")
    assert {it["op"] for it in replay.findings} - {"aten::to_sparse"} == {"aten::mul.Tensor"}


def test_numpys_memory_is_not_cloned_lazily_as_in_python(atenfuzz):
    calls = [case("_lazy_clone", self=X), case("zero_", self=result(0))]
    cases = [program(*calls, x=PAIR | {"origin": origin}) for origin in ("numpy", "torch")]
    replay = atenfuzz.replay(cases, "--oracles", "none")
    assert (replay.findings, replay.summary["accepted"]) == ([], 1)
