"""Each public bug of corpora/regressions is reported on the releases that have it, and no other."""

from collections import Counter
from functools import cache

import pytest

from support import AVX2, FAILED, REGRESSIONS, Atenfuzz, read_json

CASES = {file.stem: read_json(file) for file in sorted(REGRESSIONS.glob("pytorch-*.json"))}


def op_of(case):
    return case.get("calls", [case])[-1]["op"]


def for_each_release(state):
    pairs = [(name, release) for name, case in CASES.items() for release in case["bug"][state]]
    return pytest.mark.parametrize(("name", "release"), pairs)


def batches(release, target):
    """Few replays, of which none has an overload twice: two such cases might share one finding."""
    seen, numbered = Counter(), {}
    for name, case in CASES.items():
        bug = case["bug"]
        if bug["target"] == target and release in bug["present"] + bug["absent"]:
            numbered.setdefault(seen[op_of(case)], []).append(name)
            seen[op_of(case)] += 1
    return numbered.values()


@pytest.fixture(scope="module")
def findings_of(tmp_path_factory):
    """Gives the findings of a bug's case that have its symptom. It may show other faults too."""
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("public"))

    @cache
    def replays(release, target):
        by_name = {}
        for names in batches(release, target):
            cases = [CASES[name] for name in names]
            replay = atenfuzz.replay(cases, "--target", target, torch=release, env=AVX2)
            by_name |= dict.fromkeys(names, replay)
        return by_name

    def find(name, release):
        op, bug = op_of(CASES[name]), CASES[name]["bug"]
        replay = replays(release, bug["target"])[name]
        assert replay.status != FAILED, replay.stderr
        tally = replay.summary["ops"][op]
        assert (tally["cases"], tally["unsupported"]) == (1, 0)
        return [f for f in replay.findings if f["op"] == op and f["symptom"] in bug["symptoms"]]

    return find


@for_each_release("present")
def test_the_bug_is_reported(findings_of, name, release):
    assert any(finding["confirmed"] for finding in findings_of(name, release))


@for_each_release("absent")
def test_its_symptom_is_not_reported_on_other_releases(findings_of, name, release):
    assert findings_of(name, release) == []
