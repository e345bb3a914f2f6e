"""Full disks, folders that are read-only or shared, odd paths and broken installations."""

import json
import os
import shutil
import subprocess

import pytest

from processes import run_under, started, wait_until
from support import (
    CLEAN,
    FAILED,
    LATEST,
    NEW_FINDINGS,
    Atenfuzz,
    case,
    files_in,
    read_json,
    read_valid,
    tensor,
)

FINDS = ["--ops", "fft_*", "--torch", LATEST, "--jobs", 1]
SWEEP = ["run", *FINDS, "--cases", 30]

# Root may write anywhere, unless it gives up this right.
AS_A_USER = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def small_disk(tmp_path):
    """Runs a command with a disk of 32 KiB at `disk`, and then copies that to `copy`."""
    (tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=32k none '{tmp_path}/disk'"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount]).returncode != 0:
        pytest.skip("this system lets no test mount a disk of its own")
    script = f'{mount}; "$@"; status=$?; cp -r disk copy; exit $status'
    return ["unshare", "-rm", "sh", "-c", script, "sh"]


def test_a_full_output_disk_is_named_and_holds_only_whole_files(tmp_path, small_disk):
    result = run_under(small_disk, tmp_path, *SWEEP, "--out", "disk")
    assert result.status == FAILED
    assert "cannot write disk/" in result.stderr
    assert "No space left on device" in result.stderr
    assert not read_valid(tmp_path / "copy/summary.json", "summary")["complete"]
    assert [read_valid(file, "finding") for file in (tmp_path / "copy/findings").iterdir()]


def test_a_full_corpus_disk_is_named_and_the_findings_are_kept(tmp_path, small_disk):
    result = run_under(small_disk, tmp_path, "fuzz", *FINDS, "--time", 3600, "--corpus", "disk")
    assert result.status == FAILED
    assert "No space left on device" in result.stderr
    assert result.summary["findings"] == len(result.findings) > 0
    for file in (tmp_path / "copy").iterdir():
        assert [json.loads(line) for line in file.open()]


def test_a_reduction_that_cannot_be_written_leaves_the_corpus_as_it_was(atenfuzz, tmp_path):
    foreign = {"op": "aten::no_such_operator", "args": {"text": "x" * 5000}}
    atenfuzz.write("corpus/a.jsonl", foreign)
    atenfuzz.write("corpus/b.jsonl", {"op": "aten::eye", "args": {"n": 2}})
    before = files_in(tmp_path / "corpus")
    reduce = ["minimize", "corpus", "--out", "smaller", "--torch", LATEST]
    result = run_under(["prlimit", "--fsize=4096"], tmp_path, *reduce)
    assert result.status == FAILED
    assert "File too large" in result.stderr
    assert files_in(tmp_path / "corpus") == before
    assert files_in(tmp_path / "smaller") == {}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([*SWEEP, "--out", "locked"], "cannot write to locked: Permission denied"),
        ([*SWEEP, "--out", "locked/new"], "locked/new: Permission denied"),
        (["fuzz", *FINDS, "--time", 3600, "--corpus", "locked"], "--seeds only reads"),
        (["minimize", "locked", "--torch", LATEST], "cannot write to locked: Permission denied"),
    ],
)
def test_a_read_only_folder_is_refused_before_any_work(atenfuzz, tmp_path, command, words):
    atenfuzz.write("locked/case.json", {"op": "aten::eye", "args": {"n": 2}})
    before = files_in(tmp_path)
    (tmp_path / "locked").chmod(0o555)
    result = run_under(AS_A_USER, tmp_path, *command)
    assert result.status == FAILED
    assert words in result.stderr
    assert files_in(tmp_path) == before


def test_a_temporary_folder_that_cannot_be_used_is_named(tmp_path):
    result = run_under([], tmp_path, *SWEEP, env={"TMPDIR": "/no/such/folder"})
    assert result.status == FAILED
    assert "/no/such/folder" in result.stderr
    assert "TMPDIR" in result.stderr


def test_two_campaigns_share_an_output_folder_and_a_corpus(atenfuzz, tmp_path):
    def campaign(op):
        options = ["--time", 3600, "--corpus", "corpus", "--torch", LATEST, "--jobs", 1]
        return started(tmp_path, "fuzz", "--ops", op, *options)

    def findings_of(op):
        files = tmp_path.glob("reports/latest/findings/*.json")
        return [file for file in files if read_json(file)["op"] == op]

    with campaign("aten::fft_fft") as first:
        found = wait_until(lambda: findings_of("aten::fft_fft"))
        with campaign("aten::fft_ifft") as second:
            wait_until(lambda: findings_of("aten::fft_ifft"))
            second.terminate()
            assert "interrupted" in second.finish().stderr
        assert atenfuzz("minimize", "corpus", "--torch", LATEST).status == CLEAN
        first.terminate()
        both = first.finish()
    assert "interrupted" in both.stderr
    assert all(file.exists() for file in found)
    names = {"aten::fft_fft", "aten::fft_ifft"}
    assert {finding["op"] for finding in both.findings} >= names
    assert atenfuzz.replay("corpus", "--oracles", "none").summary["ops"].keys() >= names


def test_every_path_may_have_spaces_and_quotes(tmp_path, installation, planted):
    folder = tmp_path / "my work (it's $new)"
    folder.mkdir()
    (folder / "a release").symlink_to(installation(LATEST))
    shutil.copy(planted[1], folder / "my ops.so")
    options = ["--ops", "planted::abort", "--load", "my ops.so", "--torch", "a release"]
    options += ["--time", 1, "--corpus", "a corpus", "--out", "the reports", "--jobs", 1]
    Atenfuzz(folder).write("a corpus/a case.json", case("planted::abort", self=tensor([1])))
    assert run_under([], folder, "fuzz", *options).status == NEW_FINDINGS
    known = ["--known", "known ones.json"]
    assert Atenfuzz(folder)("accept", "the reports", *known, "--reason", "planted").status == CLEAN
    assert run_under([], folder, "fuzz", *options, *known).status == CLEAN


@pytest.mark.slow
def test_two_first_runs_share_a_cache_and_compile_one_adapter(tmp_path, installation):
    folder = tmp_path / "my work"
    folder.mkdir()
    env = {"ATENFUZZ_CACHE": str(folder / "a cache")}
    command = ["run", "--ops", "neg", "--cases", 20, "--torch", installation(LATEST)]
    with started(folder, *command, env=env) as one, started(folder, *command, env=env) as other:
        results = [one.finish(), other.finish()]
    assert [result.status for result in results] == [CLEAN, CLEAN]
    assert sum("compiling the adapter" in result.stderr for result in results) == 1


@pytest.fixture
def damaged(tmp_path, installation):
    """A LibTorch folder whose libraries are the first 64 KiB of the real ones."""
    folder = tmp_path / "libtorch"
    (folder / "lib").mkdir(parents=True)
    for name in ("libtorch.so", "libtorch_cpu.so", "libc10.so"):
        with (installation(LATEST) / "lib" / name).open("rb") as whole:
            (folder / "lib" / name).write_bytes(whole.read(1 << 16))
    return folder


def failure_of(atenfuzz, torch, **env):
    result = atenfuzz("ops", "--torch", torch, env={"ATENFUZZ_CACHE": "cache", **env})
    assert result.status == FAILED
    assert not list(atenfuzz.folder.glob("cache/**/*.so"))
    return result.stderr


def test_an_installation_without_headers_is_named(atenfuzz, damaged):
    assert "include/ATen is missing" in failure_of(atenfuzz, damaged)
    (damaged / "include/ATen").mkdir(parents=True)
    assert f"cannot compile the adapter for the LibTorch in {damaged}" in failure_of(
        atenfuzz, damaged
    )


@pytest.mark.slow
def test_an_installation_whose_libraries_are_cut_short_is_named(atenfuzz, damaged, installation):
    (damaged / "include").symlink_to(installation(LATEST) / "include")
    assert str(damaged) in failure_of(atenfuzz, damaged)


def test_a_library_that_crashes_the_loader_is_named(atenfuzz, planted, tmp_path):
    cut = tmp_path / "libcut.so"
    cut.write_bytes(planted[1].read_bytes()[:8192])
    result = atenfuzz.run("neg", "--load", cut)
    assert result.status == FAILED
    assert f"{cut}: it is cut short" in result.stderr


def test_a_missing_compiler_is_named(atenfuzz, installation):
    stderr = failure_of(atenfuzz, installation(LATEST), CXX="no-such-c++")
    assert "cannot run the C++ compiler 'no-such-c++'" in stderr
    assert "set CXX" in stderr
