"""An out-of-tree backend, with `--load LIBRARY --device NAME`."""

import json

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor


@pytest.fixture(scope="module")
def tiny(library):
    return [*library("backend"), "--device", "tiny"]


def test_a_sweep_finds_the_backends_bug_and_nothing_else(atenfuzz, tiny):
    # In other dtypes, the CPU's kernels that it falls back on have faults of their own.
    options = ["--valid", "--dtypes", "float32,int64"]
    run = atenfuzz.run("prod.default,neg.default,add.Tensor,uniform_", *tiny, *options)
    assert run.status == NEW_FINDINGS
    assert run.summary["target"]["device"] == "tiny"
    assert all(counts["accepted"] > 0 for counts in run.summary["ops"].values())
    assert {finding["cause"] for finding in run.findings} == {
        "prod: value: the device agrees with the CPU [empty]",
        "prod: value: the result's values [empty]",
    }


def test_a_fallback_covers_the_operators_that_the_cpu_has(atenfuzz, tiny):
    listing = atenfuzz(
        "ops", "--json", "--ops", "nonzero,cudnn_batch_norm", *tiny, "--torch", LATEST
    )
    skipped = {row["op"]: row["skipped"] for row in json.loads(listing.stdout)}
    assert skipped["aten::nonzero"] is None
    assert "no kernel" in skipped["aten::cudnn_batch_norm"]


def test_a_call_that_needs_a_tensor_on_the_cpu_is_unsupported(atenfuzz, tiny):
    sections = tensor([], "int64", data=[2])
    split = case(
        "tensor_split.tensor_indices_or_sections",
        self=tensor([4]),
        tensor_indices_or_sections=sections,
    )
    replay = atenfuzz.replay([split, case("neg", self=tensor([1]))], *tiny)
    assert replay.status == CLEAN
    assert replay.summary["unsupported"] == 1


def test_a_numpy_tensor_cannot_grow_on_the_device_either(atenfuzz, tiny):
    grow = case("resize_", self=tensor([1], origin="numpy"), size=[4])
    replay = atenfuzz.replay([grow, case("neg", self=tensor([1]))], *tiny, "--oracles", "device")
    assert replay.confirmed(oracle="device") == []
    assert replay.summary["ops"]["aten::resize_"]["accepted"] == 0


def test_a_backends_device_without_its_library_is_refused(atenfuzz):
    run = atenfuzz.run("neg", "--device", "tiny")
    assert run.status == FAILED
    assert "'tiny'" in run.stderr
    assert "needs --load" in run.stderr
