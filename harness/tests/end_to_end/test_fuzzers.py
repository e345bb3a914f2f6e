"""The programs of fuzzers/ behave as ordinary libFuzzer ones do."""

import json
import os
import re
import subprocess

import pytest

from support import LATEST, NEW_FINDINGS, PROGRAM, ROOT, TIMEOUT_SECONDS, case, exactly, tensor

DEADLY = 77  # libFuzzer's status for a crash
FAMILIES = sorted({file.stem for file in (ROOT / "fuzzers").glob("*.cpp")} - {"fuzzer"})
KNOWN = ROOT / "corpora/known"


@pytest.fixture
def fuzzer(tmp_path):
    def run(*arguments, family="all", torch=LATEST, **settings):
        settings = {f"ATENFUZZ_{name.upper()}": str(value) for name, value in settings.items()}
        done = subprocess.run(
            [PROGRAM.with_name(f"fuzz_{family}"), *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "ATENFUZZ_TORCH": torch, **settings},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        print(done.stderr[-4000:])
        return done

    return run


@pytest.fixture
def all_known(atenfuzz):
    """A file by which every finding is known."""
    kinds = ["crash", "memory", "mismatch", "hang", "assert"]
    entries = [{"ops": ["*"], "kind": kind, "reason": "any"} for kind in kinds]
    return atenfuzz.write("known.json", {"format": 1, "entries": entries})


def signature(done):
    [line] = re.findall(r"^Assertion failure: (.*)$", done.stderr, re.MULTILINE)
    assert f"DEDUP_TOKEN: {line}\n" in done.stderr
    return line


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_grows_a_corpus_of_cases(fuzzer, all_known, tmp_path, family):
    (tmp_path / "corpus").mkdir()
    done = fuzzer(*exactly(100), "corpus", family=family, known=all_known)
    assert done.returncode == 0
    assert "Done 100 runs" in done.stderr
    assert len({json.loads(file.read_text())["op"] for file in tmp_path.glob("corpus/*")}) > 3


def test_a_crash_leaves_an_artifact_that_reruns_replays_and_shrinks(
    fuzzer, atenfuzz, planted, tmp_path
):
    settings = {"load": planted[1], "ops": "planted::overrun"}
    found = fuzzer("-seed=1", "-max_total_time=600", **settings)
    assert found.returncode == DEADLY
    assert signature(found) == "memory planted::overrun"
    [artifact] = tmp_path.glob("crash-*")
    again = fuzzer(artifact, **settings)
    assert again.returncode == DEADLY
    assert signature(again) == signature(found)
    for path in (artifact, tmp_path):
        assert atenfuzz.replay(path, *planted).confirmed(cause="planted::overrun")

    large = atenfuzz.write("large", case("planted::overrun", self=tensor([2, 3], data=[1.5] * 6)))
    fuzzer("-minimize_crash=1", *exactly(300), "-exact_artifact_path=small", large, **settings)
    assert (tmp_path / "small").stat().st_size < 0.8 * large.stat().st_size
    assert atenfuzz.replay(tmp_path / "small", *planted).status == NEW_FINDINGS


def test_a_mismatch_has_one_signature_whatever_its_case_unless_it_is_known(fuzzer, atenfuzz):
    files = [
        atenfuzz.write(name, case("fft_fft", self=tensor(shape, dtype)))
        for name, shape, dtype in [("a", [0, 3], "float32"), ("b", [2, 0, 5], "complex128")]
    ]
    first, second = (fuzzer(file, family="fft") for file in files)
    assert first.returncode == DEADLY
    assert signature(first) == signature(second)
    assert signature(first).startswith("mismatch fft_fft")
    assert fuzzer(*files, family="fft", known=KNOWN).returncode == 0


def test_merge_keeps_only_the_inputs_that_add_blocks(fuzzer, atenfuzz, tmp_path):
    for name, dtype, value in [("a", "float32", 1), ("b", "float32", 2), ("c", "int64", 1)]:
        atenfuzz.write(f"from/{name}", case("neg", self=tensor([1], dtype, data=[value])))
    for name in "defg":
        atenfuzz.write(f"from/{name}", case("neg", self=tensor([1], data=[ord(name)])))
    atenfuzz.write("from/no case", [1, 2])
    (tmp_path / "into").mkdir()
    assert fuzzer("-merge=1", "into", "from").returncode == 0
    kept = [
        json.loads(file.read_text())["args"]["self"]["dtype"] for file in tmp_path.glob("into/*")
    ]
    assert "int64" in kept
    assert "float32" in kept
    assert len(kept) <= 4


def test_fork_mode_goes_on_and_gathers_a_corpus(fuzzer, all_known, tmp_path):
    (tmp_path / "corpus").mkdir()
    done = fuzzer("-fork=1", "-max_total_time=3", "corpus", ops="flip", known=all_known)
    assert done.returncode == 0
    assert len(list(tmp_path.glob("corpus/*"))) > 5


def test_a_bad_setting_is_an_error_and_no_crash(fuzzer):
    done = fuzzer("-runs=1", family="fft", ops="add")
    assert done.returncode == 2
    assert "ATENFUZZ_OPS" in done.stderr


def test_an_input_that_cannot_run_does_not_pass_in_silence(fuzzer, atenfuzz):
    done = fuzzer(atenfuzz.write("input", case("planted::segfault", self=tensor([1]))))
    assert "ignoring the input" in done.stderr
    assert "unknown operator 'planted::segfault'" in done.stderr
