"""The JSON Schemas, against the stored corpora and against what is wrong.

support.Result also validates every report that another test reads.
"""

import pytest
from jsonschema import Draft202012Validator

from support import REGRESSIONS, ROOT, SCHEMAS, case, read_json, tensor, validator


@pytest.mark.parametrize("name", sorted(SCHEMAS))
def test_the_schema_is_well_formed(name):
    meta = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    assert list(meta.iter_errors(SCHEMAS[name])) == []


@pytest.mark.parametrize(
    ("name", "folder"), [("case", REGRESSIONS), ("known", ROOT / "corpora/known")]
)
def test_the_corpus_is_valid(name, folder):
    files = list(folder.rglob("*.json"))
    assert files
    for file in files:
        assert list(validator(name).iter_errors(read_json(file))) == [], file


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("case", {"op": "aten::neg"}),
        ("case", case("neg", self=tensor([-1]))),
        ("case", case("neg", self=tensor([1], "float33"))),
        ("case", case("cat", tensors=[tensor([1], stride=[1])])),
        ("case", case("neg", self=tensor([1], data=["many"]))),
        ("case", {"format": 2, "calls": []}),
        ("case", {"format": 2, "calls": [case("neg", self={"input": "x", "result": 0})]}),
        ("known", {"entries": [{"reason": "it would cover everything"}]}),
        ("known", {"entries": [{"kind": "crash"}]}),
        ("known", {"entries": [{"kind": "crash", "op": "neg", "reason": "misspelt"}]}),
    ],
)
def test_a_wrong_document_is_invalid(name, document):
    assert not validator(name).is_valid(document)


def test_reports_may_gain_members_but_not_lose_them(atenfuzz):
    replay = atenfuzz.replay(case("fft_rfft", self=tensor([0, 4])))
    for name, report in (("finding", replay.findings[0]), ("summary", replay.summary)):
        assert validator(name).is_valid({**report, "added_later": 1})
        del report["target"]
        assert not validator(name).is_valid(report)


def test_every_known_entry_has_a_root_and_triggers():
    for file in (ROOT / "corpora/known").rglob("*.json"):
        for entry in read_json(file)["entries"]:
            assert entry.keys() >= {"root", "triggers"}, entry
