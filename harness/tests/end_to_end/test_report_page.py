"""The page of `report --format html`, in headless Chromium."""

import pytest

from browser import Browser
from reported_runs import (
    HOSTILE,
    NEW_WORST_FIRST,
    changed_copy,
    hostile_copy,
    large_copy,
    real_run,
    report,
)

pytestmark = pytest.mark.slow

SEARCH = "#filter input"
TITLES = "#roots strong"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return real_run(tmp_path_factory.mktemp("reported"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def show(atenfuzz, browser, tmp_path):
    """Opens a run's page. It must throw nothing, log nothing and load nothing but itself."""
    page = tmp_path / "report.html"

    def open_page(folder, **options):
        page.write_text(report(atenfuzz, folder, "html"))
        browser.open(page, **options)

    yield open_page
    assert browser.reported("Runtime.exceptionThrown", "Log.entryAdded") == []
    requests = browser.reported("Network.requestWillBeSent")
    assert [sent["request"]["url"] for sent in requests] == [page.as_uri()]


def matrix(browser):
    cells, columns = browser.texts("tbody th > code, tbody td"), len(browser.texts("thead th"))
    return {cells[at]: cells[at + 1 : at + columns] for at in range(0, len(cells), columns)}


def test_roots_are_listed_worst_first_and_known_ones_last(show, browser, run):
    show(run.out)
    assert browser.texts("#verdict") == ["4 new findings in 3 roots"]
    operators = [title.split(": ")[0] for title in browser.texts(TITLES)]
    assert operators == [*NEW_WORST_FIRST, "aten::pixel_unshuffle"]
    assert browser.texts("#roots .badge:last-child") == ["new", "new", "new", "known"]
    assert "no longer fails" in browser.texts("#stale li")[0]


def test_the_matrix_shows_what_was_tested_and_leads_to_what_failed(show, browser, run):
    show(run.out)
    assert browser.texts("thead th")[1:5] == ["empty", "zero-dim", "strided", "ordinary"]
    assert matrix(browser)["aten::abs"] == ["0", "1", "1", "0", "2", "2", "2"]
    assert matrix(browser)["aten::pixel_unshuffle"][0] == "1 known 1"
    browser.click("[aria-label='1 new: aten::fft_rfft, empty']")
    assert browser.texts("#roots .count")[0].startswith("1 of 4 roots, with 1 finding.")
    assert "aten::fft_rfft(" in browser.texts("details[open] .explanation")[0]


def test_the_matrix_puts_a_mismatch_in_the_class_that_its_site_names(show, browser, atenfuzz):
    sweep = atenfuzz.run("_compute_linear_combination,_log_softmax_backward_data", "--cases", 200)
    mismatches = {
        (f["op"], f["site"].split("[")[-1][:-1]) for f in sweep.confirmed(kind="mismatch")
    }
    assert len({edge for _, edge in mismatches}) >= 3
    show(sweep.out)
    for op, edge in mismatches:
        assert browser.texts(f"[aria-label$='new: {op}, {edge}']")


def test_the_copy_button_copies_the_chosen_findings_reproducer(show, browser, run, atenfuzz):
    show(run.out)
    browser.click(f"#roots li:nth-child({NEW_WORST_FIRST.index('aten::fft_rfft') + 1}) summary")
    browser.evaluate("document.querySelector('#roots select').focus()")
    browser.send(
        "Input.dispatchKeyEvent", type="keyDown", key="ArrowDown", windowsVirtualKeyCode=40
    )
    browser.click(".copy")
    [finding] = run.confirmed(op="aten::fft_rfft.out")
    copied = browser.evaluate("navigator.clipboard.readText()")
    assert copied == atenfuzz("repro", run.file_of(finding), "--no-run").stdout


def test_the_copy_button_works_without_the_clipboard_api(show, browser, run):
    show(run.out)
    browser.evaluate("(navigator.clipboard.writeText = undefined)")
    browser.click("#roots summary")
    browser.click(".copy")
    copied = browser.evaluate("navigator.clipboard.readText()")
    assert copied.strip() == browser.texts(".reproducer")[0].strip()


def test_coverage_is_charted_under_fuzz(show, browser, atenfuzz):
    campaign = atenfuzz.fuzz("abs", 3, "--jobs", 1)
    show(campaign.out)
    growth = campaign.summary["growth"]
    assert browser.evaluate("document.querySelector('polyline').points.length") == len(growth)
    assert browser.texts("#coverage .note")[0].startswith(f"{growth[-1][1]:,} blocks reached")


def test_a_summary_without_edges_or_overloads_still_opens(show, browser, run, tmp_path):
    def age(summary):
        del summary["stale"], summary["ops"]["aten::conv1d"], summary["ops"]["aten::abs"]["edges"]

    show(changed_copy(run, tmp_path / "run", age))
    assert matrix(browser)["aten::abs"] == ["?"] * 4 + ["2"] * 3
    assert matrix(browser)["aten::conv1d"] == ["1 new ?"] + ["?"] * 6


def test_a_large_run_is_shown_a_page_at_a_time_and_filtered(show, browser, run, tmp_path):
    show(large_copy(run, tmp_path / "run"))
    assert (len(browser.texts(TITLES)), len(matrix(browser))) == (20, 100)
    browser.type(SEARCH, "OP149")
    assert len(browser.texts(TITLES)) == len(matrix(browser)) == 11
    browser.click("[type=reset]")
    browser.type(SEARCH, "op2799")
    assert (browser.texts(TITLES), list(matrix(browser))) == ([], ["aten::op2799"])
    browser.click("[type=reset]")
    browser.click("#roots .more")
    browser.click("#operators .more")
    assert (len(browser.texts(TITLES)), len(matrix(browser))) == (1500, 2800)


def test_hostile_text_is_shown_and_runs_no_script(show, browser, run, tmp_path):
    show(hostile_copy(run, tmp_path / "run"))
    browser.click("#roots li:nth-child(2) summary")
    assert browser.texts(TITLES)[0] == HOSTILE
    assert "<script>window.ran=1</script>" in browser.texts(".explanation")[0]
    browser.click("td button")
    assert len(browser.texts(TITLES)) == 1
    assert len(browser.texts("script, img, b")) == 2
    assert browser.evaluate("window.ran") is None


def luminance(colour):
    channels = [float(part) / 255 for part in colour.removeprefix("rgb(")[:-1].split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


INKS_AND_PAPERS = """Array.from(document.querySelectorAll("body, body :not(option)"), (node) => {
  const paper = (at) => getComputedStyle(at).backgroundColor;
  let behind = node;
  while (paper(behind).startsWith("rgba")) behind = behind.parentElement;
  return [getComputedStyle(node).color, paper(behind)];
})"""


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_the_page_is_accessible(show, browser, run, tmp_path, scheme, width):
    show(run.out, scheme=scheme, width=width)
    browser.click("#roots li:nth-child(2) summary")
    colours = [list(map(luminance, pair)) for pair in browser.evaluate(INKS_AND_PAPERS)]
    browser.screenshot(tmp_path / "report.png")  # it is kept if the test fails
    assert (colours[0][1] < 0.5) == (scheme == "dark")
    assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in colours) >= 4.5
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    controls = [
        node
        for node in browser.send("Accessibility.getFullAXTree")["nodes"]
        if node.get("role", {}).get("value") in ("button", "combobox", "link", "searchbox")
    ]
    assert len(controls) > 10
    assert all(control["name"]["value"] for control in controls)
