"""The bugs of corpora/transforms, and the oracles `vmap`, `forward-ad` and `double-backward`."""

import pytest

from reproducers import script_endings
from support import AVX2, CLEAN, LATEST, ROOT, case, read_json, tensor

BUGS = {it: read_json(it)["bug"] for it in sorted(ROOT.glob("corpora/transforms/*.json"))}
TRANSFORMS = "vmap,forward-ad,double-backward"
SETUPS = sorted(
    {
        (release, bug["target"], bug.get("dynamic", False))
        for bug in BUGS.values()
        for release in bug["present"] + bug["absent"]
    }
)
FACTOR = tensor([2, 2], "float64", data=[2, 7, 1, 3])
IN_CI = (LATEST, "python", False)


@pytest.mark.parametrize(
    ("release", "target", "is_dynamic"),
    [pytest.param(*it, marks=() if it == IN_CI else pytest.mark.slow) for it in SETUPS],
)
def test_each_bug_is_reported_where_it_is_and_its_reproducer_fails(
    atenfuzz, release, target, is_dynamic
):
    bugs = {
        str(file): bug
        for file, bug in BUGS.items()
        if (bug["target"], bug.get("dynamic", False)) == (target, is_dynamic)
        and release in bug["present"] + bug["absent"]
    }
    options = ["--oracles", TRANSFORMS] if target == "python" else ["--target", target]
    options += ["--dynamic"] * is_dynamic
    replay = atenfuzz(
        "replay", *bugs, *options, "--torch", release, "--out", "out", out="out", env=AVX2
    )
    found = {
        it["source"]: it
        for it in replay.confirmed()
        if it["symptom"] in bugs[it["source"]]["symptoms"]
    }
    assert set(found) == {file for file, bug in bugs.items() if release in bug["present"]}
    if found:  # the release may have fixed them all
        assert script_endings(atenfuzz, found) == dict.fromkeys(found, "fails")


def test_vmap_finds_that_roll_moves_zero_dim_examples_across_the_batch(atenfuzz):
    findings = atenfuzz.run("roll.default", "--oracles", "vmap", "--cases", 200).confirmed()
    assert any(
        it["symptom"] == "vmap-differs" and it["case"]["args"]["self"]["shape"] == []
        for it in findings
    )


def test_kinks_ties_and_missing_rules_are_no_faults(atenfuzz):
    def doubles(*data):
        return tensor([len(data)], "float64", data=list(data))

    cases = [
        case("relu", self=doubles(0, 1)),
        case("abs", self=doubles(0, -1)),
        case("amax", self=doubles(2, 2, 1)),
        case("nonzero", self=doubles(0, 1)),
        case("cholesky_solve", self=tensor([2, 1], "float64", data=[1, 2]), input2=FACTOR),
        case("sinc", self=doubles(0.5)),
        case("bincount", self=tensor([1], "int64", data=[1]), weights=tensor([1])),
        case(
            "native_layer_norm",
            input=doubles(0),
            normalized_shape=[1],
            weight=None,
            bias=None,
            eps=1,
        ),
    ]
    replay = atenfuzz.replay(cases, "--oracles", TRANSFORMS)
    assert replay.findings == []
    assert replay.status == CLEAN
