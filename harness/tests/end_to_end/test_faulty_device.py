"""A device that goes wrong as a GPU does: the kernels of faulty_device.cpp."""

import pytest

import support
from reproducers import reproducer, run_programs
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, run_alone, tensor

ILLEGAL_ACCESS = "an illegal memory access"
EMPTY_GRID = "invalid configuration argument"

#: The kind, the symptom and the start of the site that each operator has on an empty tensor.
DEVICE_ERRORS = {
    "empty_grid": ("assert", "device-error", EMPTY_GRID),
    "late_empty_grid": ("assert", "device-error", EMPTY_GRID),
    "illegal_access": ("crash", "device-fault", ILLEGAL_ACCESS),
    "illegal_access_on_invalid": ("crash", "device-fault", ILLEGAL_ACCESS),
    "misaligned_in_library": ("crash", "device-fault", "misaligned address"),
    "other_words": ("crash", "device-fault", "an error that leaves the device unusable"),
}

both_targets = pytest.mark.parametrize("target", ["libtorch", "python"])


@pytest.fixture(scope="module")
def faulty(library):
    backend = library("backend")
    kernels = library("faulty_device", "-Wl,--no-as-needed", backend[-1])
    return [*backend, *kernels, "--device", "tiny"]


@pytest.fixture
def emulated(monkeypatch):
    """Runs the build whose CUDA runtime is emulated, and gives the options that use it."""
    monkeypatch.setattr(support, "PROGRAM", support.PROGRAM.with_name("atenfuzz_emulated"))
    return ["--reference", "cuda"]


def call(name, shape=(2,), **members):
    return case(f"faulty::{name}", self=tensor(list(shape), **members))


def select(index):
    return case("index_select", self=tensor([4]), dim=0, index=tensor([1], "int64", data=[index]))


def symptoms(run):
    assert run.confirmed() == run.findings
    return {(it["op"].partition("::")[2], it["symptom"]) for it in run.findings}


def erring_calls():
    """A sound call follows each one that fails, and would be blamed for an error left behind."""
    calls = [call(name, shape) for name in DEVICE_ERRORS for shape in ([0], [2])]
    return [*calls, call("correct"), case("tanh", self=tensor([1], requires_grad=True))]


@both_targets
def test_a_device_error_is_a_finding_of_the_call_that_made_it(atenfuzz, faulty, target):
    replay = atenfuzz.replay(erring_calls(), *faulty, "--target", target)
    assert replay.status == NEW_FINDINGS
    assert replay.confirmed() == replay.findings
    found = {it["op"]: (it["kind"], it["symptom"], it["site"]) for it in replay.findings}
    assert found.pop("aten::tanh") == ("crash", "device-fault", f"{ILLEGAL_ACCESS} in tanh")
    assert found == {
        f"faulty::{name}": (kind, symptom, f"{error} in faulty::{name}")
        for name, (kind, symptom, error) in DEVICE_ERRORS.items()
    }
    for finding in replay.findings:
        in_backward = finding["op"] == "aten::tanh"
        assert finding["oracle"] == ("backward" if in_backward else "sandbox")
        assert in_backward or (finding["hits"], finding["case"]["args"]["self"]["shape"]) == (
            1,
            [0],
        )


def test_a_sweep_finds_a_device_error_with_no_oracle_and_goes_on(atenfuzz, faulty):
    ops = "faulty::empty_grid,faulty::illegal_access,faulty::correct"
    run = atenfuzz.run(ops, *faulty, "--oracles", "none", "--cases", "60")
    assert run.status == NEW_FINDINGS
    assert symptoms(run) == {("empty_grid", "device-error"), ("illegal_access", "device-fault")}
    assert all(counts["accepted"] > 10 for counts in run.summary["ops"].values())


@both_targets
def test_a_device_side_assert_is_a_finding_only_on_a_valid_call(atenfuzz, faulty, target):
    invalid = [select(9), select(1), call("asserts_on_invalid", [0]), call("asserts_on_invalid")]
    clean = atenfuzz.replay(invalid, *faulty, "--target", target)
    assert (clean.status, clean.findings, clean.summary["accepted"]) == (CLEAN, [], 2)

    valid = atenfuzz.replay([select(3), call("asserts_on_valid", [0])], *faulty, "--target", target)
    assert {(it["op"], it["oracle"], it["symptom"]) for it in valid.confirmed()} == {
        ("aten::index_select", "reference", "rejects-valid"),
        ("aten::index_select", "device", "rejects-valid"),
        ("faulty::asserts_on_valid", "device", "rejects-valid"),
    }


def test_a_call_that_the_generator_makes_may_spoil_the_device_too(atenfuzz, faulty):
    """The arguments of this backward operator come from a call of its forward."""
    run = atenfuzz.run("_softmax_backward_data.default", *faulty, "--cases", "40")
    assert run.summary["complete"]
    assert run.summary["deaths"] > 0
    assert run.confirmed(kind="crash") == []


def test_canaries_and_fresh_memory_show_faults_on_the_device(atenfuzz, faulty):
    expected = {
        ("overruns_result", "out-of-bounds-write"),
        ("underruns_input", "out-of-bounds-write"),
        ("overruns_temporary", "out-of-bounds-write"),
        ("writes_nothing", "uninitialised"),
        ("reads_past_input", "uninitialised"),
    }
    calls = [call(name) for name in [*sorted(dict(expected)), "correct", "uses_raw_memory"]]
    replay = atenfuzz.replay(calls, *faulty, "--oracles", "memory,uninit")
    assert symptoms(replay) == expected
    assert replay.summary["accepted"] == len(calls)
    assert "atenfuzz replay" in reproducer(atenfuzz, replay.findings[0])


def test_an_oracle_that_cannot_see_the_device_is_not_listed(atenfuzz, faulty, monkeypatch):
    assert {"memory", "uninit"} <= set(atenfuzz.replay(call("correct"), *faulty).summary["oracles"])
    monkeypatch.setenv("TINY_HIDES_ALLOCATOR", "1")
    replay = atenfuzz.replay(call("correct"), *faulty)
    assert replay.status == CLEAN
    assert not {"memory", "uninit"} & set(replay.summary["oracles"])
    assert "cannot be guarded" in replay.stderr


def test_the_cap_on_the_devices_memory_is_a_finding_and_a_full_device_is_none(
    atenfuzz, faulty, monkeypatch
):
    calls = [call("allocates_2_gb"), call("allocates_2_gb_on_cpu"), call("allocates_200_mb")]
    replay = atenfuzz.replay(calls, *faulty)
    assert {(it["op"], it["oracle"], it["symptom"]) for it in replay.confirmed()} == {
        ("faulty::allocates_2_gb", "sandbox", "runaway-allocation"),
        ("faulty::allocates_2_gb_on_cpu", "device", "runaway-allocation"),
    }
    assert replay.summary["ops"]["faulty::allocates_200_mb"]["accepted"] == 1

    monkeypatch.setenv("TINY_LARGEST_BLOCK_MB", "100")
    too_long = call("correct", strides=[50_000_000])
    full = atenfuzz.replay([call("allocates_200_mb"), too_long, call("correct")], *faulty)
    assert (full.status, full.summary["unsupported"], full.summary["accepted"]) == (CLEAN, 2, 1)


def test_only_the_elements_of_a_huge_storage_go_to_the_device_and_back(atenfuzz, faulty):
    spread = {"strides": [10_000_000, 1], "data": [1, 2, 3, 4, 5, 6]}
    calls = [case(op, self=tensor([3, 2], **spread)) for op in ("t", "neg", "sum")]
    replay = atenfuzz.replay(calls, *faulty)
    assert (replay.status, replay.summary["compared"]) == (CLEAN, len(calls))

    # The storage and the operator's own block together would be over the cap.
    huge = call("expects_untouched_storage", [3, 2], strides=[60_000_000, 1])
    replay = atenfuzz.replay(huge, *faulty, "--oracles", "memory")
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 1)


def test_offsets_past_32_bits_reach_the_device(atenfuzz, faulty):
    spread = tensor([2, 2], data=[1, 2, 3, 4], strides=[(1 << 31) + 64, 1])
    replay = atenfuzz.replay([case(op, self=spread) for op in ("t", "neg")], *faulty)
    assert (replay.status, replay.summary["compared"]) == (CLEAN, 2)


def test_a_factory_is_always_given_the_device(atenfuzz, faulty):
    run = atenfuzz.run("faulty::factory", *faulty, "--cases", 40, "--valid", "--oracles", "none")
    assert run.summary["accepted"] == run.summary["cases"]


@both_targets
def test_precision_is_full_and_a_slow_start_is_no_hang(atenfuzz, faulty, target, monkeypatch):
    monkeypatch.setenv("TINY_START_SECONDS", "1")
    options = ["--target", target, "--timeout", "0.8", "--oracles", "none"]
    replay = atenfuzz.replay(call("expects_full_precision"), *faulty, *options)
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 1)


@both_targets
def test_a_run_on_the_cpu_cannot_create_a_context(atenfuzz, faulty, target, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    libraries = faulty[: faulty.index("--device")]
    replay = atenfuzz.replay(call("expects_hidden_gpus"), *libraries, "--target", target)
    assert (replay.status, replay.summary["accepted"]) == (CLEAN, 1)


def test_a_call_on_the_cpu_has_the_cpus_timeout(atenfuzz, faulty):
    calls = [call("slow", []), call("slow_on_cpu", [])]
    replay = atenfuzz.replay(calls, *faulty, "--oracles", "device")
    assert symptoms(replay) == {("slow_on_cpu", "timeout")}
    assert "on the CPU" in replay.findings[0]["title"]
    assert 'device="tiny"' not in reproducer(atenfuzz, replay.findings[0])


def test_a_device_errors_reproducers_fail_until_the_call_is_sound(
    atenfuzz, faulty, installation, tmp_path
):
    names = ["late_empty_grid", "misaligned_in_library"]
    calls = [*(call(name, [0]) for name in names), erring_calls()[-1]]
    findings = {it["op"]: it for it in atenfuzz.replay(calls, *faulty).confirmed()}
    assert len(findings) == len(calls)
    # This operator hits an internal assert unless the reproducer has turned TF32 off.
    sound = {**findings["faulty::late_empty_grid"], "case": call("expects_full_precision")}
    sound["schema"] = sound["schema"].replace("late_empty_grid", "expects_full_precision")
    sound["actual"] = {"outcome": "device-error", "message": "INTERNAL ASSERT FAILED"}
    findings["sound"] = sound
    findings["sound draw"] = {
        **sound,
        "schema": "aten::uniform_(Tensor(a!) self, *, Generator? generator=None) -> Tensor(a!)",
        "case": case("uniform_", self=tensor([2]), generator=7),
        "actual": {"outcome": "device-error", "message": "enerator"},
    }

    release = installation(LATEST)
    programs = {name: reproducer(atenfuzz, it, "cpp") for name, it in findings.items()}
    endings = run_programs(programs, release, tmp_path)
    for name, finding in findings.items():
        script = run_alone(
            release / "bin/python", "-c", reproducer(atenfuzz, finding), cwd=tmp_path
        )
        for ending in (script, endings[name]):
            assert ending.returncode == (0 if "sound" in name else 1), ending.stderr
            assert "sound" in name or "this is no clean rejection" in ending.stderr


def test_the_cuda_reference_is_not_run_on_a_dead_context(atenfuzz, faulty, emulated):
    calls = [select(9), select(3), select(1)]
    replay = atenfuzz.replay(calls, *faulty, *emulated, "--oracles", "reference")
    assert replay.status == NEW_FINDINGS
    assert symptoms(replay) == {("index_select", "rejects-valid")}
    assert replay.findings[0]["case"]["args"]["index"]["data"] == [3]
    assert replay.summary["compared"] == len(calls)


def test_a_full_gpu_does_not_stop_the_reference(atenfuzz, faulty, emulated, monkeypatch):
    monkeypatch.setenv("ATENFUZZ_EMULATED_MEMORY_MB", "0")
    calls = [case("neg", self=tensor([2], data=[1, 2])), case("prod", self=tensor([0]))]
    replay = atenfuzz.replay(calls, *faulty, *emulated, "--oracles", "reference")
    assert symptoms(replay) == {("prod", "value")}
    assert replay.summary["compared"] == len(calls)


@both_targets
def test_a_device_that_cannot_take_an_argument_does_not_pass(atenfuzz, faulty, monkeypatch, target):
    monkeypatch.setenv("TINY_LARGEST_COPY", "100")
    assert atenfuzz.replay(call("correct"), *faulty, "--target", target).status == CLEAN
    replay = atenfuzz.replay(call("correct", [100]), *faulty, "--target", target)
    assert replay.status == FAILED
    assert "cannot build the arguments" in replay.stderr
    assert "tiny cannot copy so much" in replay.stderr


def test_the_references_context_takes_none_of_a_calls_time(atenfuzz, emulated, monkeypatch):
    monkeypatch.setenv("ATENFUZZ_EMULATED_CONTEXT_MS", "1000")
    run = atenfuzz.run("neg.default", *emulated, "--timeout", "0.5", "--cases", "50")
    assert (run.status, run.summary["deaths"]) == (CLEAN, 0)
    assert run.summary["compared"] > 0


def test_a_target_on_the_cpu_keeps_its_limits_under_the_cuda_reference(atenfuzz, faulty, emulated):
    calls = [call("slow_on_cpu", []), call("allocates_2_gb_on_cpu", [])]
    libraries = faulty[: faulty.index("--device")]
    replay = atenfuzz.replay(calls, *libraries, *emulated)
    assert symptoms(replay) == {
        ("slow_on_cpu", "timeout"),
        ("allocates_2_gb_on_cpu", "runaway-allocation"),
    }
