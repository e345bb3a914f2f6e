"""The cases that reports/README.md lists."""

import re

import pytest

from support import NEW_FINDINGS, ROOT
from wheels import newest_release, newest_release_with_onnx

REPORTS = ROOT / "reports"
#: The other folders are named for their targets.
TARGETS = {"cases": "libtorch", "transforms": "python"}


def test_the_page_links_every_case_and_no_other():
    linked = re.findall(r"\]\((cases/\S+\.json)\)", (REPORTS / "README.md").read_text())
    assert sorted(REPORTS / path for path in linked) == sorted(REPORTS.glob("cases/**/*.json"))


def test_the_page_counts_the_bugs_that_it_lists():
    page = (REPORTS / "README.md").read_text()
    count = len(re.findall(r"^### \d+\. ", page, re.MULTILINE))
    assert f"**{count} bugs for which no report was found**" in page
    assert f"[{count} bugs for which no report was found]" in (ROOT / "README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("folder", sorted(REPORTS.glob("cases/**/")), ids=lambda it: it.name)
def test_every_case_shows_a_fault(atenfuzz, folder):
    target = TARGETS.get(folder.name, folder.name)
    python = (newest_release_with_onnx() if target == "onnx" else newest_release()) / "bin/python"
    # One at a time, since two cases may give one finding.
    results = {
        path.name: atenfuzz.replay(path, "--target", target, torch=python)
        for path in sorted(folder.glob("*.json"))
    }
    assert [name for name, it in results.items() if it.status != NEW_FINDINGS] == []
