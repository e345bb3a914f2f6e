"""A few elements at offsets past 2^31 show a kernel's 32-bit index, and cost no memory."""

import pytest

from peers import answering
from processes import run_under
from reproducers import reproducer, run_programs, script_endings
from support import CLEAN, LATEST, case, tensor

SPREAD = tensor([2, 2], data=[1.0, 2.0, 3.0, 4.0], strides=[(1 << 32) + 64, 1])
CALLS = [
    case("neg", self=SPREAD),
    case("add_.Tensor", self=SPREAD, other=tensor([2], data=[5.0, 6.0], offset=1 << 31)),
    case("t", self=SPREAD),
]


@pytest.fixture(scope="module")
def narrow_index(library):
    return library("narrow_index")


def test_a_sweep_finds_each_narrow_index_and_spares_the_wide_one(
    atenfuzz, narrow_index, installation
):
    run = atenfuzz.run("narrow_index::*", *narrow_index)
    found = {finding["op"].partition("::")[2]: finding for finding in run.confirmed()}
    assert {name: it["symptom"] for name, it in found.items()} == {
        "int32": "out-of-bounds",
        "uint32": "value",
    }
    assert run.summary["peak_worker_mb"] < 1024
    assert (
        "only with a huge stride or offset"
        in atenfuzz("show", run.file_of(found["uint32"]), *narrow_index).stdout
    )

    assert script_endings(atenfuzz, found) == dict.fromkeys(found, "fails")
    programs = {name: reproducer(atenfuzz, finding, "cpp") for name, finding in found.items()}
    programs |= {
        f"{name}, fixed": text.replace(f'::{name}"', '::int64"') for name, text in programs.items()
    }
    ran = run_programs(programs, installation(LATEST), atenfuzz.folder)
    assert {name for name, it in ran.items() if it.returncode != 0} == set(found)


@pytest.mark.parametrize("options", [[], ["--target", "python", "--against", "libtorch"]])
def test_sound_kernels_are_compared_and_pass(atenfuzz, options):
    run = atenfuzz.replay(CALLS, *options, "--jobs", 1)
    assert (run.status, run.findings, run.summary["compared"]) == (CLEAN, [], len(CALLS))


def test_a_fault_that_any_gap_shows_is_minimized_to_a_small_one(atenfuzz):
    out = tensor([2], data=[1.0, 1.0], strides=[1 << 31])
    call = case("narrow_copy.out", self=tensor([2]), dim=0, start=0, length=2, out=out)
    [finding] = atenfuzz.replay(call, "--oracles", "layout").confirmed()
    assert finding["case"]["args"]["out"]["strides"] == [2]


def test_they_are_unsupported_by_a_users_peer_and_without_address_space(atenfuzz):
    calls = [case("abs", self=SPREAD), case("abs", self=tensor([1], data=[-2.0]))]
    peer = atenfuzz.replay(calls, "--target", answering(2), "--oracles", "reference")
    assert (peer.status, peer.summary["unsupported"]) == (CLEAN, 1)
    command = ["replay", "cases.jsonl", "--torch", LATEST, "--out", "reports/latest"]
    limited = run_under(["prlimit", f"--as={8 << 30}"], atenfuzz.folder, *command)
    assert (limited.status, limited.summary["unsupported"]) == (CLEAN, 1)
