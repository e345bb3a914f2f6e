"""The bugs that atenfuzz was made for: found blind where they are, and nowhere else."""

from support import CLEAN, NEW_FINDINGS, REGRESSIONS, read_json, tensor

CONTRACTS = [
    case for case in map(read_json, sorted(REGRESSIONS.glob("*.json"))) if "contract" in case
]


def test_foreach_mul_segfault_is_found_on_2_1_and_minimized_to_one_empty_tensor(atenfuzz):
    run = atenfuzz.run("_foreach_mul_", torch="2.1.0")
    assert run.status == NEW_FINDINGS
    crashes = run.confirmed(op="aten::_foreach_mul_.Scalar", kind="crash")
    assert {it["root"] for it in crashes} == {"mul with an empty tensor"}
    [crash] = [it for it in crashes if it["trigger"]["layout"] == ["numpy"]]
    assert crash["case"]["args"]["self"] == [tensor([0], "float16", origin="numpy")]
    assert crash["actual"]["signal"] == "SIGSEGV"
    assert crash["cause"] == "at::TensorIteratorBase::original_scalar_value"
    assert any("foreach_tensor_mul" in frame["function"] for frame in crash["actual"]["stack"])


def test_matmul_refusing_a_zero_inner_dim_is_found_on_1_9(atenfuzz):
    run = atenfuzz.run("matmul", torch="1.9.0")
    assert run.status == NEW_FINDINGS
    refusals = run.confirmed(op="aten::matmul", oracle="reference", symptom="rejects-valid")
    assert any(finding["case"]["args"]["self"]["shape"][-1] == 0 for finding in refusals)


def test_neither_is_reported_once_fixed(atenfuzz):
    run = atenfuzz.run("_foreach_mul_,aten::matmul.default", "--calls", 1)
    assert run.summary["compared"] > run.summary["cases"] / 2
    assert run.confirmed(kind="crash") == []
    # An empty float tensor times an integer one has the wrong dtype, which is another bug.
    on_empty = [it for it in run.confirmed() if "empty" in it["trigger"].get("edge", [])]
    assert [it["title"] for it in on_empty if it["symptom"] != "dtype"] == []


def test_rfft_failing_on_an_empty_batch_is_found(atenfuzz):
    run = atenfuzz.run("fft_rfft")
    assert run.status == NEW_FINDINGS
    [finding] = run.confirmed(op="aten::fft_rfft", symptom="rejects-valid")
    assert finding["case"]["args"]["self"]["shape"] == [0, 1]
    assert "MKL" in finding["actual"]["message"]


def test_the_contracts_hold_on_the_latest_release(atenfuzz):
    replay = atenfuzz.replay(CONTRACTS)
    assert replay.status == CLEAN
    assert replay.findings == []
    assert replay.summary["compared"] == len(CONTRACTS)


def test_the_contracts_show_matmul_and_scatter_on_1_9(atenfuzz):
    replay = atenfuzz.replay(CONTRACTS, torch="1.9.0")
    assert replay.status == NEW_FINDINGS
    refusals = {f["op"]: f["actual"]["message"] for f in replay.confirmed(symptom="rejects-valid")}
    assert "cannot reshape" in refusals["aten::matmul"]
    assert "Expected dtype int64" in refusals["aten::scatter.src"]
    assert "Expected dtype int64" in refusals["aten::scatter_add"]


def test_the_contracts_show_the_segfault_on_2_1(atenfuzz):
    replay = atenfuzz.replay(CONTRACTS, torch="2.1.0")
    assert replay.status == NEW_FINDINGS
    assert [(f["op"], f["kind"]) for f in replay.findings] == [
        ("aten::_foreach_mul_.Scalar", "crash")
    ]
