"""`accept` and `--known`."""

import pytest

from support import CLEAN, NEW_FINDINGS, case, read_valid, tensor

# The first two have one cause.
BUGS = [
    case("fft_rfft", self=tensor([0, 4])),
    case("fft_rfft.out", self=tensor([0, 4]), out=tensor([0, 3], "complex64")),
    case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2),
]


def replay(atenfuzz, *options):
    return atenfuzz.replay(BUGS, "--oracles", "reference", *options)


@pytest.fixture
def accept(atenfuzz):
    run = replay(atenfuzz)
    assert run.status == NEW_FINDINGS

    def accept_into(known, *options):
        done = atenfuzz("accept", run.out, "--known", known, "--reason", "reported", *options)
        assert done.status == CLEAN

    return accept_into


def test_accepted_findings_are_still_written_but_do_not_fail_the_job(atenfuzz, accept):
    accept("known.json")
    again = replay(atenfuzz, "--known", "known.json")
    assert again.status == CLEAN
    assert len(again.confirmed(known=True, reason="reported")) == len(BUGS)
    assert again.summary["new"] == 0


def test_a_finding_whose_entry_is_removed_fails_the_job_again(atenfuzz, accept, tmp_path):
    accept("known.json")
    known = read_valid(tmp_path / "known.json", "known")
    removed = known["entries"].pop()
    again = replay(atenfuzz, "--known", atenfuzz.write("known.json", known))
    assert again.status == NEW_FINDINGS
    assert [finding["id"] for finding in again.confirmed(known=False)] == [removed["id"]]


def test_accepting_twice_adds_nothing(accept, tmp_path):
    accept("known.json")
    before = (tmp_path / "known.json").read_text()
    accept("known.json")
    assert (tmp_path / "known.json").read_text() == before


def test_by_cause_writes_an_entry_for_each_cause_with_its_operators(atenfuzz, accept, tmp_path):
    accept("known/", "--by-cause")
    [file] = (tmp_path / "known").iterdir()
    assert sorted(sorted(entry["ops"]) for entry in read_valid(file, "known")["entries"]) == [
        ["aten::fft_rfft.default", "aten::fft_rfft.out"],
        ["aten::pixel_unshuffle.default"],
    ]
    assert replay(atenfuzz, "--known", "known").status == CLEAN


def test_accepting_into_another_releases_file_still_covers_the_findings(atenfuzz, accept):
    scope = {"from": "2.1.0", "through": "2.1.0"}
    known = atenfuzz.write("known.json", {"releases": scope, "entries": []})
    accept(known)
    assert replay(atenfuzz, "--known", known).status == CLEAN


def test_what_is_accepted_into_a_folder_covers_only_its_release(atenfuzz, accept):
    accept("known/")
    assert replay(atenfuzz, "--known", "known").status == CLEAN
    assert atenfuzz.replay(BUGS[0], "--known", "known", torch="2.1.0").status == NEW_FINDINGS


def test_a_dtype_that_a_crash_does_not_need_does_not_make_it_known(atenfuzz):
    known = atenfuzz.write("known.json", {"entries": [{"dtype": "float64", "reason": "slow"}]})
    tensors = [tensor([1], "float64"), tensor([0], "float16", origin="numpy")]
    crash = case("_foreach_mul_.Scalar", self=tensors, scalar=2)
    assert atenfuzz.replay(crash, "--known", known, torch="2.1.0").status == NEW_FINDINGS


FIXED_SINCE = case("_foreach_mul_.Scalar", self=[tensor([0], "float16", origin="numpy")], scalar=2)


def stale(result):
    return [each["entry"] for each in result.summary["stale"]]


def test_a_known_finding_that_has_been_fixed_is_reported_and_the_job_passes(atenfuzz):
    old = atenfuzz.replay(FIXED_SINCE, torch="2.1.0")
    [crash] = old.findings
    atenfuzz("accept", old.out, "--known", "known.json", "--reason", "reported")
    new = atenfuzz.replay(FIXED_SINCE, "--known", "known.json")
    assert new.status == CLEAN
    assert [entry["id"] for entry in stale(new)] == [crash["id"]]
    assert crash["id"] in new.stdout
    assert "no longer fails" in new.stdout
    assert stale(atenfuzz.replay(case("neg", self=tensor([1])), "--known", "known.json")) == []


def test_a_fault_that_the_runs_cases_merely_missed_is_not_stale(atenfuzz, accept):
    accept("known.json")
    again = atenfuzz.replay(case("fft_rfft", self=tensor([4])), "--known", "known.json")
    assert again.findings == []
    assert stale(again) == []


def test_only_entries_that_the_run_could_have_shown_are_stale(atenfuzz):
    entries = [
        {"ops": ["neg"], "kind": "crash", "reason": "it ran"},
        {"ops": ["neg", "abs"], "reason": "abs did not run"},
        {"ops": ["neg"], "releases": {"through": "2.1.0"}, "reason": "another release"},
        {"ops": ["neg"], "device": "cuda", "reason": "another device"},
        {"id": "0123456789abcdef", "reason": "of any overload"},
    ]
    options = ["--cases", 10, "--known", atenfuzz.write("known.json", {"entries": entries})]
    assert stale(atenfuzz.run("neg", *options)) == entries[:1]
    assert stale(atenfuzz.run("neg", *options, "--oracles", "reference")) == []
