"""No command deletes or overwrites what it did not write, or what it reads."""

import json
import shutil
import stat

import pytest

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, Atenfuzz, case, files_in, read_json, tensor

WRONG_SHAPE = case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2)
NEGATIONS = [case("neg", self=tensor([2], data=[1.0, float(i)])) for i in range(5)]


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("shards"))
    for index in range(2):
        options = [
            "--cases",
            200,
            "--torch",
            LATEST,
            "--shard",
            f"{index}/2",
            "--out",
            f"sh/{index}",
        ]
        assert atenfuzz("run", "--ops", "pixel_unshuffle", *options).status == NEW_FINDINGS
    return atenfuzz.folder / "sh"


@pytest.fixture
def finding(shards):
    return min(shards.glob("0/findings/*.json"))


def test_minimize_replaces_only_the_corpus_files_that_atenfuzz_wrote(atenfuzz, tmp_path):
    noted = NEGATIONS[0] | {"note": "mine"}
    atenfuzz.write("own/all.jsonl", noted, *NEGATIONS, *[case("eye", n=n) for n in (2, 2, 3)])
    assert atenfuzz("merge", "own", "--out", "corpus").status == CLEAN
    [written] = (tmp_path / "corpus").iterdir()
    own = [atenfuzz.write(f"corpus/named{i}.json", call) for i, call in enumerate(NEGATIONS)]
    own.append(atenfuzz.write("corpus/0123456789abcdef.jsonl", *NEGATIONS))
    before = [path.read_bytes() for path in own]

    reduced = atenfuzz("minimize", "corpus", "--torch", LATEST)
    assert reduced.status == CLEAN
    assert "Kept 6 files that atenfuzz did not write" in reduced.stdout
    assert [path.read_bytes() for path in own] == before
    assert not written.exists()
    [new] = set((tmp_path / "corpus").iterdir()) - set(own)
    kept = [json.loads(line) for line in new.open()]
    assert [it for it in kept if it["op"] == "aten::neg"] == [noted]
    assert any(it["op"] == "aten::eye" for it in kept)


@pytest.mark.parametrize("text", ['{"accuracy": 0.9}', "not JSON"])
def test_a_summary_that_no_run_wrote_is_left_alone(atenfuzz, shards, tmp_path, text):
    (tmp_path / "summary.json").write_text(text)
    for command in (["run", "--ops", "neg", "--torch", LATEST], ["merge", shards]):
        refusal = atenfuzz(*command, "--out", ".")
        assert refusal.status == FAILED
        assert "is not the summary of a run" in refusal.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]
    assert (tmp_path / "summary.json").read_text() == text


@pytest.mark.parametrize(
    "command",
    [
        ["merge", "sh", "--out", "sh/0"],
        ["replay", "sh", "--out", "sh/1"],
        ["fuzz", "--time", 1, "--ops", "neg", "--seeds", "sh", "--out", "sh/1"],
    ],
    ids=lambda command: command[0],
)
def test_a_command_does_not_write_over_its_input(atenfuzz, shards, tmp_path, command):
    shutil.copytree(shards, tmp_path / "sh")
    refusal = atenfuzz(*command, "--torch", LATEST)
    assert refusal.status == FAILED
    assert "choose another folder" in refusal.stderr
    assert files_in(tmp_path / "sh") == files_in(shards)


def test_an_earlier_run_is_kept_whole_and_its_ids_are_still_found(
    atenfuzz, shards, finding, tmp_path
):
    shutil.copytree(shards / "0", tmp_path / "reports/latest")
    for number in (1, 2):
        later = atenfuzz("run", "--ops", "neg.default", "--cases", 20, "--torch", LATEST)
        assert f"is now in reports/latest/previous/{number}" in later.stderr
    assert files_in(later.out / "previous/1") == files_in(shards / "0")
    show = atenfuzz("show", finding.stem[:6], "--no-vary")
    assert read_json(finding)["title"] in show.stdout
    assert "reports/latest/previous/1" in show.stderr
    assert "holds none" in atenfuzz.replay("reports").stderr


def test_repro_replaces_only_its_own_scripts(atenfuzz, finding, tmp_path):
    script = tmp_path / "scripts" / f"{finding.stem}.py"
    assert atenfuzz("repro", finding, "--to", "scripts").status == CLEAN
    written = script.read_text()
    script.write_text(written + "# mine")
    assert atenfuzz("repro", finding, "--to", "scripts").status == CLEAN
    assert script.read_text() == written
    assert script.with_suffix(".py.~1~").read_text() == written + "# mine"

    (tmp_path / "train.py").write_text("mine")
    assert (
        atenfuzz("repro", shutil.copy(finding, tmp_path / "train.json"), "--to", ".").status
        == FAILED
    )
    assert (tmp_path / "train.py").read_text() == "mine"


def test_minimize_does_not_replace_a_finding_of_another_release(atenfuzz):
    run = atenfuzz.replay(WRONG_SHAPE, torch="2.1.0")
    before = files_in(run.out)
    assert atenfuzz("minimize", "case.json", "--out", run.out, "--torch", LATEST).status == FAILED
    assert files_in(run.out) == before


def test_minimize_keeps_what_was_added_to_the_finding_that_it_updates(atenfuzz, finding):
    noted = read_json(finding) | {"note": "mine", "hits": 7}
    (atenfuzz.folder / "run").mkdir()
    path = atenfuzz.write(f"run/findings/{finding.name}", noted)
    assert atenfuzz("minimize", path, "--out", "run", "--torch", LATEST).status == CLEAN
    assert read_json(path) == noted


def accept(atenfuzz, findings, *options):
    return atenfuzz("accept", findings, "--known", "known.json", "--reason", "told", *options)


def test_accept_writes_through_a_link_and_keeps_the_mode(atenfuzz, finding, tmp_path):
    real = atenfuzz.write("shared/real.json", {"entries": []})
    real.chmod(0o640)
    (tmp_path / "known.json").symlink_to("shared/real.json")
    assert accept(atenfuzz, finding).status == CLEAN
    assert (tmp_path / "known.json").is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert len(read_json(real)["entries"]) == 1


def test_two_members_of_one_name_are_refused_and_left_as_they_are(atenfuzz, finding, tmp_path):
    text = '{"entries": [{"kind": "hang", "reason": "a: b"}], "entries": []}'
    (tmp_path / "known.json").write_text(text)
    refusal = accept(atenfuzz, finding)
    assert refusal.status == FAILED
    assert 'known.json: an object has two members named "entries"' in refusal.stderr
    assert (tmp_path / "known.json").read_text() == text


@pytest.mark.parametrize("options", [[], ["--by-cause"]])
def test_accept_adds_a_finding_of_two_runs_once(atenfuzz, finding, tmp_path, options):
    for name in ("one", "other"):
        atenfuzz.write(f"found/{name}.json", read_json(finding))
    assert accept(atenfuzz, "found", *options).status == CLEAN
    assert "Added 0 findings" in accept(atenfuzz, "found", *options).stdout
    [entry] = read_json(tmp_path / "known.json")["entries"]
    assert len(entry.get("ops", [None])) == 1
