"""A finding is run again with the target and the settings that it was found with."""

import json
import shutil
from pathlib import Path

import pytest

from peers import ABS, answering
from reproducers import reproducer
from support import (
    CLEAN,
    FAILED,
    LATEST,
    NEW_FINDINGS,
    ROOT,
    Atenfuzz,
    case,
    read_json,
    run_alone,
    tensor,
)

STORED_RUN = Path(__file__).with_name("format1") / "strict_run"
[STORED_FINDING] = STORED_RUN.glob("findings/*.json")
NEGATIVE = case("sign", self=tensor([1], data=[-2.0]))
NO_BOUNDARIES = case("bucketize.Scalar", self=1, boundaries=tensor([0]), out_int32=True)
STRAY_DIM = case("cummin", self=tensor([]), dim=5)
ONE = tensor([1], data=[1.0])


def only_finding(atenfuzz, call, *options, torch=LATEST):
    run = atenfuzz.replay(call, *options, torch=torch)
    [finding] = run.confirmed()
    return run.file_of(finding)


def bisect(atenfuzz, path, releases, *options):
    done = atenfuzz("bisect", path, "--releases", releases, "--json", *options)
    assert done.status == CLEAN
    bisection = json.loads(done.stdout)
    return bisection | {"verdicts": [row["verdict"] for row in bisection["releases"]]}


def assert_every_command_sees(atenfuzz, path, *options):
    assert atenfuzz.replay(path, *options).confirmed(id=read_json(path)["id"])
    assert atenfuzz("minimize", path, "--torch", LATEST, *options).status == CLEAN
    assert "not known" not in atenfuzz("show", path, *options).stdout
    assert bisect(atenfuzz, path, LATEST, *options)["verdicts"] == ["bad"]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    [stored] = Path(__file__).with_name("format1").glob("strict_run/findings/*.json")
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("strict"))
    run = atenfuzz.replay(read_json(stored)["case"], "--strict", "--oracles", "reference")
    return run.file_of(run.confirmed(symptom="value")[0])


def test_a_strict_finding_stays_strict_unless_the_command_line_says_otherwise(atenfuzz, strict):
    assert_every_command_sees(atenfuzz, strict)
    assert atenfuzz.replay(strict, "--no-strict").status == CLEAN


def test_a_finding_without_settings_takes_them_from_its_run_or_its_numbers(atenfuzz, tmp_path):
    assert "settings" not in read_json(STORED_FINDING)
    assert atenfuzz.replay(STORED_RUN).summary["strict"]
    assert_every_command_sees(atenfuzz, Path(shutil.copy(STORED_FINDING, tmp_path)))


def test_the_threads_of_a_run_that_did_not_record_them_show_in_its_defaults(atenfuzz, tmp_path):
    shutil.copytree(STORED_RUN, tmp_path / "run")
    summary = read_json(STORED_RUN / "summary.json")
    atenfuzz.write("run/summary.json", summary | {"max_elements": 100_000, "memory_mb": 288})
    assert atenfuzz.replay("run").summary["threads"] == 3


def test_a_known_strict_finding_is_not_stale_in_a_run_that_is_not_strict(atenfuzz, strict):
    assert atenfuzz("accept", strict, "--known", "known.json", "--reason", "told").status == CLEAN
    options = ["--cases", 20, "--known", "known.json"]
    assert atenfuzz.run("polygamma.default", *options).summary["stale"] == []
    known = read_json(atenfuzz.folder / "known.json")
    known["entries"][0]["example"]["case"]["args"] = {"n": 1, "self": ONE}
    atenfuzz.write("known.json", known)
    assert atenfuzz.replay(case("polygamma", n=1, self=ONE), "--strict", *options[2:]).summary[
        "stale"
    ]


def test_threads_are_replayed_and_set_by_both_reproducers(atenfuzz, settings_library, installation):
    call = case("settings::with_threads", self=ONE)
    path = only_finding(atenfuzz, call, *settings_library, "--threads", 2)
    assert_every_command_sees(atenfuzz, path, *settings_library)
    assert atenfuzz.replay(path, *settings_library, "--threads", 1).status == CLEAN
    finding = read_json(path)
    (atenfuzz.folder / "repro.py").write_text(reproducer(atenfuzz, finding))
    python = installation(LATEST) / "bin/python"
    ran = run_alone(python, "repro.py", cwd=atenfuzz.folder, env={"OMP_NUM_THREADS": "1"})
    assert ran.returncode < 0
    assert "at::set_num_threads(2);" in reproducer(atenfuzz, finding, "cpp")


def test_the_cpu_capability_is_replayed(atenfuzz, settings_library):
    stored = atenfuzz.write("case.json", case("settings::without_vectors", self=ONE))
    command = ["replay", stored, *settings_library, "--torch", LATEST, "--out", "found"]
    found = atenfuzz(*command, env={"ATEN_CPU_CAPABILITY": "default"}, out="found")
    assert atenfuzz.replay("found", *settings_library).status == NEW_FINDINGS
    assert 'setdefault("ATEN_CPU_CAPABILITY", "default")' in reproducer(atenfuzz, found.findings[0])


def test_a_finding_sets_no_other_variable(atenfuzz, strict):
    finding = read_json(strict)
    finding["settings"]["environment"] = {"LD_PRELOAD": "libother.so"}
    replay = atenfuzz.replay(finding)
    assert replay.status == FAILED
    assert "settings.environment: unknown member 'LD_PRELOAD'" in replay.stderr


def test_a_library_that_overrides_a_kernel_must_be_repeated(atenfuzz, settings_library):
    path = only_finding(atenfuzz, NEGATIVE, *settings_library, "--oracles", "reference")
    for command in (["replay"], ["minimize"], ["show"], ["bisect", "--releases", LATEST]):
        refusal = atenfuzz(*command, path)
        assert refusal.status == FAILED
        assert f"--load '{settings_library[1]}'" in refusal.stderr
    assert_every_command_sees(atenfuzz, path, *settings_library)


def test_a_command_must_be_repeated(atenfuzz):
    peer = ["--against", answering(3)]
    path = only_finding(atenfuzz, ABS, *peer)
    assert atenfuzz.replay(path).status == FAILED
    assert atenfuzz.replay(path, *peer).status == NEW_FINDINGS


def test_a_short_timeout_is_replayed(atenfuzz, planted):
    path = only_finding(atenfuzz, case("planted::hang", self=ONE), *planted, "--timeout", 0.1)
    assert atenfuzz.replay(path, *planted).summary["timeout"] == 0.1
    assert "ITIMER_REAL, 0.1)" in reproducer(atenfuzz, read_json(path))


def test_one_folder_holds_findings_of_several_targets(atenfuzz, strict, tmp_path):
    second = ["--against", "libtorch@2.1.0", "--oracles", "against"]
    paths = [
        strict,
        only_finding(atenfuzz, NO_BOUNDARIES, "--target", "decomp"),
        only_finding(atenfuzz, STRAY_DIM, *second),
    ]
    atenfuzz.write("mixed/case.json", case("neg", self=ONE))
    for path in paths:
        shutil.copy(path, tmp_path / "mixed")
    replay = atenfuzz.replay("mixed")
    assert replay.status == NEW_FINDINGS
    assert {finding["id"] for finding in replay.confirmed()} == {path.stem for path in paths}
    assert [setup["cases"] for setup in replay.summary["setups"]] == [1] * 4
    assert replay.summary["complete"]
    assert atenfuzz.replay(paths[1], "--target", "libtorch").status == CLEAN


def test_what_is_repeated_for_one_finding_is_not_taken_for_another(
    atenfuzz, settings_library, strict, tmp_path
):
    (tmp_path / "peer.sh").write_text(answering(3).removeprefix("exec:"))
    peer = ["--target", "exec:sh peer.sh"]
    paths = [
        strict,
        only_finding(atenfuzz, ABS, *peer, "--oracles", "reference"),
        only_finding(atenfuzz, NEGATIVE, *settings_library, "--oracles", "reference"),
    ]
    (tmp_path / "mixed").mkdir()
    for path in paths:
        shutil.copy(path, tmp_path / "mixed")
    (tmp_path / "peer.sh").write_text(answering(0).removeprefix("exec:"))
    replay = atenfuzz.replay("mixed", *peer, *settings_library)
    found = {it["id"]: it["target"].get("libraries") for it in replay.confirmed()}
    assert found == {strict.stem: None, paths[2].stem: [str(settings_library[1])]}


def test_findings_that_a_release_lacks_do_not_keep_the_others_from_running(atenfuzz, strict):
    atenfuzz.write("mixed/lacking.json", read_json(strict) | {"case": case("no_such_operator")})
    atenfuzz.write("mixed/case.json", case("fft_rfft", self=tensor([0, 4])))
    replay = atenfuzz.replay("mixed")
    assert replay.status == NEW_FINDINGS
    assert list(replay.summary["untested"]) == ["aten::no_such_operator"]


def test_another_release_is_named_and_is_not_compared_with_itself(atenfuzz):
    options = ["--against", f"libtorch@{LATEST}", "--oracles", "against"]
    path = only_finding(atenfuzz, STRAY_DIM, *options, torch="2.1.0")
    fixed = atenfuzz.replay(path)
    assert fixed.status == CLEAN
    assert f"was found with PyTorch 2.1.0, and is run with {LATEST}" in fixed.stderr
    blames_second = atenfuzz.replay(read_json(path) | {"wrong": "against"})
    assert blames_second.status == FAILED
    assert "agrees with itself" in blames_second.stderr


def test_bisect_follows_a_renamed_argument(atenfuzz):
    empty = tensor([0])
    call = case("_pdist_backward", grad_output=empty, self=tensor([0, 1]), p=2.0, pdist=empty)
    for subject in (only_finding(atenfuzz, call), atenfuzz.write("bare.json", call)):
        bisection = bisect(atenfuzz, subject, f"1.9.0,2.1.0,{LATEST}")
        assert bisection["verdicts"] == ["bad"] * 3
        assert (bisection["first_bad"], bisection["oldest_bad"]) == (None, "1.9.0")


def test_an_argument_of_another_type_is_not_taken_for_a_renamed_one(atenfuzz):
    call = case("_pdist_backward", grad_output=ONE, self=tensor([2, 1]), order="two", pdist=ONE)
    replay = atenfuzz.replay(call, torch="2.1.0")
    assert replay.status == FAILED
    assert "has no argument 'order'" in replay.stderr


def test_a_variation_that_was_not_judged_is_not_taken_to_pass(atenfuzz):
    stored = ROOT / "reports/cases/batch_norm_weight.json"
    path = only_finding(atenfuzz, stored, "--oracles", "backward")
    needs = atenfuzz("show", path).stdout
    assert "only float64" not in needs
    assert "only with non-contiguous strides" in needs

    # Finite differences tell nothing beside a NaN.
    finding = read_json(path)
    finding["case"]["args"]["input"]["data"] = ["nan", 1, 2, 3]
    unjudged = atenfuzz("bisect", atenfuzz.write("single.json", finding), "--releases", LATEST)
    assert unjudged.status == FAILED
    assert "the backward oracle cannot judge the call there" in unjudged.stdout
