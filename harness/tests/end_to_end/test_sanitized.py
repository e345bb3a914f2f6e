"""Our own code is clean under AddressSanitizer and UndefinedBehaviorSanitizer."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import FAILED, LATEST, PROGRAM, ROOT, Result, case, exactly, tensor

# A report is a file, since a worker's standard error goes nowhere. LibTorch's own faults are left
# to the sandbox, and running out of memory to our own checks.
ADDRESS = (
    "abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null=1:"
    "quarantine_size_mb=16:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:malloc_context_size=2"
)

TOLERANCES = {"entries": [{"ops": ["add*"], "dtype": "float32", "rtol": 1e-3, "atol": 1e-4}]}

RAW = tensor([1, 2], "int8", bytes="01ff")
SCHEMA = "my::op.a(int[2] self=[1]) -> ()"
MESSAGES = [
    {"format": 1, "ops": ["aten::abs"], "release": "2.1.0", "values": True, "schemas": [SCHEMA]},
    {"case": case("neg", self=tensor([2], "int8", strides=[2])), "storages": ["0102ff"]},
    {"outcome": "result", "outputs": [RAW, tensor([1], data=["nan"]), 1.5, None], "warnings": []},
    {"outcome": "result", "outputs": [], "backward": {"outcome": "result", "outputs": [RAW]}},
    {"outcome": "rejection", "error": "RuntimeError", "message": "false INTERNAL ASSERT FAILED at"},
    {"outcome": "assert", "site": "a.py", "function": "f"},
]

# How many inputs each part gets.
RUNS = {
    "case": 100_000,
    "wire": 50_000,
    "protocol": 200_000,
    "known": 100_000,
    "tolerance": 50_000,
    "names": 10_000,
    "mutator": 20_000,
}


@pytest.fixture(scope="module")
def sanitized(installation):
    """The folder of the programs. It is kept, since building it takes many minutes."""
    installation(LATEST)
    if given := os.environ.get("ATENFUZZ_SANITIZED"):
        return Path(given)
    build = PROGRAM.parents[1] / "sanitized"
    toolchain = subprocess.check_output(["clang++", "-print-resource-dir"], text=True)
    options = [f"-DCMAKE_PREFIX_PATH={Path(toolchain.strip()).parents[2]}", "-G", "Ninja"]
    options += ["-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_LINKER_TYPE=LLD"]
    subprocess.run(
        ["cmake", "-S", ROOT / "harness/tests/sanitized", "-B", build, *options], check=True
    )
    subprocess.run(["cmake", "--build", build], check=True)
    return build / "bin"


def seeds_for(subject):
    if subject in ("case", "mutator"):
        lines = [line for file in sorted(ROOT.glob("corpora/seeds/*")) for line in file.open()]
        return [line for line in lines if len(line) < 1000][::50]
    if subject == "protocol":
        return map(json.dumps, MESSAGES)
    if subject == "known":
        files = [json.loads(file.read_text()) for file in sorted(ROOT.glob("corpora/known/*.json"))]
        return [json.dumps(file | {"entries": file["entries"][:2]}) for file in files]
    if subject == "tolerance":
        return [json.dumps(TOLERANCES)]
    return ["Tensor?[]", "SymInt[]?", "torch.ops.aten.add.Tensor", "fft_*", "v2.14.1"]


def fuzz(programs, folder, subject, runs):
    (folder / "inputs").mkdir()
    for number, text in enumerate(seeds_for(subject)):
        (folder / "inputs" / str(number)).write_text(text)
    flags = [*exactly(runs), "-max_len=2048", "-rss_limit_mb=4096"]
    env = {
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=2",
        "UBSAN_OPTIONS": "halt_on_error=1",
    }
    done = subprocess.run(
        [programs / "fuzz_ourselves", *flags, "inputs"],
        cwd=folder,
        env={**os.environ, **env, "SUBJECT": subject},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-6000:]
    assert f"Done {runs} runs" in done.stderr


@pytest.mark.parametrize("subject", RUNS)
def test_a_sample_without_sanitizers_finds_nothing_in(installation, tmp_path, subject):
    installation(LATEST)
    fuzz(PROGRAM.parent, tmp_path, subject, RUNS[subject] // 20)


@pytest.mark.slow
@pytest.mark.parametrize("subject", RUNS)
def test_libfuzzer_finds_nothing_in(sanitized, tmp_path, subject):
    fuzz(sanitized, tmp_path, subject, RUNS[subject])


def is_ours(report):
    """Whether its innermost frame, after the sanitizer's wrapper, is in our program."""
    modules = re.findall(r"#[01] 0x\w+ +\((\S+)\+0x", report)[:2]
    return "ERROR" in report and all(Path(module).name == "atenfuzz" for module in modules)


@pytest.mark.slow
def test_a_whole_sweep_of_the_reference_is_clean(sanitized, tmp_path):
    log = f"log_path={tmp_path}/report"
    options = ["--oracles", "reference", "--timeout", "20", "--memory", "1024"]
    done = subprocess.run(
        [sanitized / "atenfuzz", "run", "--torch", LATEST, *options],
        cwd=tmp_path,
        env={**os.environ, "ASAN_OPTIONS": f"{ADDRESS}:{log}", "UBSAN_OPTIONS": log},
        capture_output=True,
        text=True,
    )
    reports = [file.read_text(errors="replace") for file in tmp_path.glob("report.*")]
    undefined = {line for text in reports for line in text.splitlines() if "runtime error" in line}
    assert sorted(undefined) == []
    assert list(filter(is_ours, reports)) == []
    assert done.returncode != FAILED, done.stderr
    summary = Result(done.returncode, "", "", tmp_path / "reports/latest").summary
    assert summary["complete"]
    assert summary["compared"] > 100_000
