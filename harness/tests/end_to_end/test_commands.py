"""`replay`, `minimize`, `show` and `ops`."""

import json
import re

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, Atenfuzz, case, tensor

RIGHT = case("neg", self=tensor([2], data=[1, 2]))
MISMATCH = case("fft_rfft", self=tensor([0, 4]))
# https://github.com/pytorch/pytorch/issues/146790
CRASH = case(
    "multi_margin_loss_backward",
    grad_output=tensor([0]),
    self=tensor([2]),
    target=tensor([1], "int64"),
    p=1,
    margin=1.0,
)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A run with one crash and one mismatch."""
    return Atenfuzz(tmp_path_factory.mktemp("earlier")).replay([CRASH, MISMATCH, RIGHT])


def ids(result):
    return [finding["id"] for finding in result.confirmed()]


@pytest.mark.parametrize("kind", ["crash", "mismatch"])
def test_a_finding_replays_as_itself(atenfuzz, earlier, kind):
    [finding] = earlier.confirmed(kind=kind)
    replay = atenfuzz.replay(earlier.file_of(finding))
    assert replay.status == NEW_FINDINGS
    assert ids(replay) == [finding["id"]]
    assert finding["title"] in replay.stdout


def test_a_runs_folder_replays_as_its_findings(atenfuzz, earlier):
    assert ids(atenfuzz.replay(earlier.out)) == ids(earlier)


def test_a_folder_replays_every_case_below_it(atenfuzz):
    atenfuzz.write("corpus/one.json", RIGHT)
    atenfuzz.write("corpus/deeper/two.jsonl", RIGHT, {"note": "wrapped", "case": MISMATCH})
    atenfuzz.write("corpus/notes.txt", "not a case")
    replay = atenfuzz.replay("corpus")
    assert replay.summary["cases"] == 3
    assert [finding["source"] for finding in replay.findings] == ["corpus/deeper/two.jsonl:2"]


def test_replay_takes_only_the_operators_asked_for(atenfuzz):
    replay = atenfuzz.replay([RIGHT, MISMATCH], "--ops", "neg")
    assert replay.status == CLEAN
    assert replay.summary["cases"] == 1


def test_an_overload_that_the_release_lacks_is_named_and_the_rest_run(atenfuzz):
    replay = atenfuzz.replay([case("aminmax", self=tensor([2])), RIGHT], torch="1.9.0")
    assert replay.status == CLEAN
    assert "aten::aminmax" in replay.stderr
    assert (replay.summary["unsupported"], replay.summary["accepted"]) == (1, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", "\ufeff{0}\r\n"), ("a.jsonl", "\ufeff{0}\r\n\r\n  \r\n{0}")],
)
def test_a_byte_order_mark_crlf_and_blank_lines_are_read(atenfuzz, tmp_path, name, text):
    line = json.dumps(case("neg", self=tensor([1], "torch.float32")))
    (tmp_path / name).write_bytes(text.format(line).encode())
    replay = atenfuzz.replay(name)
    assert replay.status == CLEAN
    assert replay.summary["accepted"] == text.count("{0}")


def test_minimize_prints_a_smaller_case_with_the_same_fault(atenfuzz):
    large = case("fft_rfft", self=tensor([5, 0, 3, 8], "float64", origin="numpy"), norm="ortho")
    minimize = atenfuzz("minimize", atenfuzz.write("large.json", large), "--torch", LATEST)
    assert minimize.status == CLEAN
    small = json.loads(minimize.stdout)
    assert small == case("fft_rfft", self=tensor([0, 1]))
    assert ids(atenfuzz.replay(small)) == ids(atenfuzz.replay(large)) != []


def test_minimize_refuses_a_case_that_shows_no_fault(atenfuzz):
    minimize = atenfuzz("minimize", atenfuzz.write("right.json", RIGHT), "--torch", LATEST)
    assert minimize.status == FAILED
    assert "shows no fault" in minimize.stderr
    assert minimize.stdout == ""


def test_show_explains_a_crash_with_its_call_and_stack(atenfuzz, earlier):
    [crash] = earlier.confirmed(kind="crash")
    show = atenfuzz("show", earlier.file_of(crash))
    assert show.status == CLEAN
    for part in (crash["id"], crash["cause"], "grad_output=float32[0]", "SIGSEGV", "libtorch_cpu"):
        assert part in show.stdout


def test_show_finds_a_mismatch_by_its_id_and_gives_both_outcomes(atenfuzz, earlier):
    [mismatch] = earlier.confirmed(kind="mismatch")
    show = atenfuzz("show", mismatch["id"], "--out", earlier.out)
    assert "complex64[0, 1]" in show.stdout
    assert "MKL FFT error" in show.stdout


def test_ops_says_which_overloads_have_a_reference_and_why_any_is_skipped(atenfuzz):
    listing = json.loads(atenfuzz("ops", "--json", "--torch", LATEST).stdout)
    ops = {entry.pop("op"): entry for entry in listing}
    assert len(ops) > 3000
    assert all(op.startswith("aten::") for op in ops)
    assert ops["aten::add.Tensor"] == {
        "operator": "add",
        "out": False,
        "reference": True,
        "skipped": None,
    }
    assert ops["aten::max.dim_max"]["out"]
    assert ops["aten::multiply_.Scalar"]["operator"] == "mul"
    assert ops["aten::lstm_cell"]["skipped"] is None
    assert "files" in ops["aten::from_file"]["skipped"]


def test_loaded_operators_join_the_default_ones(atenfuzz, planted):
    ops = atenfuzz("ops", *planted, "--torch", LATEST).stdout.split()
    assert {"planted::two_bugs", "aten::abs"} <= set(ops)


def test_the_version_is_printed(atenfuzz):
    assert re.fullmatch(r"atenfuzz \d+\.\d+\.\d+\n", atenfuzz("--version").stdout)


def test_every_commands_help_has_examples_that_use_only_its_options(atenfuzz):
    listing = atenfuzz("--help").stdout.lower().split("subcommands:")[1].split("examples:")[0]
    commands = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert {"run", "merge", "bisect"} <= set(commands)
    for command in commands:
        usage, examples = atenfuzz(command, "--help").stdout.split("EXAMPLES:")
        assert f"\n  atenfuzz {command}" in examples
        assert set(re.findall(r"--[a-z-]+", examples)) <= set(re.findall(r"--[a-z-]+", usage))


def test_a_replay_in_which_the_target_supports_almost_nothing_does_not_pass(atenfuzz):
    unsupported = case("erf", self=tensor([1], "complex64"))
    replay = atenfuzz.replay([unsupported] * 20)
    assert replay.status == FAILED
    assert "almost nothing was compared: the target supports 0 of 20 cases" in replay.stderr
    assert replay.summary["inconclusive"] in replay.stderr


def test_a_replay_of_calls_that_are_rightly_rejected_passes(atenfuzz):
    replay = atenfuzz.replay([case("mm", self=tensor([2, 3]), mat2=tensor([2, 3]))] * 20)
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 0)


@pytest.mark.parametrize(
    "arguments", [["_nested_tensor_size,_is_zerotensor"], ["neg.default", "--oracles", "none"]]
)
def test_a_run_with_nothing_for_the_reference_to_judge_passes(atenfuzz, arguments):
    run = atenfuzz.run(*arguments, "--cases", 100)
    assert (run.status, run.summary["compared"]) == (CLEAN, 0)
