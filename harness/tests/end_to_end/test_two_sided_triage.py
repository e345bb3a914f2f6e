"""Triage and reports of runs that have two implementations, or a peer as their target."""

import json
import re
import sys

import pytest

from reported_runs import report
from support import CLEAN, FAILED, LATEST, ROOT, Atenfuzz, case, tensor

PEER = f"exec:{sys.executable} {ROOT}/docs/examples/numpy_peer.py"
OLD, NEW = "libtorch 2.1.0 on cpu", f"libtorch {LATEST} on cpu"

# 2.1.0 gives 0 for the first, and dies of the second. Both releases have the third wrong, alike.
OVERFLOW = case("tril", self=tensor([1, 1], data=[1.0]), diagonal=(1 << 63) - 1)
SEGFAULT = case("_foreach_mul_.Scalar", self=[tensor([0], "float16", origin="numpy")], scalar=1.0)
WRONG_SHAPE = case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("two"))
    options = ["--against", "libtorch@2.1.0", "--oracles", "against,reference", "--jobs", 1]
    return atenfuzz.replay([OVERFLOW, SEGFAULT, WRONG_SHAPE], *options)


def lines_shown(atenfuzz, *arguments):
    return dict(re.findall(r"^  (\w+) +(.*)", atenfuzz("show", *arguments).stdout, re.MULTILINE))


def test_triage_says_which_side_is_wrong_and_filters_by_it(atenfuzz, run):
    def ops(side):
        causes = json.loads(atenfuzz("triage", run.out, "--wrong", side, "--json").stdout)
        return [op for cause in causes for op in cause["ops"]]

    assert ops("against") == [OVERFLOW["op"], SEGFAULT["op"]]
    assert ops("target") == [WRONG_SHAPE["op"]]
    sides = re.findall(r"^    wrong +(.*)", atenfuzz("triage", run.out).stdout, re.MULTILINE)
    assert sorted(sides) == [OLD, OLD, NEW]


def test_show_does_not_expect_the_outcome_of_the_side_that_is_wrong(atenfuzz, run):
    [finding] = run.confirmed(op=OVERFLOW["op"])
    shown = lines_shown(atenfuzz, run.file_of(finding))
    assert shown["wrong"] == f"{OLD}; the reference sides with {NEW}"
    assert shown["because"] == f"{NEW} gives this"
    assert "data=[1.0]" in shown["expected"]
    assert "data=[0.0]" in shown["actual"]
    assert f"with diagonal={OVERFLOW['args']['diagonal']} but not 0" in shown["needs"]


def test_show_blames_the_second_for_its_crash(atenfuzz, run):
    [finding] = run.confirmed(op=SEGFAULT["op"])
    shown = lines_shown(atenfuzz, run.file_of(finding), "--no-vary")
    assert shown["wrong"] == f"{OLD}; the call is valid"
    assert "SIGSEGV" in shown["actual"]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ("target", f"{NEW}; the reference sides with {OLD}"),
        ("both", f"both {NEW} and {OLD}, by the reference"),
        ("unknown", f"{NEW} or {OLD}; the reference cannot say which"),
    ],
)
def test_show_has_words_for_every_side(atenfuzz, run, wrong, words):
    [finding] = run.confirmed(op=OVERFLOW["op"])
    path = atenfuzz.write("finding.json", {**finding, "wrong": wrong})
    assert lines_shown(atenfuzz, path, "--no-vary")["wrong"] == words


def test_bisect_follows_the_side_that_is_wrong(atenfuzz, run):
    [finding] = run.confirmed(op=OVERFLOW["op"])
    bisect = atenfuzz("bisect", run.file_of(finding), "--releases", f"2.1.0,{LATEST}")
    assert bisect.stdout.endswith(f"first fixed:  {LATEST}\n")
    assert "2.1.0     bad" in bisect.stdout


def test_bisect_loads_no_installation_that_only_a_file_names(atenfuzz, run):
    [finding] = run.confirmed(op=OVERFLOW["op"])
    forged = finding | {"wrong": "target", "against": finding["against"] | {"release": "./other"}}
    bisect = atenfuzz("bisect", atenfuzz.write("forged.json", forged), "--releases", LATEST)
    assert bisect.status == FAILED
    assert "'./other', which is no release" in bisect.stderr


@pytest.mark.parametrize("form", ["html", "markdown", "junit", "summary"])
def test_every_format_names_both_sides_and_the_wrong_one(atenfuzz, run, form):
    text = report(atenfuzz, run.out, form)
    assert f"{NEW}, against {OLD}" in text
    assert f"{OLD}; the reference sides with {NEW}" in text


@pytest.mark.parametrize("side", ["--target", "--against"])
def test_a_peer_may_lack_most_overloads_but_not_all(atenfuzz, side):
    options = [side, PEER, "--cases", 20, "--jobs", 1, "--oracles"]
    options.append("reference" if side == "--target" else "against")
    some = atenfuzz.run("abs.default,bitwise_*,logical_*,special_[a-h]*", *options)
    assert some.summary["compared"] > 0
    assert some.summary["compared"] * 50 < some.summary["cases"]
    assert some.status == CLEAN
    none = atenfuzz.run("logical_*", *options)
    assert none.status == FAILED
    assert "almost nothing was compared" in none.stderr


def test_a_shard_may_have_none_of_a_peers_overloads(atenfuzz):
    options = ["--against", PEER, "--oracles", "against", "--cases", 20, "--jobs", 1]
    shards = [
        atenfuzz.run("abs.default,neg.default", *options, "--shard", f"{index}/2")
        for index in range(2)
    ]
    assert [shard.status for shard in shards] == [CLEAN, CLEAN]
    assert min(shard.summary["paired"] for shard in shards) == 0
    merged = atenfuzz("merge", *(shard.out for shard in shards), "--out", "whole", out="whole")
    assert merged.status == CLEAN
    assert merged.summary["paired"] == sum(shard.summary["paired"] for shard in shards) > 0
