"""The keywords of `check`, its refusals, and the processes that it can start from."""

import json
import queue
import threading

import pytest
import torch
from torch import randn

import atenfuzz
import kernels
from atenfuzz import check

MATRIX = randn(4, 64)


def test_what_is_not_supported_is_declared_in_a_line():
    for declared in ({"without": "empty"}, {"assume": lambda x: x.numel() > 0}):
        assert (
            check(kernels.sum_all, torch.sum, example=MATRIX, cases=150, **declared).compared > 99
        )
    assert check(kernels.cumsum, kernels.cumsum_reference, example=MATRIX, cases=150, max_size=256)


def test_a_tolerance_admits_an_approximation_and_no_more():
    def approximate(x):
        return torch.nn.functional.gelu(x, approximate="tanh")

    assert check(approximate, torch.nn.functional.gelu, example=MATRIX, cases=60, atol=1e-3)
    with pytest.raises(atenfuzz.CheckFailed):
        check(torch.relu, torch.nn.functional.gelu, example=MATRIX, atol=1e-3)


def test_other_dtypes_are_tried_only_if_asked_for():
    def in_float32(x):
        return x.float().neg()

    assert check(in_float32, torch.neg, example=MATRIX, cases=30)
    with pytest.raises(atenfuzz.CheckFailed, match="is float32, but bfloat16"):
        check(in_float32, torch.neg, example=MATRIX, dtypes=[torch.bfloat16])


def test_a_module_a_list_and_keywords_are_taken():
    layer = torch.nn.Linear(3, 2)
    report = check(layer, lambda x: x @ layer.weight.T + layer.bias, example=randn(4, 3), cases=30)
    assert report.axes == [["input.shape[0]"]]
    with pytest.raises(atenfuzz.CheckFailed, match="parts1"):
        check(
            lambda parts, *, scale: (parts[0] + parts[1].abs()) * scale,
            lambda parts, *, scale: (parts[0] + parts[1]) * scale,
            example=([randn(3), torch.rand(3)],),
            kwargs={"scale": randn(())},
        )


def test_a_known_finding_does_not_fail_the_check_and_hides_no_other(tmp_path):
    def two_faults(x):
        return x.new_zeros(1) if len(x) == 0 else x[:16].clone()

    with pytest.raises(atenfuzz.CheckFailed) as failure:
        check(two_faults, torch.clone, example=randn(4), max_findings=2)
    entries = [{"root": it["root"], "reason": "later"} for it in failure.value.findings]
    known = tmp_path / "known.json"
    known.write_text(json.dumps({"format": 1, "entries": entries}))
    assert (
        len(check(two_faults, torch.clone, example=randn(4), cases=150, known=[known]).known) >= 2
    )
    known.write_text(json.dumps({"format": 1, "entries": entries[:1]}))
    with pytest.raises(atenfuzz.CheckFailed):
        check(two_faults, torch.clone, example=randn(4), known=[known])


def test_a_check_that_can_test_almost_nothing_does_not_pass():
    with pytest.raises(atenfuzz.Inconclusive, match="does not accept the example"):
        check(torch.mm, torch.mm, example=(randn(2, 3), randn(2, 3)))
    with pytest.raises(atenfuzz.Inconclusive, match="only 0 of"):
        check(torch.neg, torch.neg, example=MATRIX, assume=lambda x: False, cases=50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"example": MATRIX, "without": "emtpy"}, "'emtpy' is not one of empty"),
        ({"example": MATRIX, "mutates": "y"}, "'y' is not one of x, grad_output"),
        ({"example": (1, 2)}, "no dense tensor"),
        ({"example": torch.empty(1 << 21)}, "the limit is 1,048,576"),
    ],
)
def test_a_mistake_in_the_arguments_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        check(lambda x: -x, torch.neg, **options)


def test_it_works_after_the_caller_has_used_a_pool_of_threads():
    torch.set_num_threads(2)
    large = randn(512, 512)
    assert (large @ large).sum().isfinite()
    assert check(lambda x: x + (large @ large).sum() * 0, torch.clone, example=MATRIX, cases=8)


def test_with_a_thread_that_holds_a_lock_it_starts_a_new_python():
    release = queue.Queue()
    holder = threading.Thread(target=lambda: (LOCK.acquire(), release.get(), LOCK.release()))
    holder.start()
    offset = randn(())
    try:
        with pytest.raises(atenfuzz.CheckFailed, match="element 0 of output 0"):
            check(lambda x: locked_abs(x) + offset, lambda x: x + offset, example=MATRIX)
    finally:
        release.put(None)
        holder.join()


LOCK = threading.Lock()


def locked_abs(x):
    with LOCK:
        return x.abs()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")
def test_it_works_after_the_caller_has_started_cuda():
    example = MATRIX.cuda()
    assert check(lambda x: x * 2, lambda x: x + x, example=example, cases=30)
    with pytest.raises(atenfuzz.CheckFailed):
        check(lambda x: x[:, :64] * 2, lambda x: x + x, example=example)
