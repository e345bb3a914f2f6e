"""`merge`: shards, campaigns and corpora."""

import json
import shutil

import pytest

from support import CLEAN, FAILED, NEW_FINDINGS, Atenfuzz, case, edit_json, read_json, tensor

OPS = "fft_rfft,pixel_unshuffle,neg"
# The first names overloads in several shards and shows in none; the second shows in only some.
KNOWN = [
    {"ops": ["neg"], "kind": "crash", "reason": "gone"},
    {"ops": ["fft_rfft.out", "neg"], "reason": "still there"},
]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A whole run, and its four shards."""
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("shards"))
    known = atenfuzz.write("known.json", {"entries": KNOWN})
    options = ["--cases", 60, "--jobs", 1, "--known", known]
    whole = atenfuzz.run(OPS, *options)
    return whole, [atenfuzz.run(OPS, *options, "--shard", f"{i}/4").out for i in range(4)]


@pytest.fixture
def shards(runs, tmp_path):
    """Copies, which a test may spoil."""
    return [shutil.copytree(out, tmp_path / f"shards/{i}") for i, out in enumerate(runs[1])]


def merge(atenfuzz, *folders):
    return atenfuzz("merge", *folders, "--out", "merged", out="merged")


def without_measurements(summary):
    return {k: v for k, v in summary.items() if k not in ("cpu_seconds", "peak_worker_mb")}


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]])
def test_merged_shards_equal_the_unsharded_run_in_any_order(atenfuzz, runs, shards, order):
    whole, _ = runs
    merged = merge(atenfuzz, *(shards[i] for i in order))
    assert merged.status == whole.status == NEW_FINDINGS
    assert merged.findings == whole.findings != []
    assert without_measurements(merged.summary) == without_measurements(whole.summary)


def test_an_entry_that_spans_shards_is_stale_only_if_none_shows_it(atenfuzz, shards):
    assert all(read_json(shard / "summary.json")["stale"] == [] for shard in shards)
    merged = merge(atenfuzz, "shards")
    assert [stale["entry"] for stale in merged.summary["stale"]] == KNOWN[:1]


def test_a_missing_shard_is_named_and_the_rest_is_kept(atenfuzz, shards):
    shutil.rmtree(shards[2])
    merged = merge(atenfuzz, *shards)
    assert merged.status == FAILED
    assert "shard 2/4 is missing" in merged.stderr
    assert not merged.summary["complete"]
    assert merged.summary["cases"] > 0


def test_a_shard_that_was_cut_short_is_named(atenfuzz, shards):
    edit_json(shards[1] / "summary.json", lambda summary: summary.update(complete=False))
    merged = merge(atenfuzz, *shards)
    assert merged.status == FAILED
    assert f"shard 1/4 in {shards[1]} is incomplete" in merged.stderr


def test_a_shard_that_has_lost_a_finding_is_named(atenfuzz, shards, tmp_path):
    lost = next(tmp_path.glob("shards/*/findings/*.json"))
    lost.unlink()
    merged = merge(atenfuzz, *shards)
    assert merged.status == FAILED
    assert f"{lost.parents[1]} is incomplete" in merged.stderr


def test_a_repeated_shard_is_named(atenfuzz, shards):
    merged = merge(atenfuzz, *shards, shards[3])
    assert merged.status == FAILED
    assert f"shard 3/4 in {shards[3]} is repeated" in merged.stderr
    assert not merged.out.exists()


@pytest.mark.parametrize(
    ("setting", "change"),
    [
        ("seed", lambda summary: summary.update(seed=7)),
        ("target.release", lambda summary: summary["target"].update(release="2.1.0")),
        ("against.name", lambda summary: summary.update(against=summary["target"])),
        ("shard.ops", lambda summary: summary["shard"].update(ops=["abs"])),
        ("dynamic", lambda summary: summary.update(dynamic=True)),
        ("known", lambda summary: summary.pop("known")),
    ],
)
def test_a_shard_of_another_run_is_named_with_its_setting(atenfuzz, shards, setting, change):
    edit_json(shards[0] / "summary.json", change)
    merged = merge(atenfuzz, *shards)
    assert merged.status == FAILED
    assert f"shard 0/4 in {shards[0]} has {setting} " in merged.stderr
    assert not merged.out.exists()


@pytest.mark.parametrize("out", [".", "shards", "shards/whole"])
def test_the_whole_may_go_above_or_beside_its_shards(atenfuzz, runs, shards, out):
    assert atenfuzz("merge", "shards", "--out", out, out=out).findings == runs[0].findings


def test_merging_into_a_shard_is_refused(atenfuzz, shards):
    before = (shards[0] / "summary.json").read_text()
    assert atenfuzz("merge", *shards, "--out", shards[0]).status == FAILED
    assert (shards[0] / "summary.json").read_text() == before


def cases_in(corpus):
    return [line for file in corpus.glob("*.jsonl") for line in file.read_text().splitlines()]


def test_corpora_merge_with_each_case_once(atenfuzz, tmp_path):
    one, two, three = (case("neg", self=tensor([size])) for size in range(3))
    atenfuzz.write("a/cases.jsonl", one, two)
    atenfuzz.write("b/cases.jsonl", two, three)
    for corpora in (["a"], ["b", "a"]):
        assert merge(atenfuzz, *corpora).status == CLEAN
    assert sorted(map(json.loads, cases_in(tmp_path / "merged")), key=str) == [one, two, three]


def test_campaigns_of_different_seeds_merge_with_their_corpora(atenfuzz, tmp_path):
    corpora = [tmp_path / "a", tmp_path / "b"]
    seeds = atenfuzz.write("seed.json", case("fft_rfft", self=tensor([0, 4])))
    parts = [
        atenfuzz.fuzz("fft_rfft", 1, "--jobs", 1, "--seed", i, "--corpus", corpus, "--seeds", seeds)
        for i, corpus in enumerate(corpora)
    ]
    merged = merge(atenfuzz, *(part.out for part in parts), *corpora)
    assert merged.status == NEW_FINDINGS
    assert merged.summary["cases"] == sum(part.summary["cases"] for part in parts)
    found = [finding for part in parts for finding in part.findings]
    assert {each["id"] for each in merged.findings} == {each["id"] for each in found}
    assert sum(each["hits"] for each in merged.findings) == sum(each["hits"] for each in found)
    kept = cases_in(merged.out / "corpus")
    assert sorted(kept) == sorted({line for corpus in corpora for line in cases_in(corpus)})
    assert merged.summary["corpus"] == len(kept)


def test_shards_of_a_target_that_refuses_everything_do_not_pass(atenfuzz, shards):
    def refuse(summary):
        for counts in summary["ops"].values():
            counts.update(accepted=0, rejection="no kernel")

    for shard in shards:
        edit_json(shard / "summary.json", refuse)
    merged = merge(atenfuzz, *shards)
    assert merged.status == FAILED
    assert "the target returned a result for 0 of 360 cases" in merged.stderr
    assert "no kernel" in merged.stderr
