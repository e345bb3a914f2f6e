"""`triage`, `show` and `bisect`."""

import json
import os
import pty
import subprocess

import pytest

from support import CLEAN, FAILED, LATEST, PROGRAM, Atenfuzz, case, tensor

SEGFAULT = case("_foreach_mul_.Scalar", self=[tensor([0], "float16", origin="numpy")], scalar=1.0)
WRONG_SHAPE = case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2)
UNCHECKED = case(
    "_adaptive_avg_pool2d.out", self=tensor([1, 1, 1]), output_size=[-1, 0], out=tensor([1])
)
INVALID_CRASH = case("conv1d", input=tensor([1, 1, 1]), weight=tensor([1, 1, 1]), groups=1 << 32)
RELEASES = ["--releases", "2.14.1,1.9.0,2.1.0"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A run on 2.1.0 with a fault of each of four severities."""
    cases = [UNCHECKED, INVALID_CRASH, SEGFAULT, WRONG_SHAPE]
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("old"))
    return atenfuzz.replay(cases, "--oracles", "reference", "--jobs", 1, torch="2.1.0")


@pytest.fixture
def segfault(old):
    [finding] = old.confirmed(op=SEGFAULT["op"])
    return finding


def listed(atenfuzz, run, *options):
    triage = atenfuzz("triage", run.out, "--json", *options)
    assert triage.status == CLEAN
    return [(cause["severity"], *cause["ops"]) for cause in json.loads(triage.stdout)]


def test_wrong_results_come_first_and_private_operators_last(atenfuzz, old):
    assert listed(atenfuzz, old) == [
        ("wrong-result", WRONG_SHAPE["op"]),
        ("crash-on-invalid", INVALID_CRASH["op"]),
        ("crash-on-valid", SEGFAULT["op"]),
        ("missing-check", UNCHECKED["op"]),
    ]
    text = atenfuzz("triage", old.out, "--all").stdout
    places = [text.index(cause["ids"][0]) for cause in old.summary["roots"]]
    assert places == sorted(places)


def test_triage_filters_by_operator_kind_and_whether_known(atenfuzz, old):
    def ops(*options):
        return [op for _, op in listed(atenfuzz, old, *options)]

    assert ops("--ops", "pixel_*,*_pool2d") == [WRONG_SHAPE["op"], UNCHECKED["op"]]
    assert ops("--kind", "crash", "--ops", "_*,pixel_*") == [SEGFAULT["op"]]
    known = atenfuzz.write("known.json", {"entries": [{"kind": "mismatch", "reason": "told"}]})
    assert ops("--known", known, "--new") == [INVALID_CRASH["op"], SEGFAULT["op"]]
    assert ops("--known", known, "--only-known") == [WRONG_SHAPE["op"], UNCHECKED["op"]]


def test_show_says_what_a_fault_needs_on_the_findings_own_release(atenfuzz, old, segfault):
    show = atenfuzz("show", segfault["id"][:5], "--out", old.out)
    assert "only float16 and bfloat16; only with zero strides; any empty shape\n" in show.stdout
    assert "libtorch 2.1.0 on cpu; the call is valid" in show.stdout


def test_show_names_the_arguments_that_a_fault_needs(atenfuzz, old):
    [finding] = old.confirmed(op=UNCHECKED["op"])
    show = atenfuzz("show", old.file_of(finding))
    assert "with output_size=[-1,0] but not [1,1]" in show.stdout
    assert "should reject this invalid call" in show.stdout


def test_show_says_when_the_fault_is_not_in_the_release_that_was_asked_for(atenfuzz, old, segfault):
    show = atenfuzz("show", old.file_of(segfault), "--torch", LATEST)
    assert f"does not show here on {LATEST}" in show.stdout


def test_show_downloads_nothing_and_says_that_the_release_is_not_at_hand(
    atenfuzz, old, segfault, tmp_path
):
    show = atenfuzz("show", old.file_of(segfault), env={"ATENFUZZ_CACHE": str(tmp_path / "cache")})
    assert show.status == CLEAN
    assert "2.1.0 is not at hand" in show.stdout
    assert "SIGSEGV" in show.stdout
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("target", "option"),
    [({"name": "exec:touch ran"}, "--target"), ({"libraries": ["/absent/libops.so"]}, "--load")],
)
def test_show_runs_no_code_that_only_a_file_names(atenfuzz, segfault, tmp_path, target, option):
    finding = {**segfault, "target": {**segfault["target"], **target}}
    show = atenfuzz("show", atenfuzz.write("finding.json", finding))
    assert show.status == FAILED
    assert "SIGSEGV" in show.stdout
    assert option in show.stderr
    assert not (tmp_path / "ran").exists()


def test_show_calls_no_operator_that_writes_files(atenfuzz, segfault, tmp_path):
    call = case("from_file", filename=str(tmp_path / "made"), shared=True, size=1)
    path = atenfuzz.write("finding.json", segfault | {"op": call["op"], "case": call})
    assert "reads and writes files" in atenfuzz("show", path).stdout
    assert not (tmp_path / "made").exists()


def test_a_prefix_of_several_ids_is_refused_with_them(atenfuzz, segfault):
    for name in ("ab01", "ab02"):
        atenfuzz.write(f"found/{name}.json", segfault)
    show = atenfuzz("show", "ab", "--out", "found")
    assert show.status == FAILED
    assert "ab01, ab02" in show.stderr


def test_bisect_gives_the_first_bad_and_the_first_fixed_release(atenfuzz, old, segfault):
    bisect = atenfuzz("bisect", old.file_of(segfault), *RELEASES)
    assert bisect.status == CLEAN
    assert bisect.stdout.endswith("first bad:    2.1.0\nfirst fixed:  2.14.1\n")


def verdicts(atenfuzz, document, releases):
    path = atenfuzz.write("subject.json", document)
    bisection = json.loads(atenfuzz("bisect", path, "--releases", releases, "--json").stdout)
    return [row["verdict"] for row in bisection["releases"]], bisection


def test_bisect_takes_a_case_and_says_which_release_lacks_its_overload(atenfuzz):
    seen, bisection = verdicts(atenfuzz, UNCHECKED, "1.9.0,2.1.0")
    assert seen == ["absent", "bad"]
    assert "lacks aten::_adaptive_avg_pool2d.out" in bisection["releases"][0]["note"]
    assert [bisection[it] for it in ("first_bad", "oldest_bad", "first_fixed")] == [
        None,
        "2.1.0",
        None,
    ]


def test_bisect_does_not_take_another_fault_for_the_findings(atenfuzz, segfault):
    hang = {**segfault, "kind": "hang", "symptom": "timeout"}
    seen, bisection = verdicts(atenfuzz, hang, "2.1.0")
    assert seen == ["other"]
    assert bisection["first_bad"] is None


def test_bisect_fails_for_a_release_that_it_cannot_test(atenfuzz, old, segfault, tmp_path):
    bisect = atenfuzz("bisect", old.file_of(segfault), "--releases", f"2.1.0,{tmp_path}")
    assert bisect.status == FAILED
    assert "holds no LibTorch" in bisect.stderr
    assert "first bad:    not known, since none before 2.1.0 is good" in bisect.stdout


def test_hostile_text_stays_on_its_line_and_cannot_drive_a_terminal(atenfuzz, segfault):
    hostile = "<script>\"'\nforged\x1b[2J\x9b2J"
    finding = {**segfault, "title": hostile, "cause": hostile, "root": hostile, "op": hostile}
    finding["case"] = {"op": hostile, "args": {hostile: hostile}}
    finding["actual"] = {"outcome": "rejection", "message": hostile}
    path = atenfuzz.write("found/finding.json", finding)
    for command in (["show", path, "--no-vary"], ["triage", "found"]):
        text = atenfuzz(*command).stdout
        assert "<script>\"' forged [2J 2J" in text
        assert not any(part in text for part in ("\x1b", "\x9b", "\nforged"))
    assert json.loads(atenfuzz("triage", "found", "--json").stdout)[0]["cause"] == hostile


def test_an_error_that_quotes_invalid_utf8_and_escapes_is_plain_text(atenfuzz):
    show = atenfuzz("show", os.fsdecode(b"bad\xff\x1b[2J"))
    assert "bad\ufffd [2J" in show.stderr


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    subprocess.run([PROGRAM, *arguments], stdout=theirs, env=env, check=True)
    text = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_is_only_for_a_terminal_that_wants_it(atenfuzz, old):
    assert b"\x1b[" in on_a_terminal("triage", old.out)
    assert b"\x1b[" not in on_a_terminal("triage", old.out, NO_COLOR="1")
    assert "\x1b[" not in atenfuzz("triage", old.out).stdout
