"""When atenfuzz cannot do its job, it exits 2 and says why."""

import shutil
import subprocess

import pytest

from support import FAILED, LATEST, ROOT, TIMEOUT_SECONDS, case, tensor

BAD_CASES = [
    (case("matmull", self=tensor([1])), "did you mean 'matmul'?"),
    (case("add.Tensr", self=tensor([1])), "did you mean 'aten::add.Tensor'?"),
    (case("neg", slef=tensor([1])), "did you mean 'self'?"),
    (case("neg", self=tensor([1], "flaot32")), "did you mean 'float32'?"),
    (case("neg", self=tensor([2], data=[1])), "args.self.data: the shape needs"),
    (case("neg", self=tensor([1 << 20, 1 << 20])), "limit of 2^24"),
    (case("neg"), "'self' is missing"),
]

BAD_RUNS = [
    (["--ops", "matmull"], "did you mean 'matmul'?"),
    (["--ops", "neg,nothing_*"], "no operator matches 'nothing_*'"),
    (["--ops", "from_file"], "no case was run"),
    (["--ops", "neg.default", "--shard", "1/2"], "no case was run"),
    (["--shard", "2/2"], "--shard"),
    (["--cases", "0"], "--cases"),
    (["--csaes", "1"], "did you mean '--cases'?"),
    (["--oracles", "layuot"], "did you mean 'layout'?"),
    (["--known", "absent.json"], "absent.json"),
    (["--load", "absent.so"], "absent.so"),
]


@pytest.mark.parametrize(("bad", "cause"), BAD_CASES)
def test_a_malformed_case_is_refused_with_its_file_and_cause(atenfuzz, bad, cause):
    replay = atenfuzz.replay(bad)
    assert replay.status == FAILED
    assert "case.json" in replay.stderr
    assert cause in replay.stderr


def test_a_line_that_is_not_json_is_refused_with_its_number(atenfuzz, tmp_path):
    (tmp_path / "cases.jsonl").write_text('\n{"op": ')
    replay = atenfuzz.replay("cases.jsonl")
    assert replay.status == FAILED
    assert "cases.jsonl:2: not valid JSON" in replay.stderr


def test_replaying_no_case_is_a_failure(atenfuzz):
    replay = atenfuzz.replay([])
    assert replay.status == FAILED
    assert "no case was run" in replay.stderr


@pytest.mark.parametrize(("options", "cause"), BAD_RUNS)
def test_a_bad_option_is_refused_with_its_cause(atenfuzz, options, cause):
    run = atenfuzz("run", *options, "--torch", LATEST)
    assert run.status == FAILED
    assert cause in run.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command"),
        (["repaly"], "did you mean 'replay'?"),
        (["show", "absent.json"], "absent.json"),
        (["ops", "--torch", "absent"], "neither a release"),
        (["ops", "--torch", "."], "holds no LibTorch"),
        (["ops", "--torch", "1.5.0"], "oldest supported release"),
    ],
)
def test_a_bad_command_is_refused_with_its_cause(atenfuzz, arguments, cause):
    done = atenfuzz(*arguments)
    assert done.status == FAILED
    assert cause in done.stderr


@pytest.mark.parametrize("option", ["--reference", "--device"])
def test_cuda_without_a_gpu_is_refused_and_never_falls_back(atenfuzz, option):
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    run = atenfuzz("run", "--ops", "neg", option, "cuda", "--torch", LATEST, env=no_gpu)
    assert run.status == FAILED
    assert "cuda" in run.stderr
    assert run.findings == []


def test_fetching_a_release_without_micromamba_says_how_to_get_it(atenfuzz, tmp_path):
    bare = {"ATENFUZZ_CACHE": str(tmp_path), "PATH": str(tmp_path), "MAMBA_EXE": ""}
    ops = atenfuzz("ops", "--torch", LATEST, env=bare)
    assert ops.status == FAILED
    assert "needs micromamba (https://" in ops.stderr


def test_the_script_without_micromamba_says_how_to_get_it(tmp_path):
    for tool in ("bash", "cat", "cut", "dirname", "realpath", "sha256sum"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        [ROOT / "scripts/atenfuzz", "run"],
        env={"PATH": str(tmp_path), "ATENFUZZ_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == FAILED
    assert "micromamba is needed" in done.stderr
    assert "https://" in done.stderr
    assert done.stdout == ""
