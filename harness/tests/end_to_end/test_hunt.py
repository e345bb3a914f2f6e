"""The cases that reports/README.md lists. Their bugs are in 2.14.1 too."""

import re

import pytest

from support import NEW_FINDINGS, ROOT

REPORTS = ROOT / "reports"


def test_the_page_links_every_case_and_no_other():
    linked = re.findall(r"\]\((cases/\S+\.json)\)", (REPORTS / "README.md").read_text())
    assert sorted(REPORTS / path for path in linked) == sorted(REPORTS.glob("cases/**/*.json"))


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "target"), [("cases", "libtorch"), ("cases/decomp", "decomp")])
def test_every_case_shows_a_fault(atenfuzz, folder, target):
    cases = sorted((REPORTS / folder).glob("*.json"))
    result = atenfuzz.replay(REPORTS / folder, "--target", target)
    assert result.status == NEW_FINDINGS
    assert [path.name for path in cases if f"{path}: " not in result.stdout] == []
