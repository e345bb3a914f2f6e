"""What the release of format 1 stored opens whole. The files in format1/ are as it wrote them."""

import json
import shutil
from pathlib import Path

import pytest

from reproducers import script_endings
from support import CLEAN, NEW_FINDINGS, read_json

STORED = Path(__file__).with_name("format1")
FINDINGS = {file.stem: read_json(file) for file in (STORED / "run/findings").glob("*.json")}


def test_each_finding_shows_again_under_its_id(atenfuzz):
    replay = atenfuzz.replay(STORED / "run")
    assert replay.status == NEW_FINDINGS
    assert len(FINDINGS) >= 8
    assert FINDINGS.keys() <= {finding["id"] for finding in replay.confirmed()}


def test_each_finding_has_a_reproducer_that_fails(atenfuzz):
    assert script_endings(atenfuzz, FINDINGS) == dict.fromkeys(FINDINGS, "fails")


def test_merging_the_run_loses_no_member_of_a_finding(atenfuzz):
    merged = atenfuzz("merge", STORED / "run", "--out", "merged", out="merged")
    assert [it["id"] for it in merged.findings] == sorted(FINDINGS)
    for finding in merged.findings:
        assert FINDINGS[finding["id"]].items() <= finding.items()
    assert merged.summary["ops"] == read_json(STORED / "run/summary.json")["ops"]


@pytest.mark.parametrize("form", ["html", "markdown", "junit"])
def test_a_report_of_the_run_has_each_finding(atenfuzz, form):
    report = atenfuzz("report", STORED / "run", "--format", form)
    assert (report.status, report.stderr) == (CLEAN, "")
    assert [name for name in FINDINGS if name not in report.stdout] == []


@pytest.mark.parametrize("name", ["by_id.json", "by_cause.json"])
def test_a_known_file_covers_the_run_and_survives_accept(atenfuzz, tmp_path, name):
    replay = atenfuzz.replay(STORED / "run", "--known", STORED / name)
    assert FINDINGS.keys() <= {finding["id"] for finding in replay.confirmed(known=True)}
    assert replay.summary["stale"] == []

    copy = Path(shutil.copy(STORED / name, tmp_path))
    other_run = STORED / "strict_run"
    assert atenfuzz("accept", other_run, "--known", copy, "--reason", "Also.").status == CLEAN
    assert read_json(copy)["entries"][:-1] == read_json(STORED / name)["entries"]


def test_a_corpus_replays_whole_and_a_campaign_keeps_it(atenfuzz, tmp_path):
    [file] = (STORED / "corpus").iterdir()
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    replay = atenfuzz.replay(STORED / "corpus")
    assert (replay.status, replay.summary["cases"]) == (CLEAN, len(cases))

    corpus = shutil.copytree(STORED / "corpus", tmp_path / "corpus")
    assert atenfuzz.fuzz("relu.default", 1, "--corpus", corpus, "--jobs", 1).status == CLEAN
    assert (corpus / file.name).read_bytes() == file.read_bytes()
