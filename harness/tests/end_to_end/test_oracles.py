"""Each oracle fires on a real bug, and stays quiet on a right call that is much like it."""

from typing import NamedTuple

import pytest

from reproducers import script_endings
from support import CLEAN, LATEST, NEW_FINDINGS, case, tensor


class Bug(NamedTuple):
    oracle: str
    release: str
    symptom: str
    wrong: dict
    right: dict


def index_select(rows):
    return case("index_select", self=tensor([rows, 32]), dim=0, index=tensor([1], "int64"))


def mse_loss_out(out_shape, **args):
    inputs = {"self": tensor([2, 2], data=[1, 2, 3, 4]), "target": tensor([2, 2])}
    return case("mse_loss.out", **inputs, **args, out=tensor(out_shape))


def lu_unpack(pivots):
    return case("lu_unpack", LU_data=tensor([3, 3]), LU_pivots=pivots)


def conv2d_of_empty_batch(**weight):
    return case("conv2d", input=tensor([0, 2, 3, 3]), weight=tensor([2, 2, 2, 2], **weight))


def max_pool1d(**layout):
    return case("max_pool1d", self=tensor([1, 2], data=[1, 2], **layout), kernel_size=[1])


def weight_norm(v):
    return case("_weight_norm", v=v, g=tensor([1, 1], "float64", data=[1]), dim=0)


def hardtanh_backward(value):
    operands = {"grad_output": tensor([1], data=[1]), "self": tensor([1], data=[value])}
    return case("hardtanh_backward", **operands, min_val=-1, max_val=1)


def max_pool3d_channels_last(value):
    cubes = tensor([2, 1, 2, 1, 1], "uint8", data=[value] * 4, strides=[4, 1, 2, 2, 1])
    return case("max_pool3d_with_indices", self=cubes, kernel_size=[1, 1, 1])


def where(dtype):
    condition = tensor([1], "bool")
    return case("where.self", condition=condition, self=tensor([1], dtype), other=tensor([1]))


BUGS = {
    # https://github.com/pytorch/pytorch/issues/174984
    "rfft fails on an empty batch": Bug(
        "reference",
        LATEST,
        "rejects-valid",
        wrong=case("fft_rfft", self=tensor([0, 4])),
        right=case("fft_rfft", self=tensor([1, 4], data=[1, 2, 3, 4])),
    ),
    # https://github.com/pytorch/pytorch/issues/71477
    "sort takes any dim of a zero-dim tensor": Bug(
        "reference",
        "1.9.0",
        "accepts-invalid",
        wrong=case("sort", self=tensor([]), dim=5),
        right=case("sort", self=tensor([]), dim=0),
    ),
    # https://github.com/pytorch/pytorch/issues/92793
    "lu_unpack reads past its pivots": Bug(
        "memory",
        "2.1.0",
        "out-of-bounds",
        wrong=lu_unpack(tensor([], "int32", data=[1])),
        right=lu_unpack(tensor([3], "int32", data=[1, 2, 3])),
    ),
    "a failed resize leaves out larger than its storage": Bug(
        "memory",
        LATEST,
        "shape-exceeds-storage",
        wrong=case("ones.out", size=[2], out=tensor([1], origin="numpy")),
        right=case("ones.out", size=[2], out=tensor([2], origin="numpy")),
    ),
    "cov changes its input": Bug(
        "memory",
        LATEST,
        "writes-read-only",
        wrong=case("cov", self=tensor([1], data=[1]), aweights=tensor([1], data=[1])),
        right=case("cov", self=tensor([2], data=[1, 2]), aweights=tensor([2], data=[1, 1])),
    ),
    # https://github.com/pytorch/pytorch/issues/70675
    "index_select returns memory that it never wrote": Bug(
        "uninit", "1.9.0", "uninitialised", wrong=index_select(0), right=index_select(1)
    ),
    # https://github.com/pytorch/pytorch/issues/50382
    "mse_loss.out reduces only over dim 0": Bug(
        "variant", "1.9.0", "shape", wrong=mse_loss_out([0]), right=mse_loss_out([0], reduction=0)
    ),
    # https://github.com/pytorch/pytorch/pull/192933
    "mse_loss.out warns of resizing a right out": Bug(
        "variant",
        LATEST,
        "resize-warning",
        wrong=mse_loss_out([]),
        right=mse_loss_out([2, 2], reduction=0),
    ),
    # https://github.com/pytorch/pytorch/issues/63299
    "conv2d fails on a channels-last weight": Bug(
        "layout",
        "1.9.0",
        "rejects-valid",
        wrong=conv2d_of_empty_batch(strides=[8, 1, 4, 2]),
        right=conv2d_of_empty_batch(offset=1),
    ),
    "max_pool1d ignores the neg bit": Bug(
        "layout", LATEST, "value", wrong=max_pool1d(neg=True), right=max_pool1d(strides=[4, 2])
    ),
    # https://github.com/pytorch/pytorch/pull/192816
    "pixel_unshuffle keeps an empty batch's shape": Bug(
        "batch",
        LATEST,
        "shape",
        wrong=case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2),
        right=case("avg_pool2d", self=tensor([0, 1, 2, 2]), kernel_size=[2, 2]),
    ),
    # https://github.com/pytorch/pytorch/issues/71477
    "cummin takes any dim of a zero-dim tensor": Bug(
        "batch",
        "2.1.0",
        "accepts-invalid",
        wrong=case("cummin", self=tensor([]), dim=5),
        right=case("cummin", self=tensor([]), dim=-1),
    ),
    # https://github.com/pytorch/pytorch/issues/61619
    "trapz of an empty dim is cut off from the graph": Bug(
        "backward",
        LATEST,
        "detached",
        wrong=case("trapz.dx", y=tensor([2, 0])),
        right=case("trapz.dx", y=tensor([2, 2], "float64", data=[1, 2, 3, 4])),
    ),
    # https://github.com/pytorch/pytorch/pull/192179
    "weight_norm of an empty row has a NaN gradient": Bug(
        "backward",
        LATEST,
        "gradient",
        wrong=weight_norm(tensor([1, 0], "float64")),
        right=weight_norm(tensor([1, 2], "float64", data=[3, 4])),
    ),
    # https://github.com/pytorch/pytorch/issues/104675
    "det of a singular matrix has no gradient": Bug(
        "backward",
        LATEST,
        "gradient",
        wrong=case("linalg_det", A=tensor([2, 2], data=[0, 2, 0, 3])),
        right=case("linalg_det", A=tensor([2, 2], data=[1, 2, 0, 3])),
    ),
    # https://github.com/pytorch/pytorch/issues/184574
    "clamp passes the gradient at its bound": Bug(
        "backward",
        "2.1.0",
        "gradient",
        wrong=case("clamp", self=tensor([1]), min=0),
        right=case("relu", self=tensor([1])),
    ),
    "matrix_exp's gradient is wrong in bfloat16 alone": Bug(
        "backward",
        LATEST,
        "gradient",
        wrong=case("matrix_exp", self=tensor([1, 1], "bfloat16")),
        right=case("matrix_exp", self=tensor([1, 1])),
    ),
    "where takes a real and a complex tensor, and its backward does not": Bug(
        "backward", LATEST, "backward-fails", wrong=where("complex64"), right=where("float64")
    ),
    # https://github.com/pytorch/pytorch/issues/195075
    "hardtanh_backward treats a NaN by its place": Bug(
        "consistency",
        LATEST,
        "inconsistent",
        wrong=hardtanh_backward("nan"),
        right=hardtanh_backward(2),
    ),
    "max_pool3d's index depends on the batch": Bug(
        "consistency",
        LATEST,
        "inconsistent",
        wrong=max_pool3d_channels_last(0),
        right=max_pool3d_channels_last(1),
    ),
    "pad_sequence slices past the end of a list": Bug(
        "none",
        LATEST,
        "internal-error",
        wrong=case("pad_sequence", sequences=[tensor([])]),
        right=case("pad_sequence", sequences=[tensor([1])]),
    ),
}

for_each_bug = pytest.mark.parametrize("bug", BUGS.values(), ids=BUGS.keys())


@for_each_bug
def test_the_oracle_fires_on_the_bug(atenfuzz, bug):
    replay = atenfuzz.replay(bug.wrong, "--oracles", bug.oracle, torch=bug.release)
    assert replay.status == NEW_FINDINGS
    assert [finding["symptom"] for finding in replay.confirmed()] == [bug.symptom]


@for_each_bug
def test_the_oracle_is_quiet_on_the_right_call(atenfuzz, bug):
    replay = atenfuzz.replay(bug.right, "--oracles", bug.oracle, torch=bug.release)
    assert replay.status == CLEAN
    assert replay.findings == []
    assert replay.summary["accepted"] == 1


def test_the_reproducers_of_gradients_and_inconsistencies_fail(atenfuzz):
    symptoms = ("gradient", "inconsistent", "internal-error")
    cases = [
        bug.wrong for bug in BUGS.values() if bug.release == LATEST and bug.symptom in symptoms
    ]
    replay = atenfuzz.replay(cases, "--oracles", "backward,consistency")
    findings = {finding["id"]: finding for finding in replay.confirmed()}
    assert script_endings(atenfuzz, findings) == dict.fromkeys(findings, "fails")
    assert len(findings) == len(cases)


def test_the_summary_counts_the_elements_that_are_exempt(atenfuzz):
    shifts = tensor([4], "int32", data=[1, 2, 3, -1])
    replay = atenfuzz.replay(
        case("bitwise_left_shift.Tensor", self=shifts, other=shifts), "--oracles", "reference"
    )
    assert (replay.summary["elements"], replay.summary["exempt_elements"]) == (4, 1)
    assert "25.0% of the elements" in replay.stdout


def test_an_oracle_that_is_not_asked_for_stays_silent(atenfuzz):
    wrong = BUGS["max_pool1d ignores the neg bit"].wrong
    assert atenfuzz.replay(wrong, "--oracles", "memory,batch").status == CLEAN


def test_an_internal_assert_needs_no_oracle(atenfuzz):
    # https://github.com/pytorch/pytorch/issues/82956
    wrong = case("add.Tensor", self=tensor([0, 2], "complex32"), other=tensor([2], "int8"))
    [finding] = atenfuzz.replay(wrong, "--oracles", "none", torch="1.9.0").confirmed()
    assert finding["kind"] == "assert"
    assert finding["cause"] == "TensorIterator.cpp: common_dtype_ != ScalarType::Undefined"


def test_random_and_unwritten_results_raise_no_report(atenfuzz):
    run = atenfuzz.run("rand_like.default,bernoulli.default,empty_like.default", "--cases", 300)
    assert run.summary["accepted"] > 100
    assert run.confirmed(kind="mismatch") == []
