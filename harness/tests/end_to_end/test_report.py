"""`report`, with each document read by a parser that its readers use."""

import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import cmarkgfm
import pytest
import xmlschema

from reported_runs import (
    HOSTILE,
    MARK,
    NEW_WORST_FIRST,
    changed_copy,
    hostile_copy,
    large_copy,
    real_run,
    report,
)
from support import CLEAN, FAILED, LATEST

FORMATS = ["html", "markdown", "junit", "summary"]

# That of Jenkins's xUnit plugin, as pytest 8.3.5's source holds it. The file has its licence.
JUNIT_SCHEMA = Path(__file__).with_name("junit-10.xsd")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return real_run(tmp_path_factory.mktemp("reported"))


def junit_suite(atenfuzz, folder):
    root = ElementTree.fromstring(report(atenfuzz, folder, "junit"))
    xmlschema.validate(root, JUNIT_SCHEMA)
    [suite] = root
    for total, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        assert int(suite.get(total)) == len(suite.findall(f"testcase/{tag}"))
    assert int(suite.get("tests")) == len(suite)
    return suite


def classes_with(suite, tag):
    return [test.get("classname") for test in suite.findall(f"testcase[{tag}]")]


def rendered(atenfuzz, folder, form):
    """As GitHub parses it, with raw HTML let through."""
    unsafe = cmarkgfm.Options.CMARK_OPT_UNSAFE
    html = cmarkgfm.github_flavored_markdown_to_html(report(atenfuzz, folder, form), unsafe)
    return ElementTree.fromstring(f"<body>{html}</body>")


def text_of(node):
    return "".join(node.itertext())


def rows_of(table):
    return [[text_of(cell) for cell in row] for row in table.findall("tbody/tr")]


def tags_of_page(page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, attributes))
    parser.feed(page)
    return tags


def test_junit_fails_new_findings_and_skips_known_ones_and_stale_entries(atenfuzz, run):
    suite = junit_suite(atenfuzz, run.out)
    assert sorted(classes_with(suite, "failure")) == sorted(
        finding["op"] for finding in run.confirmed(known=False)
    )
    assert classes_with(suite, "skipped") == ["aten::pixel_unshuffle", "atenfuzz"]
    assert classes_with(suite, "error") == []
    assert [test.get("classname") for test in suite if len(test) == 0] == ["aten::abs"]
    assert all("import torch" in failure.text for failure in suite.iter("failure"))


def test_an_unconfirmed_finding_fails_nothing_and_gets_no_draft(atenfuzz, run, tmp_path):
    copy = changed_copy(run, tmp_path / "run", finding=lambda found: found.update(confirmed=False))
    suite = junit_suite(atenfuzz, copy)
    assert suite.get("failures") == "0"
    assert {finding["op"] for finding in run.findings} < set(classes_with(suite, "skipped"))
    assert rendered(atenfuzz, copy, "markdown").findall("h2") == []
    assert report(atenfuzz, copy, "summary").startswith("## atenfuzz: No new finding")


@pytest.mark.parametrize(
    ("members", "why"),
    [
        ({"complete": False}, "the run is incomplete"),
        ({"findings": 99}, "holds 5 of its 99 findings"),
        ({"inconclusive": "almost nothing was compared"}, "almost nothing was compared"),
    ],
)
def test_a_run_that_must_not_pass_says_so_in_every_format(atenfuzz, run, tmp_path, members, why):
    copy = changed_copy(
        run, tmp_path / "run", lambda all: all.update(members), lambda one: one.update(known=True)
    )
    [error] = junit_suite(atenfuzz, copy).iter("error")
    assert why in error.get("message")
    for form in FORMATS:
        text = report(atenfuzz, copy, form)
        assert why in text
        assert "No new finding" not in text


def test_markdown_drafts_one_report_for_each_root(atenfuzz, run):
    page = rendered(atenfuzz, run.out, "markdown")
    operators = [[row[0] for row in rows_of(table)] for table in page.iter("table")]
    assert [ops[0] for ops in operators] == [*NEW_WORST_FIRST, "aten::pixel_unshuffle"]
    assert operators[0] == ["aten::fft_rfft", "aten::fft_rfft.out"]
    assert len(page.findall("h2")) == len(run.summary["roots"])

    [worst] = run.confirmed(op=NEW_WORST_FIRST[0])
    explanation, reproducer = map(text_of, page.findall("pre")[:2])
    assert re.search(rf"wrong +libtorch {LATEST} on cpu", explanation)
    assert reproducer == atenfuzz("repro", run.file_of(worst)).stdout
    assert worst["target"]["build"] in text_of(page.find("ul"))
    assert not re.search("vulnerab|security|exploit|attack|CVE", text_of(page), re.IGNORECASE)


def test_one_finding_alone_is_drafted(atenfuzz, run):
    [finding] = run.confirmed(op="aten::fft_rfft")
    page = rendered(atenfuzz, run.file_of(finding), "markdown")
    assert list(map(text_of, page.findall("h2"))) == [finding["title"]]


def test_the_job_summary_has_the_totals_the_new_roots_and_the_stale_entries(atenfuzz, run):
    page = rendered(atenfuzz, run.out, "summary")
    assert page.find("h2").text == "atenfuzz: 4 new findings in 3 roots"
    totals, roots = map(rows_of, page.findall("table"))
    assert totals[0][:6] == ["4", "4", "1", "0", "6", "7"]
    assert [row[2].removesuffix(" and 1 more") for row in roots] == NEW_WORST_FIRST
    [stale] = page.findall("ul/li")
    assert text_of(stale).endswith("known.json: 0123456789abcdef (no longer fails)")


def test_the_job_summary_of_a_huge_run_fits_githubs_limit(atenfuzz, run, tmp_path):
    huge = large_copy(run, tmp_path / "run", text="`" * 1000)
    text = report(atenfuzz, huge, "summary")
    assert len(text.encode()) < 1 << 20
    assert "1500 new findings in 1500 roots" in text
    assert text.count("And 1460 more") == 2


def test_hostile_text_stays_text_in_junit(atenfuzz, run, tmp_path):
    suite = junit_suite(atenfuzz, hostile_copy(run, tmp_path / "run"))
    legible = re.sub("[\x00\x1b\x85\r]", " ", HOSTILE).replace("\ufffe", "\ufffd")
    assert [failure.get("message") for failure in suite.iter("failure")] == [legible] * 4
    assert classes_with(suite, "failure")[0] == NEW_WORST_FIRST[0] + legible


@pytest.mark.parametrize("form", ["markdown", "summary"])
def test_hostile_text_stays_code_in_markdown(atenfuzz, run, tmp_path, form):
    hostile = rendered(atenfuzz, hostile_copy(run, tmp_path / "hostile"), form)
    tame = rendered(atenfuzz, hostile_copy(run, tmp_path / "tame", "tame"), form)
    assert [node.tag for node in hostile.iter()] == [node.tag for node in tame.iter()]
    assert any(r"]]> a|b\|c `hostile``" in text_of(cell) for cell in hostile.iter("td"))
    for node in hostile.iter():
        assert node.tag == "code" or MARK not in (node.text or "")
        assert MARK not in (node.tail or "")


def test_hostile_text_adds_no_element_to_the_page(atenfuzz, run, tmp_path):
    page = report(atenfuzz, hostile_copy(run, tmp_path / "run"), "html")
    assert MARK in page
    assert "<!--" not in page
    assert tags_of_page(page) == tags_of_page(report(atenfuzz, run.out, "html"))


@pytest.mark.parametrize("form", FORMATS)
def test_long_text_is_cut_between_two_characters(atenfuzz, run, tmp_path, form):
    text = report(atenfuzz, hostile_copy(run, tmp_path / "run", "\N{EURO SIGN}" * 300), form)
    assert "\N{EURO SIGN}..." in text
    assert "\ufffd" not in text


@pytest.mark.parametrize("form", FORMATS)
def test_a_finding_with_a_malformed_case_loses_only_its_reproducer(atenfuzz, run, form):
    [finding] = run.confirmed(op="aten::conv1d")
    finding = {**finding, "case": {**finding["case"], "args": {"input": {"shape": "wide"}}}}
    done = atenfuzz("report", atenfuzz.write("finding.json", finding), "--format", form)
    assert done.status == CLEAN
    assert finding["title"] in done.stdout
    assert f"finding {finding['id']} has no reproducer" in done.stderr


def test_bad_input_is_named_and_prints_no_report(atenfuzz, run, tmp_path):
    (tmp_path / "empty").mkdir()
    changed_copy(run, tmp_path / "odd", lambda summary: summary.update(growth=[[1, "many"]]))
    for arguments, message in [
        (["empty", "--format", "junit"], "empty"),
        (["absent", "--format", "junit"], "absent"),
        (["odd", "--format", "html"], "odd/summary.json: growth[0][1]: expected a number"),
        ([run.out, "--format", "pdf"], "html,markdown,junit,summary"),
    ]:
        done = atenfuzz("report", *arguments)
        assert (done.status, done.stdout) == (FAILED, "")
        assert message in done.stderr
