"""`repro` of what the Python targets, `--against` and peers find."""

import json

from peers import answering, shell_peer
from reproducers import reproducer, script_endings
from support import FAILED, LATEST, case, tensor
from test_python_targets import BOOL_ENDS, COLUMN_MAJOR, LONG_BIAS, OWN_OPERATORS


def by_id(*results):
    return {finding["id"]: finding for result in results for finding in result.confirmed()}


def test_a_reference_fails_until_it_is_fixed(atenfuzz):
    calls = [case(op, self=tensor([1, 0])) for op in ("fft_fft", "fft_ifft")]
    found = by_id(atenfuzz.replay(calls, "--target", "refs", torch="2.1.0"))
    assert {finding["op"] for finding in found.values()} == {"aten::fft_fft", "aten::fft_ifft"}
    assert script_endings(atenfuzz, found) == dict.fromkeys(found, "fails")
    assert script_endings(atenfuzz, found, "--torch", LATEST) == dict.fromkeys(found, "it passes")

    _, finding = found.popitem()
    assert "torch._refs.fft." in reproducer(atenfuzz, finding)
    forged = finding | {"actual": finding["actual"] | {"function": "torch._refs.torch.save"}}
    assert "torch.save" not in reproducer(atenfuzz, forged)
    assert atenfuzz.replay(finding, torch="2.1.0").confirmed(id=finding["id"])

    refusal = atenfuzz("repro", atenfuzz.write("refs.json", finding), "--lang", "cpp")
    assert refusal.status == FAILED
    assert "leave out --lang cpp" in refusal.stderr


def test_decompositions_and_meta_kernels_are_held_against_eager(atenfuzz):
    one = tensor([1], data=[1])
    decomposed = [
        case(
            "huber_loss_backward",
            grad_output=tensor([]),
            self=tensor([0]),
            target=tensor([0]),
            reduction=1,
            delta=1.0,
        ),
        case("bucketize.Scalar", self=1, boundaries=tensor([0]), out_int32=True),
        case("index_add", self=tensor([1, 1]), dim=0, index=tensor([1], "int64"), source=one),
    ]
    no_batch = case("upsample_nearest2d", self=tensor([0, 1, 2, 2]), output_size=[4, 4])
    shift = case("__lshift__.Tensor", self=tensor([1], "bool"), other=tensor([1], "int64"))
    found = by_id(
        atenfuzz.replay(decomposed, "--target", "decomp", "--jobs", 1),
        atenfuzz.replay(BOOL_ENDS, "--target", "decomp:inductor", "--jobs", 1),
        atenfuzz.replay(
            [no_batch, shift, LONG_BIAS, COLUMN_MAJOR], "--target", "meta", "--jobs", 1
        ),
    )
    symptoms = {finding["symptom"] for finding in found.values()}
    assert symptoms == {
        "internal-assert",
        "dtype",
        "accepts-invalid",
        "rejects-valid",
        "other-strides",
    }
    assert script_endings(atenfuzz, found) == dict.fromkeys(found, "fails")


def test_the_script_is_for_the_release_that_is_wrong(atenfuzz):
    stray_dim = case("cummin", self=tensor([]), dim=5)
    options = ["--against", "libtorch@2.1.0", "--oracles", "against"]
    found = by_id(atenfuzz.replay(stray_dim, *options))
    assert [finding["wrong"] for finding in found.values()] == ["against"]
    assert script_endings(atenfuzz, found) == dict.fromkeys(found, "fails")
    assert script_endings(atenfuzz, found, "--torch", LATEST) == dict.fromkeys(found, "it passes")


def test_an_operator_in_python_fails_until_it_is_fixed(atenfuzz):
    own = atenfuzz.folder / "own.py"
    own.write_text(OWN_OPERATORS)
    calls = [case(f"own::{name}", self=tensor([0])) for name in ("divides", "segfaults")]
    calls.append(case("own::asserts", self=tensor([])))
    options = ["--target", "python", "--load", own, "--oracles", "none", "--jobs", 1]
    found = {it["op"]: it for it in atenfuzz.replay(calls, *options, torch="2.1.0").confirmed()}
    assert script_endings(atenfuzz, found) == {call["op"]: "fails" for call in calls}

    mended = OWN_OPERATORS.replace("6 // self.numel()", "6").replace("> 0\n", "> 0, 'no'\n")
    own.write_text(mended.replace("@operator\ndef segfaults", "def segfaults"))
    endings = script_endings(atenfuzz, found)
    assert "it raises AttributeError" in endings.pop("own::segfaults")
    assert set(endings.values()) == {"it passes"}


def test_a_script_asks_the_peer_that_is_wrong(atenfuzz):
    peers = {
        "value": ("--against", answering(3)),
        "target": ("--target", answering(3)),
        "dies": ("--against", shell_peer("kill -SEGV $$")),
        "rejects": (
            "--against",
            shell_peer("""echo '{"outcome": "rejection", "message": "no"}'"""),
        ),
    }
    found, fixed = {}, {}
    for name, (side, peer) in peers.items():
        [found[name]] = atenfuzz.replay(
            case("abs", self=tensor([1])), side, peer, torch="2.1.0"
        ).confirmed()
        text = json.dumps(found[name])
        fixed[f"{name}, fixed"] = json.loads(
            text.replace(json.dumps(peer), json.dumps(answering(0)))
        )
    expected = dict.fromkeys(found, "fails") | dict.fromkeys(fixed, "it passes")
    assert script_endings(atenfuzz, found | fixed) == expected
    assert "ask_peer(" in reproducer(atenfuzz, found["dies"])
