"""The `python`, `refs`, `decomp`, `decomp:inductor` and `meta` targets."""

import pytest

from support import CLEAN, FAILED, NEW_FINDINGS, case, tensor

OWN_OPERATORS = """
import ctypes
import torch

library = torch.library.Library("own", "DEF")

def operator(function):
    library.define(f"{function.__name__}(Tensor self) -> Tensor")
    library.impl(function.__name__, function, "CPU")

@operator
def divides(self):
    return self.new_zeros(6 // self.numel())

@operator
def asserts(self):
    assert self.dim() > 0
    return self.new_zeros(1)

@operator
def rejects(self):
    assert self.dim() > 0, "it takes no zero-dim tensor"
    if self.numel() == 0:
        raise ZeroDivisionError("it takes no empty tensor")
    return self.new_zeros(1)

@operator
def segfaults(self):
    return ctypes.string_at(8) if self.numel() == 0 else self.new_zeros(1)
"""

# As after a stray write, tensors no longer work once the first has been called.
BREAKS_TENSORS = """
def broken(tensor):
    raise RuntimeError("Tensors of type TensorImpl do not have layout")

@operator
def breaks(self):
    torch.Tensor.layout = property(broken)
    raise ValueError("rejected")

@operator
def copies(self):
    return self.clone()
"""


def test_numpys_tensors_lie_in_memory_as_the_libtorch_targets_do(atenfuzz, library):
    options = ["--target", "python", "--against", "libtorch", "--oracles", "against"]
    result = atenfuzz.run(
        "layout_of", *library("layout_of"), *options, "--cases", 2000, "--calls", 1
    )
    # The operator takes any borrowed storage, and Python borrows that of huge gaps.
    assert [it for it in result.findings if "origin" in it["case"]["args"]["self"]] == []
    counts = result.summary["ops"]["layout::layout_of"]
    assert counts["compared"] == 2000
    assert 200 < counts["accepted"] < 2000


def test_a_peer_that_an_earlier_call_has_broken_blames_no_innocent_case(atenfuzz, tmp_path):
    (tmp_path / "own.py").write_text(OWN_OPERATORS + BREAKS_TENSORS)
    calls = [case(f"own::{name}", self=tensor([1])) for name in ("breaks", "copies")]
    options = ["--target", "python", "--load", "own.py", "--oracles", "none", "--jobs", 1]
    replay = atenfuzz.replay(calls, *options)
    assert replay.status == CLEAN
    assert [(f["site"], f["confirmed"]) for f in replay.findings] == [("a damaged heap", False)]


def test_an_accident_in_python_is_a_finding_and_a_rejection_is_not(atenfuzz, tmp_path):
    (tmp_path / "own.py").write_text(OWN_OPERATORS)
    options = ["--target", "python", "--load", "own.py", "--oracles", "none", "--cases", 100]
    result = atenfuzz.run("own::*", *options)
    causes = {it["op"]: (it["kind"], it["cause"]) for it in result.confirmed()}
    assert causes.pop("own::segfaults")[0] == "crash"
    assert causes == {
        "own::divides": ("assert", "own.py: divides: ZeroDivisionError"),
        "own::asserts": ("assert", "own.py: asserts: AssertionError"),
    }


def test_a_python_file_needs_a_python_target(atenfuzz, tmp_path):
    (tmp_path / "own.py").write_text(OWN_OPERATORS)
    result = atenfuzz.run("own::*", "--load", "own.py")
    assert result.status == FAILED
    assert "own.py is Python, which needs --target python" in result.stderr


def test_a_crash_has_the_same_cause_through_python(atenfuzz):
    crash = case("_foreach_mul_.Scalar", self=[tensor([0], "float16", origin="numpy")], scalar=1.0)
    causes = [
        [it["cause"] for it in atenfuzz.replay(crash, "--target", name, torch="2.1.0").confirmed()]
        for name in ("libtorch", "python")
    ]
    assert causes[0] == causes[1] != []


def zero_length_transforms(result):
    return {
        finding["op"]
        for finding in result.confirmed()
        if 0 in finding["case"]["args"]["self"]["shape"]
    }


def test_the_references_of_2_1_transform_no_points(atenfuzz):
    result = atenfuzz.run(
        "fft_fft.default,fft_ifft.default", "--target", "refs", "--cases", 300, torch="2.1.0"
    )
    assert zero_length_transforms(result) == {"aten::fft_fft", "aten::fft_ifft"}


def test_the_references_of_2_14_reject_no_points_as_eager_does(atenfuzz):
    calls = [case(op, self=tensor([1, 0])) for op in ("fft_fft", "fft_ifft")]
    result = atenfuzz.replay(calls, "--target", "refs")
    assert (result.status, result.summary["compared"], result.summary["accepted"]) == (CLEAN, 2, 0)


def test_an_overload_with_no_decomposition_is_unsupported(atenfuzz):
    calls = [case("linalg_eig", self=tensor([1, 1])), case("silu", self=tensor([2]))]
    ops = atenfuzz.replay(calls, "--target", "decomp").summary["ops"]
    assert (ops["aten::linalg_eig"]["unsupported"], ops["aten::silu"]["compared"]) == (1, 1)


def test_a_decomposition_may_round_less_than_eager(atenfuzz):
    call = case("fmod.Scalar", self=tensor([1], "bfloat16", data=[1.87]), other=-1.78)
    result = atenfuzz.replay(call, "--target", "decomp")
    assert (result.status, result.summary["compared"]) == (CLEAN, 1)


def test_a_meta_kernel_answers_for_shapes_and_not_for_values(atenfuzz):
    outside = case("gather", self=tensor([2]), dim=0, index=tensor([1], "int64", data=[5]))
    no_batch = case("upsample_nearest2d", self=tensor([0, 1, 2, 2]), output_size=[4, 4])
    result = atenfuzz.replay([outside, no_batch], "--target", "meta")
    assert result.status == NEW_FINDINGS
    assert {it["op"] for it in result.findings} == {"aten::upsample_nearest2d"}


# Fake tensors refuse it as eager does, and the meta kernel does not.
LONG_BIAS = case(
    "conv_transpose1d", input=tensor([1, 1, 1]), weight=tensor([1, 2, 1]), bias=tensor([3])
)
# Eager's result is contiguous.
COLUMN_MAJOR = case(
    "_native_batch_norm_legit.no_stats",
    input=tensor([2, 2], strides=[1, 3]),
    weight=None,
    bias=None,
    training=True,
    momentum=0.1,
    eps=0.1,
)
BOOL_ENDS = case(
    "lerp.Tensor", self=tensor([1], "bool"), end=tensor([1], "bool"), weight=tensor([])
)


def test_the_meta_kernel_strides_and_eagers_refusals_of_a_dtype_are_all_compared(atenfuzz):
    calls = [
        LONG_BIAS,
        COLUMN_MAJOR,
        case("rsub.Scalar", self=tensor([1], "bool"), other=1),
        case("clip.Tensor", self=tensor([1], "complex64"), max=tensor([1])),
        # Strides that place no element, and a dtype that only lacks a kernel on this device.
        case("sin", self=tensor([1, 2], strides=[7, 1])),
        case("sin", self=tensor([0, 2], strides=[1, 5])),
        case("erfinv", self=tensor([1], "complex64")),
    ]
    found = atenfuzz.replay(calls, "--target", "meta", "--jobs", 1).confirmed()
    assert {it["op"]: (it["symptom"], it["actual"]["function"]) for it in found} == {
        LONG_BIAS["op"]: ("accepts-invalid", "meta"),
        COLUMN_MAJOR["op"]: ("other-strides", "fake and meta"),
        "aten::rsub.Scalar": ("accepts-invalid", "fake and meta"),
        "aten::clip.Tensor": ("accepts-invalid", "fake and meta"),
    }


def test_inductors_own_decompositions_are_held_against_eager(atenfuzz):
    calls = [
        BOOL_ENDS,
        case("max_pool2d_with_indices", self=tensor([1, 2, 2]), kernel_size=[2, 2]),
        # Inductor never decomposes a write, and has only eager's kernel for this composite.
        case("add.out", self=tensor([1]), other=tensor([1]), out=tensor([1])),
        case("flipud", self=tensor([1])),
    ]
    result = atenfuzz.replay(calls, "--target", "decomp:inductor", "--jobs", 1)
    assert [(it["op"], it["symptom"]) for it in result.findings] == [
        (BOOL_ENDS["op"], "rejects-valid")
    ]
    assert (result.summary["compared"], result.summary["unsupported"]) == (2, 2)


def test_what_a_mirror_cannot_know_or_says_it_lacks_is_no_disagreement(atenfuzz):
    one = tensor([1], "int64", data=[1])
    calls = [
        case("cauchy", self=tensor([1]), generator=1),
        case("normal.float_float", mean=0.0, std=1.0, size=[1], pin_memory=True),
        case("_fft_r2c", self=tensor([0, 4]), dim=[1], normalization=0, onesided=True),
        case("repeat_interleave.self_Tensor", self=tensor([1]), repeats=one, output_size=5),
        case(
            "sparse_csr_tensor.crow_col_value_size",
            crow_indices=tensor([2], "int64", data=[0, 1]),
            col_indices=tensor([1], "int64"),
            values=tensor([1]),
            size=[1, 1],
        ),
        case("abs", self=one),
    ]
    result = atenfuzz.replay(calls, "--target", "meta", "--jobs", 1)
    assert (result.status, result.findings) == (CLEAN, [])


@pytest.mark.parametrize(
    ("options", "torch", "message"),
    [
        (["--target", "ref"], "2.14.1", "did you mean 'refs'"),
        (["--target", "python"], "1.9.0", "need PyTorch 2.0 or later"),
        (["--oracles", "against"], "2.14.1", "'against' needs --against"),
    ],
)
def test_a_target_that_cannot_be_had_is_explained(atenfuzz, options, torch, message):
    result = atenfuzz.run("abs", *options, torch=torch)
    assert result.status == FAILED
    assert message in result.stderr


def test_a_result_that_is_too_large_to_send_is_unsupported_and_the_run_goes_on(atenfuzz):
    views = case("broadcast_tensors", tensors=[tensor([512, 1]), *[tensor([1, 512])] * 40])
    cases = atenfuzz.write("cases.jsonl", views, case("broadcast_tensors", tensors=[tensor([1])]))
    result = atenfuzz.replay(cases, "--target", "python", "--oracles", "none", "--memory", 32)
    assert result.status == CLEAN
    assert (result.summary["unsupported"], result.summary["accepted"]) == (1, 1)


@pytest.mark.parametrize(
    ("target", "odd"),
    [
        ("decomp", case("unfold", self=tensor([0, 2]), dimension=1, size=-1, step=1)),
        ("python", case("item", self={"dtype": "uint64", "shape": [], "data": [2**64 - 1]})),
        ("meta", case("view.dtype", self=tensor([2], "uint8"), dtype="quint8")),
    ],
    ids=["a negative size", "a huge integer", "a quantized dtype"],
)
def test_a_result_that_the_protocol_cannot_hold_does_not_end_the_run(atenfuzz, target, odd):
    cases = [odd, case("hardswish", self=tensor([1]))]
    result = atenfuzz.replay(cases, "--target", target)
    assert result.status != FAILED
    assert result.summary["accepted"] == 2


def test_a_tensor_that_pytorch_cannot_build_is_unsupported_and_the_run_goes_on(atenfuzz):
    impossible = {"dtype": "float32", "shape": [0, 2**62, 2**62]}
    cases = [case("neg", self=impossible), case("neg", self=tensor([1]))]
    result = atenfuzz.replay(cases, "--target", "python", "--oracles", "none")
    assert result.status == CLEAN
    assert (result.summary["unsupported"], result.summary["accepted"]) == (1, 1)
