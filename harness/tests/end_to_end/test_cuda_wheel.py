"""PyPI's CUDA build of PyTorch, with cuda_stub.cu in place of the driver and the GPU."""

import shutil
import subprocess
from pathlib import Path

import pytest

from reproducers import reproducer
from support import CLEAN, FAILED, PROGRAM, TIMEOUT_SECONDS, case, exactly, run_alone, tensor
from wheels import wheel_environment

pytestmark = pytest.mark.slow

NEG = case("neg", self=tensor([2], data=[1, 2]))
OPS = "neg.default,add.Tensor"


@pytest.fixture(scope="module")
def wheel():
    return wheel_environment("cuda", "torch", "numpy")


@pytest.fixture(scope="module")
def stub(tmp_path_factory):
    made = tmp_path_factory.mktemp("stub") / "libcuda.so.1"
    headers = next(Path(shutil.which("nvcc")).parents[1].glob("targets/*/include"))
    source = Path(__file__).with_name("cuda_stub.cu")
    command = [
        "clang++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        "-isystem",
        headers,
        "-x",
        "c++",
        source,
    ]
    command += ["-static-libstdc++", f"-Wl,--exclude-libs,ALL,-soname,{made.name}", "-o", made]
    subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)
    return made


@pytest.fixture
def driver_events(wheel, stub, tmp_path, monkeypatch):
    """Preloads the stub, and gives what reads its log."""
    log = tmp_path / "driver.log"
    log.touch()
    monkeypatch.setenv("LD_PRELOAD", str(stub))
    monkeypatch.setenv("CUDA_STUB_LOG", str(log))
    return lambda: {line.split()[0] for line in log.read_text().splitlines()}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    "options",
    [
        ["--target", "libtorch"],
        ["--target", "python", "--against", "libtorch"],
        ["--target", "decomp"],
        ["--target", "refs", "--against", "python"],
        ["--target", "meta"],
    ],
    ids=lambda options: options[1],
)
def test_no_process_asks_for_the_driver_before_it_forks(
    atenfuzz, wheel, driver_events, options, device
):
    run = atenfuzz.replay(NEG, *options, "--device", device, torch=wheel)
    assert driver_events() == {"asks"}
    assert run.summary["accepted"] == 1


def test_nor_does_one_on_a_machine_without_a_gpu(atenfuzz, wheel, driver_events, monkeypatch):
    monkeypatch.setenv("CUDA_STUB_NO_GPU", "1")
    assert atenfuzz.replay(NEG, "--target", "meta", torch=wheel).status == CLEAN
    for target in ("libtorch", "python"):
        refused = atenfuzz.replay(NEG, "--target", target, "--device", "cuda", torch=wheel)
        assert refused.status == FAILED
        assert "cannot start the device 'cuda'" in refused.stderr
    assert driver_events() == {"asks"}


def test_nor_does_a_loaded_file_that_asks_whether_there_is_a_gpu(atenfuzz, wheel, driver_events):
    module = atenfuzz.folder / "asks.py"
    module.write_text("import torch\nassert torch.cuda.is_available()\n")
    options = ["--target", "python", "--load", module, "--device", "cuda"]
    assert atenfuzz.replay(NEG, *options, torch=wheel).summary["accepted"] == 1
    assert driver_events() == {"asks"}


def test_nor_does_a_long_run_or_a_fuzzer(atenfuzz, wheel, driver_events):
    # So many overloads that the first process warms its libraries up.
    assert atenfuzz.run("a*", "--cases", "1", torch=wheel).summary["accepted"] > 0
    on_gpu = ["--device", "cuda", "--oracles", "none", "--jobs", "1"]
    assert atenfuzz.fuzz("neg.default", 3, *on_gpu, torch=wheel).summary["accepted"] > 0
    settings = {"TORCH": str(wheel), "DEVICE": "cuda", "ORACLES": "none", "OPS": "view.default"}
    fuzzer = run_alone(
        PROGRAM.with_name("fuzz_all"),
        *exactly(20),
        cwd=atenfuzz.folder,
        env={f"ATENFUZZ_{name}": value for name, value in settings.items()},
    )
    assert fuzzer.returncode == 0, fuzzer.stderr
    assert driver_events() == {"asks"}


@pytest.mark.usefixtures("driver_events")
def test_the_caching_allocators_blocks_are_filled_and_have_canaries(atenfuzz, wheel, monkeypatch):
    options = ["--device", "cuda", "--oracles", "memory,uninit"]
    # A copy is the one thing that the stub does, so only `neg` leaves its result unwritten.
    calls = [NEG, case("clone", self=tensor([2], data=[1, 2]))]
    unwritten = atenfuzz.replay(calls, *options, torch=wheel).confirmed()
    assert [(it["op"], it["symptom"]) for it in unwritten] == [("aten::neg", "uninitialised")]
    monkeypatch.setenv("CUDA_STUB_FAULT", "overrun")
    overrun = atenfuzz.replay(calls, *options, torch=wheel).confirmed()
    assert [(it["op"], it["symptom"]) for it in overrun] == [("aten::neg", "out-of-bounds-write")]


@pytest.mark.usefixtures("driver_events")
@pytest.mark.parametrize("target", ["libtorch", "python"])
def test_the_devices_memory_has_a_cap(atenfuzz, wheel, target):
    calls = [case("new_empty", self=tensor([1]), size=[size]) for size in (1 << 30, 1 << 20)]
    options = ["--target", target, "--device", "cuda", "--oracles", "none"]
    replay = atenfuzz.replay(calls, *options, torch=wheel)
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 1)
    assert replay.summary["unsupported"] == 0


@pytest.mark.usefixtures("driver_events")
@pytest.mark.parametrize("target", ["libtorch", "python"])
def test_the_cap_leaves_out_huge_gaps_for_their_call_alone(atenfuzz, wheel, target):
    calls = [
        case("is_signed", self=tensor([2], "uint8", strides=[1 << 31])),
        case("new_empty", self=tensor([1]), size=[1 << 29]),
    ]
    options = ["--target", target, "--device", "cuda", "--oracles", "none", "--jobs", 1]
    ops = atenfuzz.replay(calls, *options, torch=wheel).summary["ops"]
    assert (ops["aten::is_signed"]["accepted"], ops["aten::new_empty"]["accepted"]) == (1, 0)


@pytest.mark.usefixtures("driver_events")
def test_the_wheels_runtime_compiler_is_loaded_as_python_loads_it(atenfuzz, wheel, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    replay = atenfuzz.replay(NEG, "--device", "cuda", "--oracles", "none", torch=wheel)
    assert "libnvrtc-builtins.so" in replay.stderr


@pytest.mark.usefixtures("driver_events")
@pytest.mark.parametrize("target", ["libtorch", "python"])
@pytest.mark.parametrize(
    ("error", "symptom", "site"),
    [
        (9, "device-error", "invalid configuration argument in neg"),
        (700, "device-fault", "an illegal memory access in neg"),
        (710, "rejects-valid", "a valid call returns [ordinary]"),
        (716, "device-fault", "misaligned address in neg"),
    ],
)
def test_cudas_errors_are_findings_as_pytorch_words_them(
    atenfuzz, wheel, monkeypatch, target, error, symptom, site
):
    monkeypatch.setenv("CUDA_STUB_FAULT", str(error))
    options = ["--target", target, "--device", "cuda", "--oracles", "reference", "--jobs", "1"]
    replay = atenfuzz.replay([NEG, case("clone", self=tensor([2]))], *options, torch=wheel)
    [finding] = replay.findings
    assert (finding["confirmed"], finding["symptom"], finding["site"]) == (True, symptom, site)

    script = [wheel / "bin/python", "-c", reproducer(atenfuzz, finding)]
    failed = run_alone(*script, cwd=atenfuzz.folder)
    assert failed.returncode == 1
    assert finding["actual"]["message"].splitlines()[0] in failed.stderr
    monkeypatch.delenv("CUDA_STUB_FAULT")
    assert run_alone(*script, cwd=atenfuzz.folder).returncode == 0


@pytest.mark.usefixtures("driver_events")
@pytest.mark.parametrize("target", ["libtorch", "python"])
def test_a_generator_is_made_on_the_calls_device(atenfuzz, wheel, target, monkeypatch):
    draw = case("uniform_", self=tensor([2]), generator=7)
    options = ["--target", target, "--device", "cuda", "--oracles", "none"]
    assert atenfuzz.replay(draw, *options, torch=wheel).summary["accepted"] == 1

    # Any finding whose reproducer expects the call to return will do.
    monkeypatch.setenv("CUDA_STUB_FAULT", "710")
    finding = atenfuzz.replay(NEG, "--device", "cuda", torch=wheel).confirmed(oracle="reference")[0]
    schema = "aten::uniform_(Tensor(a!) self, *, Generator? generator=None) -> Tensor(a!)"
    script = reproducer(atenfuzz, {**finding, "schema": schema, "case": draw})
    assert run_alone(wheel / "bin/python", "-c", script, cwd=atenfuzz.folder).returncode == 0
