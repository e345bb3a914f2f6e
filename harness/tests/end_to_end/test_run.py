"""`atenfuzz run` and its options."""

import pytest

from support import CLEAN, LATEST, NEW_FINDINGS, case, tensor

# Between them they crash, hit asserts, mismatch and work.
MIXED_OPS = "reflection_pad1d_backward,multi_margin_loss_backward,pixel_unshuffle,fft_rfft,neg"


def test_the_findings_do_not_depend_on_the_number_of_jobs(atenfuzz):
    one, two = (atenfuzz.run(MIXED_OPS, "--cases", 200, "--jobs", jobs) for jobs in (1, 2))
    assert {"crash", "mismatch"} <= {finding["kind"] for finding in one.findings}
    assert one.findings == two.findings
    assert one.summary["ops"] == two.summary["ops"]


def test_another_seed_gives_other_cases_but_the_same_id(atenfuzz):
    one, two = (atenfuzz.run("fft_rfft", "--seed", seed) for seed in (1, 2))
    assert (one.summary["seed"], two.summary["seed"]) == (1, 2)
    assert one.summary["ops"] != two.summary["ops"]
    [first], [second] = (
        run.confirmed(op="aten::fft_rfft", symptom="rejects-valid") for run in (one, two)
    )
    assert first["id"] == second["id"]


def test_shards_divide_the_overloads_and_change_no_result(atenfuzz):
    options = ["fft_rfft,neg,abs", "--cases", 100]
    whole = atenfuzz.run(*options)
    shards = [atenfuzz.run(*options, "--shard", f"{index}/3") for index in range(3)]
    overloads = [item for shard in shards for item in shard.summary["ops"].items()]
    assert sorted(overloads) == sorted(whole.summary["ops"].items())
    findings = [finding for shard in shards for finding in shard.findings]
    assert sorted(findings, key=lambda finding: finding["id"]) == whole.findings != []


def test_the_summary_adds_up(atenfuzz):
    run = atenfuzz.run("fft_rfft,neg", "--cases", 100)
    summary = run.summary
    assert summary["cases"] == 100 * len(summary["ops"])
    for count in ("cases", "accepted", "compared"):
        assert summary[count] == sum(op[count] for op in summary["ops"].values()) > 0
    assert summary["calls"] > summary["cases"]
    assert summary["findings"] == len(run.findings) > 0
    ids = sorted(each for cause in summary["causes"] for each in cause["ids"])
    assert ids == [finding["id"] for finding in run.confirmed()]
    assert summary["roots"][0]["root"] in run.stdout


def test_reports_go_to_reports_latest_and_replace_the_last_runs(atenfuzz):
    first = atenfuzz("run", "--ops", "fft_rfft", "--cases", 100, "--torch", LATEST)
    assert first.findings != []
    second = atenfuzz("run", "--ops", "neg.default", "--cases", 10, "--torch", LATEST)
    assert second.findings == []
    assert list(second.summary["ops"]) == ["aten::neg"]


def test_strict_holds_floats_to_the_references_bound(atenfuzz, planted):
    slightly_wrong = case("cos", self=tensor([1], data=[1]))
    options = [*planted, "--oracles", "reference"]
    assert atenfuzz.replay(slightly_wrong, *options).status == CLEAN
    strict = atenfuzz.replay(slightly_wrong, *options, "--strict")
    [finding] = strict.confirmed(symptom="value")
    assert finding["expected"]["error"] > finding["expected"]["bound"]
    assert strict.summary["strict"]


@pytest.mark.parametrize(("op", "status"), [("sin", CLEAN), ("tan", NEW_FINDINGS)])
def test_a_tolerance_widens_only_the_operators_that_it_names(atenfuzz, planted, op, status):
    entry = {"ops": [op], "rtol": 0, "atol": 0.01}
    file = atenfuzz.write("tolerance.json", {"entries": [entry]})
    wrong = case("sin", self=tensor([1], data=[1]))
    replay = atenfuzz.replay(wrong, *planted, "--oracles", "reference", "--tolerance", file)
    assert replay.status == status
    assert replay.summary["tolerances"] == [entry]


@pytest.mark.parametrize(
    ("release", "path"),
    [
        (LATEST, "."),
        (LATEST, "bin/python"),
        ("1.9.0", "."),
        ("1.9.0", "lib/python3.9/site-packages/torch"),
    ],
)
def test_torch_takes_the_path_of_an_installation(atenfuzz, installation, release, path):
    run = atenfuzz.run("neg.default", "--cases", 10, torch=installation(release) / path)
    assert run.summary["target"]["release"] == release
    assert run.summary["accepted"] > 0


def test_the_default_release_is_the_active_pythons(atenfuzz, installation):
    active = {"PATH": str(installation("2.1.0") / "bin")}
    run = atenfuzz("run", "--ops", "neg.default", "--cases", 10, env=active)
    assert run.summary["target"]["release"] == "2.1.0"


def test_valid_calls_are_accepted_and_compared(atenfuzz):
    run = atenfuzz.run("gather,conv2d,topk,view_as_real", "--valid", "--cases", 200)
    for op, counts in run.summary["ops"].items():
        assert counts["accepted"] >= 0.97 * (counts["cases"] - counts["unsupported"]) > 50, op
        assert counts["compared"] >= 0.9 * counts["accepted"], op


def test_threads_get_tensors_large_enough_to_share(atenfuzz):
    run = atenfuzz.run("sum.dim_IntList", "--threads", 2, "--valid", "--oracles", "reference")
    assert run.summary["max_elements"] > 32_768
    assert run.confirmed(kind="mismatch") == []
    assert run.summary["compared"] > 1500
