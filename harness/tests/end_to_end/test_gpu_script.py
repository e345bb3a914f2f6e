"""scripts/test-gpu, as far as a machine with no GPU can show it."""

import os
import re
import subprocess
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from peers import shell_peer
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, ROOT, TIMEOUT_SECONDS, read_json

SCRIPT = ROOT / "scripts/test-gpu"
CHECK_FAILED = 1
ON_A_GPU = [
    "build",
    "first_kernel",
    "aminmax",
    "unit_tests",
    "benchmark",
    "generated_cases",
    "sweep",
]
# In PyTorch 2.14.1 both overloads give wrong values, which only a kernel of the reference shows.
WRONG_VALUES = ("--ops", "special_airy_ai", "--cases", "200", "--torch", LATEST)


def script(*arguments, **env):
    done = subprocess.run(
        [SCRIPT, *arguments],
        env=os.environ | {name: str(value) for name, value in env.items()},
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT_SECONDS,
    )
    print(done.stdout, done.stderr)  # pytest shows it if the test fails
    return done


@dataclass
class Archive:
    """The one file that the script has left in a folder, unpacked."""

    folder: Path

    @classmethod
    def only_in(cls, out):
        (file,) = out.iterdir()
        with tarfile.open(file) as archive:
            archive.extractall(out.parent, filter="data")
        return cls(out.parent / file.name.removesuffix(".tar.gz"))

    def log(self, check):
        return (self.folder / f"{check}.log").read_text()

    @property
    def results(self):
        return dict(re.findall(r"(\w+) +\d+ s  (.+)", (self.folder / "summary.txt").read_text()))

    @property
    def not_passed(self):
        return {check: result for check, result in self.results.items() if result != "passed"}


class StandIns:
    """A GPU machine whose tools and programs only print how they were called."""

    def __init__(self, folder):
        self.folder = folder
        self.programs = folder / "build/bin"
        self.programs.mkdir(parents=True)
        (folder / "libraries").mkdir()
        self.write("python3", "echo 1")
        for tool in ("cmake", "nvcc", "nvidia-smi", "atenfuzz", "reference_tests", "harness_tests"):
            self.write(tool, 'echo "$@"')

    def write(self, program, body):
        (self.programs / program).write_text(f"#!/bin/sh\n{body}\n")
        (self.programs / program).chmod(0o755)

    def when(self, program, argument, action):
        self.write(program, f'case "$1" in "{argument}") {action};; esac')

    def run(self, *arguments):
        out = self.folder / "out"
        path = f"{self.programs}:{os.environ['PATH']}"
        done = script("--out", out, *arguments, ATENFUZZ_GPU_FOLDER=self.folder, PATH=path)
        return done.returncode, Archive.only_in(out)


@pytest.fixture
def machine(tmp_path):
    return StandIns(tmp_path)


@pytest.fixture(scope="module")
def emulated_programs(tmp_path_factory):
    assert script("emulated", "build", "--out", tmp_path_factory.mktemp("build")).returncode == 0
    return ROOT / ".build/bin"


def test_without_a_gpu_it_says_so(installation):
    done = script(PATH=f"{installation(LATEST)}/bin:{os.environ['PATH']}")
    assert done.returncode == FAILED
    assert "sees no GPU" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--time"], "--time needs a number"),
        (["--time", "8m"], "--time needs a number"),
        (["--shard", "4/4"], "I counts from 0"),
        (["--shard", "4"], "--shard needs I/N"),
        (["emulated", "--out", SCRIPT / "folder"], "cannot write to"),
        (["emulated", "--", "--out", "folder"], "give --out before --"),
        (["everything"], "unknown argument"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    done = script(*arguments)
    assert done.returncode == FAILED
    assert message in done.stderr


def test_with_no_argument_it_makes_every_check_and_sweeps_a_sample(machine):
    status, archive = machine.run()
    assert status == CLEAN
    assert list(archive.results.items()) == [(check, "passed") for check in ON_A_GPU]
    assert "-DCMAKE_CUDA_ARCHITECTURES=native" in archive.log("build")
    for check in ("aminmax", "sweep"):
        assert "--device cuda" in archive.log(check)
        assert "--reference cuda" in archive.log(check)
    assert "--shard 0/32" in archive.log("sweep")
    cases = [read_json(Path(word)) for word in re.findall(r"\S+\.json", archive.log("aminmax"))]
    assert {(case["op"], *case["args"]["self"]["shape"]) for case in cases} == {
        ("aten::aminmax", 36, 0)
    }


def test_the_callers_options_take_the_place_of_the_sample(machine):
    _, archive = machine.run("sweep", "--", "--ops", "add", "--timeout=3", "--out", "mine")
    assert list(archive.results) == ["build", "aminmax", "sweep"]
    wanted = "run --reference cuda --ops add --timeout=3 --out mine --device cuda\n"
    assert archive.log("sweep") == wanted


def test_findings_do_not_fail_it(machine):
    machine.write("atenfuzz", f"exit {NEW_FINDINGS}")
    assert machine.run()[0] == CLEAN


@pytest.mark.parametrize(
    ("program", "argument", "status", "failed", "not_run"),
    [
        ("cmake", "--build", FAILED, "build", ON_A_GPU[1:]),
        (
            "reference_tests",
            "[cuda]",
            CHECK_FAILED,
            "first_kernel",
            ["unit_tests", "generated_cases"],
        ),
        ("atenfuzz", "replay", CHECK_FAILED, "aminmax", []),
    ],
)
def test_a_failure_stops_only_what_depends_on_it(
    machine, program, argument, status, failed, not_run
):
    machine.when(program, argument, "echo the reason; exit 2")
    actual, archive = machine.run()
    assert actual == status
    assert archive.not_passed == {failed: "FAILED"} | dict.fromkeys(not_run, "not run")
    assert archive.log(failed) == "the reason\n"


def test_a_check_that_hangs_leaves_time_for_the_rest_and_for_the_archive(machine):
    machine.when("reference_tests", "[benchmark]", "sleep 3600")
    machine.when("atenfuzz", "run", "trap '' TERM; echo so far; sleep 3600")
    status, archive = machine.run("--time", "18")
    assert status == FAILED
    assert archive.not_passed == {"benchmark": "out of time", "sweep": "out of time"}
    assert archive.log("sweep").startswith("so far\n")


def test_a_build_that_takes_the_whole_budget_leaves_an_archive(machine):
    machine.when("cmake", "--build", "sleep 3600")
    status, archive = machine.run("--time", "12")
    assert status == FAILED
    assert archive.results == {"build": "out of time"} | dict.fromkeys(ON_A_GPU[1:], "not run")


@pytest.mark.usefixtures("emulated_programs")
def test_a_sweep_that_is_stopped_leaves_its_reports_in_the_archive(tmp_path):
    out = tmp_path / "out"
    endless = ("--ops", "neg.default", "--cases", str(10**12), "--torch", LATEST)
    command = [SCRIPT, "emulated", "sweep", "--out", out, "--", *endless]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as running:
        limit = time.monotonic() + TIMEOUT_SECONDS
        while running.poll() is None and time.monotonic() < limit:
            if list(tmp_path.glob("*/test-gpu/sweep/summary.json")):
                break
            time.sleep(0.1)
        running.terminate()
    assert running.returncode == FAILED
    archive = Archive.only_in(out)
    assert archive.not_passed == {"sweep": "interrupted", "same_findings": "not run"}
    assert read_json(archive.folder / "sweep/summary.json")["complete"] is False


@pytest.mark.usefixtures("emulated_programs")
def test_the_archives_of_shards_merge_into_the_whole_sweep(atenfuzz, tmp_path):
    for shard in range(2):
        out = tmp_path / f"from{shard}"
        options = ("--shard", f"{shard}/2", "--out", out, "--", *WRONG_VALUES)
        assert script("emulated", "sweep", *options).returncode == CLEAN
        assert len(read_json(Archive.only_in(out).folder / "sweep/summary.json")["ops"]) == 1
    shards = [f"test-gpu-{shard}-of-2/sweep" for shard in range(2)]
    merged = atenfuzz("merge", *shards, "--out", "whole", out="whole")
    assert merged.status == NEW_FINDINGS
    assert merged.summary["complete"]
    assert merged.summary["reference"] == "cuda"
    assert merged.confirmed(op="aten::special_airy_ai", symptom="value")


# Its refusals say whether the command line of the run names CUDA.
NAMES_THE_BACKEND = shell_peer(
    """echo '{"outcome": "rejection", "message": "cuda='$(grep -czx cuda /proc/$PPID/cmdline)'"}'"""
)


@pytest.mark.usefixtures("emulated_programs")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--ops", "abs.default", "--target", NAMES_THE_BACKEND), "cuda=0"),
        (("--ops", "neg.default"), "nothing was compared"),
    ],
)
def test_the_comparison_of_findings_can_fail(tmp_path, options, message):
    out = tmp_path / "out"
    done = script("emulated", "sweep", "--out", out, "--", *options, "--torch", LATEST)
    assert done.returncode == CHECK_FAILED
    archive = Archive.only_in(out)
    assert archive.results["same_findings"] == "FAILED"
    assert message in archive.log("same_findings")


@pytest.fixture
def one_launch(emulated_programs):
    """The emulated tests, when asked for every kernel but given the one test that launches one."""
    command = [emulated_programs / "reference_tests_emulated", "[cuda]", "--every-kernel"]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)


def kernel_count(one_launch):
    return int(re.search(r"^1 of (\d+) kernels launched", one_launch.stdout, re.MULTILINE)[1])


def test_a_kernel_that_no_test_launches_is_a_failure(one_launch):
    assert one_launch.returncode == CHECK_FAILED
    assert "All tests passed" in one_launch.stdout
    assert one_launch.stdout.count("never launched: ") == kernel_count(one_launch) - 1


def test_what_it_prepares_is_small_and_stands_alone(tmp_path):
    assert script("--prepare", ATENFUZZ_GPU_FOLDER=tmp_path).returncode == 0
    files = [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert 0 < sum(file.lstat().st_size for file in files) < 48 << 20
    assert all(file.resolve(strict=True).is_relative_to(tmp_path) for file in files)


@pytest.mark.slow
def test_what_it_prepares_builds_every_kernel_for_an_h100(tmp_path, one_launch):
    out = tmp_path / "out"
    env = {"ATENFUZZ_GPU_FOLDER": tmp_path, "CXX": "/usr/bin/g++", "CUDAARCHS": "90-real"}
    assert script("--prepare", **env).returncode == 0
    assert script("build", "--out", out, **env).returncode == 0
    log = Archive.only_in(out).log("build")
    kernels = set(re.findall(r"Compiling entry function '(\w+)' for 'sm_90'", log))
    assert len(kernels) == kernel_count(one_launch)
    # A recursive kernel would get a fixed stack, which it could overrun. For any other, each
    # process reserves the stack for every thread that the GPU can hold, which is 270,000 here.
    assert "cannot be statically determined" not in log
    assert max(map(int, re.findall(r"(\d+) bytes cumulative stack size", log))) <= 4096
