"""NumPy's answer, in float64, has the reference's shape and dtype and lies within its bound."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import draws
import rows_arithmetic
import rows_network
import rows_structure

ROOT = Path(__file__).resolve().parents[3]
PROBE = os.environ.get("REFERENCE_PROBE", ROOT / ".build/bin/reference_probe")
ROWS = [*rows_structure.ROWS, *rows_arithmetic.ROWS, *rows_network.ROWS]
TRIALS = 45
#: NumPy's own error, where it sums terms of ordinary size to what should be zero.
NOISE = 1e-13


def as_json(value):
    if isinstance(value, np.dtype):
        return {"dtype": value.name}
    data = value.ravel().astype(np.result_type(value, float)).view(float)
    return {"dtype": value.dtype.name, "shape": value.shape, "data": data.tolist()}


@pytest.fixture(scope="module")
def ask():
    with subprocess.Popen([PROBE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def ask(**request):
            print(json.dumps(request, default=as_json), file=it.stdin, flush=True)
            return json.loads(it.stdout.readline())

        yield ask


def widened(value):
    if isinstance(value, list):
        return [widened(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.astype(
            np.result_type(value, float) if value.dtype.kind in "fc" else value.dtype
        )
    return value


def narrowed(dtype, trial_dtype):
    """PyTorch keeps a float's precision, and where NumPy defaults to float64 it has float32."""
    if dtype == np.float64:
        return "float16" if trial_dtype == "float16" else "float32"
    return "complex64" if dtype == np.complex128 else dtype.name


def numpy_outputs(row, arguments):
    """None if NumPy rejects the call."""
    try:
        result = row.numpy(*map(widened, arguments.values()))
    except (ValueError, IndexError):
        return None
    return [np.asarray(each) for each in (result if isinstance(result, tuple | list) else [result])]


def assert_within(expected, actual):
    for element, value in zip(expected["elements"], actual.ravel().tolist(), strict=True):
        if element is None:
            continue
        wanted, bound = complex(float(element[0]), float(element[1])), float(element[2])
        if bound == 0:
            value = np.dtype(expected["dtype"]).type(value).item()
        both_nan = np.isnan(wanted) and np.isnan(value)
        assert both_nan or value == wanted or abs(value - wanted) <= bound + NOISE


def compare(ask, row, draw):
    """Whether the reference committed itself to a value, or to an output with none."""
    arguments = draw.arguments(row)
    print(row.op, arguments)  # pytest shows it if the test fails
    answer = ask(op=row.op, args=arguments)
    assert "error" not in answer
    if "unspecified" in answer:
        return False
    outputs = numpy_outputs(row, arguments)
    if outputs is None:
        assert "rejected" in answer or answer["may_reject"]
        return False
    assert "rejected" not in answer
    dtypes = [narrowed(output.dtype, draw.item) for output in outputs]
    assert [each["dtype"] for each in answer["outputs"]] == dtypes
    assert [tuple(each["shape"]) for each in answer["outputs"]] == [each.shape for each in outputs]
    for expected, actual in zip(answer["outputs"], outputs, strict=True):
        assert_within(expected, actual)
    if answer["has_check"]:
        proposed = [output.astype(dtype) for output, dtype in zip(outputs, dtypes, strict=True)]
        assert ask(op=row.op, args=arguments, outputs=proposed)["violation"] is None
        return True
    elements = [element for each in answer["outputs"] for element in each["elements"]]
    return not elements or any(elements)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.op)
def test_numpy_agrees(ask, row):
    compared = 0
    for trial in range(TRIALS):
        lap, place = divmod(trial, len(row.shapes))
        dtype = row.dtypes[(lap + place) % len(row.dtypes)]
        compared += compare(ask, row, draws.Draw(f"{row.op} {trial}", dtype, row.shapes[place]))
    assert compared >= TRIALS / 3


@pytest.mark.parametrize(
    "wrong",
    [lambda x: -x * (1 + 1e-6), lambda x: -x.ravel(), lambda x: -x + 0j, lambda x: x.reshape(7)],
    ids=["value", "shape", "dtype", "rejection"],
)
def test_a_wrong_answer_would_be_seen(ask, wrong):
    row = draws.row("neg", wrong, self=draws.tensor)
    with pytest.raises(AssertionError):
        compare(ask, row, draws.Draw(0, "float32", (2, 3)))
