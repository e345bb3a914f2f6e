"""What `check` finds, what it lets pass, and the scripts that it writes."""

import dataclasses
import random

import pytest
import torch
from torch import randn

import atenfuzz
import further_kernels
import kernels
import more_kernels

SYMPTOMS = {
    "memory": {"mutation"},
    "state": {"state"},
    "gradient": {"gradient"},
    "crash": {"fatal-signal"},
}


def finding_of(function, reference=None, **options):
    with pytest.raises(atenfuzz.CheckFailed) as failure:
        atenfuzz.check(function, reference, **options)
    (finding,) = failure.value.findings
    assert finding["confirmed"]
    return finding


def passes(function, reference=None, cases=120, **options):
    return atenfuzz.check(function, reference, cases=cases, seconds=60, **options).compared > 20


def named(module, *names):
    chosen = [it for it in module.KERNELS if it.name in names]
    assert len(chosen) == len(names)
    return pytest.mark.parametrize("kernel", chosen, ids=lambda it: it.name)


@pytest.mark.parametrize("kernel", kernels.KERNELS, ids=lambda it: it.name)
def test_a_faulty_kernel_fails_and_a_correct_one_passes(kernel):
    if not kernel.fault:
        assert passes(kernel.kernel, kernel.reference, example=kernel.example())
        return
    finding = finding_of(kernel.kernel, kernel.reference, example=kernel.example(), seconds=60)
    assert finding["symptom"] in SYMPTOMS.get(kernel.fault_class, {"value", "rejects-valid"})
    if kernel.fault_class != "crash":
        with pytest.raises((AssertionError, ZeroDivisionError)):
            exec(finding["script"], {})


@named(more_kernels, "route_top_k", "scatter_rows", "flash_attention")
def test_what_the_reference_leaves_open_is_no_fault(kernel):
    assert passes(kernel.kernel, kernel.reference, example=kernel.example())


@named(
    more_kernels,
    "repetition_penalty",  # repeated indices, where no write is lost
    "quantize_static",  # a tie of rounding, where nothing else rounds
    "masked_logsumexp",  # an infinite result that stands for a mask
    "prefill_attention",  # sizes that are equal in the example alone
    "pair_distance",  # a gradient that is NaN at a kink
)
def test_a_fault_beside_an_exemption_is_still_found(kernel):
    assert finding_of(kernel.kernel, kernel.reference, example=kernel.example(), seconds=60)


@named(further_kernels, "running_peak", "neighbor_sum", "avg_pool_input_grad")
def test_overlapping_results_unsorted_indices_and_remainders_are_tried(kernel):
    assert finding_of(kernel.kernel, kernel.reference, example=kernel.example(), seconds=60)


@named(further_kernels, "row_median", "beam_candidates")
def test_the_references_own_fault_of_layout_and_its_open_order_are_no_faults(kernel):
    assert passes(kernel.kernel, kernel.reference, 300, example=kernel.example())


def test_a_result_that_depends_on_the_gaps_of_a_view_is_found():
    def adds_a_gap(x):
        return x + 0 * x.as_strided((1,), (1,), 0)

    finding = finding_of(adds_a_gap, torch.clone, example=randn(4)[1:], cases=0)
    assert "NaN between the elements" in finding["title"]


def test_a_wrong_index_is_found_though_ties_are_open():
    finding = finding_of(lambda x: x.argsort() % 8, lambda x: x.argsort(), example=randn(8))
    assert finding["case"]["args"]["x"]["shape"] == [9]


def test_the_failure_has_the_smallest_input_and_what_it_needs():
    with pytest.raises(atenfuzz.CheckFailed) as failure:
        atenfuzz.check(kernels.gelu, kernels.gelu_reference, example=randn(4, 64))
    assert "x: float32[1, 1], offset=" in str(failure.value)
    assert failure.value.findings[0]["trigger"]["layout"] == ["offset"]


def test_equal_sizes_are_tied_only_where_the_reference_needs_it():
    report = atenfuzz.check(
        torch.mm, lambda a, b: a @ b, example=(randn(4, 4), randn(4, 4)), cases=20
    )
    assert sorted(map(len, report.axes)) == [1, 1, 2]


def half_written(x):
    out = torch.empty_like(x)
    out[:8] = x[:8]
    return out


def writes_beside(x):
    x.as_strided((x.untyped_storage().nbytes() // 4,), (1,), 0).add_(1)
    x.sub_(1)
    return x.clone()


@pytest.mark.parametrize(
    ("function", "symptom"),
    [
        (half_written, "uninitialised"),
        (lambda x: x.contiguous(), "aliasing"),
        (lambda x: x.abs_().clone(), "mutation"),
        (lambda x: x.as_strided(x.shape, (1,), 0).clone(), "value"),
        (lambda x: x.new_zeros(8 // len(x)), "internal-assert"),
    ],
)
def test_some_faults_need_no_reference(function, symptom):
    finding = finding_of(function, example=randn(8), without="expanded")
    assert finding["symptom"] == symptom


def test_a_write_between_the_elements_of_a_view_is_found():
    finding = finding_of(writes_beside, example=randn(8)[::2], mutates="x", cases=0)
    assert finding["symptom"] == "out-of-bounds-write"


class ScalesItsGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return 2 * x

    @staticmethod
    def backward(ctx, gradient):
        return gradient.mul_(2) if gradient.is_contiguous() else 2 * gradient


def test_a_backward_may_change_grad_output_only_if_that_is_declared():
    example = randn(3, requires_grad=True)
    finding = finding_of(ScalesItsGradient, lambda x: 2 * x, example=example)
    assert "changes grad_output" in finding["title"]
    assert passes(ScalesItsGradient, lambda x: 2 * x, 40, example=example, mutates="grad_output")


def test_a_lost_gradient_is_found():
    example = randn(3, requires_grad=True)
    assert (
        finding_of(lambda x: x.detach().sin(), torch.sin, example=example)["symptom"] == "detached"
    )


@torch.library.custom_op("checked::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


@double.register_fake
def _(x):
    return x.new_empty(x.shape)


def test_the_fake_implementation_of_an_operator_is_checked():
    finding = finding_of(double, lambda x: x + x, example=randn(3, 4))
    assert (finding["oracle"], finding["symptom"]) == ("fake", "other-strides")


def test_a_hang_fails_the_check():
    def spins_on_nothing(x):
        while len(x) == 0:
            pass
        return x + 1

    finding = finding_of(spins_on_nothing, lambda x: x + 1, example=randn(3), timeout=0.3)
    assert finding["symptom"] == "timeout"


@dataclasses.dataclass
class Pair:
    first: torch.Tensor
    second: float


def of_symmetric(x):
    assert torch.equal(x, x.T)
    return 2 * x


@pytest.mark.parametrize(
    ("function", "reference", "example"),
    [
        (lambda x: Pair(x + 1, 1e6), lambda x: Pair(x + 1, 2.5), randn(3)),
        (lambda x: x + 1, lambda x: x.numpy() * 2, randn(3)),
        (lambda x: "text", lambda x: -x, randn(3)),
        (lambda x: {"a": -x, "b": x + 1}, lambda x: {"b": -x, "a": x + 1}, randn(3)),
        (lambda x: x * 0, lambda x: x.softmax(-1), randn(2, 1024).bfloat16()),
        (lambda x: 5 * x, of_symmetric, torch.ones(3, 3)),
        (lambda x: x * x, lambda x: x * x.detach(), randn(3, requires_grad=True)),
    ],
)
def test_a_wrong_result_of_any_form_is_found_on_the_example(function, reference, example):
    with torch.no_grad():
        script = finding_of(function, reference, example=example, cases=0)["script"]
    assert compile(script, "script", "exec")


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (lambda x, y: {"a": -x, "b": y + 1}, lambda x, y: {"b": y + 1, "a": -x}),
        (lambda x, y: x.to_sparse(), lambda x, y: x.clone()),
        (lambda x, y: torch.neg(x, out=y), lambda x, y: torch.neg(x, out=y)),
    ],
)
def test_a_right_result_of_any_form_passes(function, reference):
    assert passes(function, reference, 60, example=(randn(4, 3), randn(4, 3)))


def test_the_values_of_a_random_reference_are_not_compared_and_the_report_says_so():
    report = atenfuzz.check(torch.neg, lambda x: x + random.random(), example=randn(3), cases=20)
    assert not report.compared_values
