"""`--against` another release, and peers of the user's own."""

import pytest

from peers import ABS, NUMPY_PEER, answering, shell_peer
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, case, tensor


def test_two_releases_differ_in_cummins_check_of_its_dim(atenfuzz):
    options = ["--against", f"libtorch@{LATEST}", "--oracles", "against", "--cases", 500]
    result = atenfuzz.run("cummin.default", *options, torch="2.1.0")
    changed = result.confirmed(symptom="accepts-invalid", wrong="target")
    assert any("Dimension out of range" in it["expected"]["message"] for it in changed)
    assert changed[0]["against"]["release"] == LATEST


@pytest.mark.parametrize(
    "ops",
    ["sort,empty_like,bernoulli,linalg_eigh,index_put_", pytest.param("*", marks=pytest.mark.slow)],
)
def test_a_release_agrees_with_itself(atenfuzz, ops):
    result = atenfuzz.run(ops, "--against", "libtorch", "--oracles", "against", "--cases", 100)
    assert result.summary["compared"] > result.summary["cases"] / 2
    assert result.confirmed(kind="mismatch") == []


def test_the_numpy_peer_agrees_on_some_operators_and_lacks_others(atenfuzz):
    options = ["--against", NUMPY_PEER, "--oracles", "against", "--cases", 300]
    result = atenfuzz.run("abs.default,atan2.default,maximum.default,neg.default", *options)
    assert result.confirmed(oracle="against") == []
    compared = {op for op, counts in result.summary["ops"].items() if counts["compared"] > 0}
    assert compared == {"aten::abs", "aten::atan2", "aten::maximum"}


def test_the_reference_says_which_side_is_wrong(atenfuzz):
    assert atenfuzz.replay(ABS, "--against", answering(2)).status == CLEAN
    assert atenfuzz.replay(ABS, "--against", answering(3)).confirmed(wrong="against")
    as_target = atenfuzz.replay(ABS, "--target", answering(3), "--against", "libtorch")
    assert as_target.confirmed(wrong="target")


@pytest.mark.parametrize("side", ["--target", "--against"])
@pytest.mark.parametrize(
    ("on_case", "kind"), [("echo dying >&2; kill -SEGV $$", "crash"), ("sleep 600", "hang")]
)
def test_a_peer_that_dies_or_hangs_is_named(atenfuzz, side, on_case, kind):
    peer = shell_peer(on_case)
    result = atenfuzz.replay(case("abs", self=tensor([])), side, peer, "--timeout", 0.3)
    assert result.status == NEW_FINDINGS
    (finding,) = result.confirmed(kind=kind)
    assert peer in finding["title"]
    assert kind == "hang" or "dying" in finding["actual"]["message"]


@pytest.mark.parametrize(
    ("peer", "message"),
    [
        (shell_peer("echo rubbish"), "it printed: rubbish"),
        (shell_peer("""echo '{"outcome": "result"}'"""), "outputs"),
        (shell_peer("""echo '{"outcome": "crash", "signal": "x", "stack": 1}'"""), "outcome"),
        ("exec:echo hello; cat", "it printed: hello"),
        ("exec:no-such-program", "not found"),
    ],
)
def test_a_peer_that_breaks_the_protocol_is_named(atenfuzz, peer, message):
    result = atenfuzz.replay(ABS, "--against", peer)
    assert result.status == FAILED
    assert peer in result.stderr
    assert message in result.stderr


def test_one_cpu_capability_is_held_against_another(atenfuzz):
    def findings(value):
        call = case("fmod.Scalar", self=tensor([64], data=[value] * 64), other=2**-100)
        replay = atenfuzz.replay(call, "--against", "libtorch:default", "--oracles", "against")
        return {finding["op"] for finding in replay.confirmed(symptom="value")}

    assert findings(0.5) == set()
    assert findings(1e30) == {"aten::fmod.Scalar"}
    assert "for --against" in atenfuzz.replay(ABS, "--target", "libtorch:avx2").stderr
