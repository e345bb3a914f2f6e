"""`record`, and `run --seeds` on what it writes."""

import json

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor, validator

HEAD = "import sys\nimport torch\nimport torch.nn.functional as F\n"


@pytest.fixture
def record(atenfuzz, tmp_path):
    def run(body, *arguments):
        (tmp_path / "script.py").write_text(HEAD + body)
        done = atenfuzz(
            "record", "--torch", LATEST, "--out", "calls.jsonl", "script.py", *arguments
        )
        assert done.status == CLEAN
        calls = [json.loads(line) for line in (tmp_path / "calls.jsonl").read_text().splitlines()]
        for call in calls:
            validator("case").validate(call)
        return done, calls

    return run


def test_the_call_that_kills_a_script_is_the_last_line_and_replays(atenfuzz, record):
    done, calls = record(
        "x = torch.randn(5, 3, requires_grad=True)\nF.pdist(x[x[:, 0] > 100]).sum().backward()\n"
    )
    assert calls[-1]["op"] == "aten::_pdist_backward"
    assert "died of signal 11 in aten::_pdist_backward" in done.stderr
    replayed = atenfuzz.replay(calls[-1])
    assert replayed.status == NEW_FINDINGS
    assert replayed.findings[0]["root"] == "_pdist_backward with an empty tensor"


def test_a_large_tensor_keeps_its_values_only_if_the_fault_needs_them(record):
    _, calls = record("x = torch.ones(1000)\nx[7] = float('nan')\ntorch.histc(x)\n")
    assert calls[-1]["args"]["self"]["data"][7] == "nan"
    _, calls = record("torch.rand(1000) + torch.rand(999)\n")
    assert calls[-1]["op"] == "aten::add.Tensor"
    assert "uniform" in calls[-1]["args"]["self"]


def test_a_models_distinct_calls_are_seeds_of_small_cases(atenfuzz, record):
    done, calls = record(
        "model = torch.nn.Sequential(torch.nn.Conv2d(3, 32, 3), torch.nn.ReLU())\n"
        "for _ in range(int(sys.argv[2])):\n"
        "    model(torch.randn(2, 3, 64, 64)).sum().backward()\n"
        "try:\n    torch.ones(2) + torch.ones(3)\nexcept RuntimeError:\n    print('caught')\n",
        "--steps",
        3,
    )
    assert (done.stdout, "last line" in done.stderr) == ("caught\n", False)
    ops = [call["op"] for call in calls]
    assert ops.count("aten::convolution") == ops.count("aten::convolution_backward") == 1
    run = atenfuzz("run", "--seeds", "calls.jsonl", "--cases", 100, "--torch", LATEST)
    assert run.summary["ops"].keys() == set(ops)
    assert run.summary["ops"]["aten::convolution"]["compared"] >= 25


def test_the_first_case_is_the_seed_itself(atenfuzz):
    seed = case("mv", self=tensor([40, 2], uniform=[0, 1]), vec=tensor([2], data=[1, 2]))
    run = atenfuzz(
        "run", "--seeds", atenfuzz.write("seed.json", seed), "--cases", 1, "--torch", LATEST
    )
    assert run.summary["elements"] == 40


def test_a_rule_gives_values_in_its_range_and_excludes_data(atenfuzz):
    indices = tensor([300], "int64", uniform=[0, 4])
    lookup = case("index_select", self=tensor([5]), dim=0, index=indices)
    assert atenfuzz.replay(lookup).summary["accepted"] == 1
    indices["uniform"] = [0, 5]
    assert atenfuzz.replay(lookup).summary["accepted"] == 0
    indices["data"] = [0] * 300
    refused = atenfuzz.replay(lookup)
    assert refused.status == FAILED
    assert "args.index.uniform: a tensor has either" in refused.stderr


def test_an_interrupted_script_keeps_its_calls_and_an_earlier_file_is_kept(record, tmp_path):
    (tmp_path / "calls.jsonl").write_text("mine")
    _, calls = record(
        "import os, signal\ntorch.ones(2).neg()\n"
        "for process in (os.getppid(), os.getpid()):\n    os.kill(process, signal.SIGINT)\n"
    )
    assert calls[-1]["op"] == "aten::neg"
    assert (tmp_path / "calls.jsonl.~1~").read_text() == "mine"


def test_an_integer_that_no_case_can_hold_is_left_out(record):
    done, calls = record("torch.zeros(2, dtype=torch.uint64).fill_(2**64 - 1)\n")
    assert [call["op"] for call in calls] == ["aten::zeros"]
    assert "fill_" in done.stderr
