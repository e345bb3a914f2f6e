"""PyTorch's own test samples, on which a mismatch with the reference is likely a false report."""

import json
import os
import subprocess

import pytest

from support import CLEAN, FAILED, PROGRAM, ROOT, Result


def opinfo(folder, *options):
    known = ["--known", ROOT / "corpora/known"]
    done = subprocess.run(
        [ROOT / "scripts/opinfo", "--oracles", "reference", *known, "--out", "out", *options],
        cwd=folder,
        env=os.environ | {"ATENFUZZ": str(PROGRAM)},
        capture_output=True,
        text=True,
        timeout=7200,
    )
    print(done.stdout, done.stderr)
    return Result(done.returncode, done.stdout, done.stderr, folder / "out")


def test_a_few_samples_are_recorded_at_every_level_and_pass(tmp_path):
    samples = "matmul,gather,nn.functional.conv2d,nn.functional.layer_norm"
    run = opinfo(tmp_path, "--samples", samples, "--dtypes", "float32,int64", "--keep", "cases")
    assert run.status == CLEAN
    assert run.summary["compared"] > run.summary["cases"] / 2
    tallies = run.summary["ops"]
    assert {"aten::conv2d", "aten::convolution", "aten::convolution_backward"} <= tallies.keys()
    assert 0 < tallies["aten::gather"]["accepted"] < tallies["aten::gather"]["cases"]
    lines = (tmp_path / "cases/matmul.jsonl").read_text().splitlines()
    assert len(set(lines)) == len(lines) == tallies["aten::matmul"]["cases"]
    assert {json.loads(line)["args"]["self"]["dtype"] for line in lines} == {"float32", "int64"}


def test_a_folder_that_holds_files_is_not_written_to(tmp_path):
    (tmp_path / "notes.txt").touch()
    run = opinfo(tmp_path, "--keep", ".")
    assert run.status == FAILED
    assert "is not empty" in run.stderr


@pytest.mark.slow
def test_every_mismatch_on_every_sample_is_known(tmp_path):
    run = opinfo(tmp_path)
    assert run.summary["compared"] > 150_000
    assert [each["title"] for each in run.confirmed(known=False, oracle="reference")] == []
