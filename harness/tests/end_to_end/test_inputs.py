"""Files as people save them, files that are cut off, and each limit, all under a memory cap."""

import json
import resource

import pytest

from processes import run_under
from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, ROOT, case, tensor

MIB = 1 << 20
FAULTY = case("fft_fft", self=tensor([0, 3]))
KNOWN = {"format": 1, "entries": [{"ops": ["fft_*"], "reason": "MKL refuses it, naïvely"}]}


@pytest.fixture
def capped(tmp_path):
    """Runs atenfuzz with no more memory than a small CI machine would spare."""

    def run(*arguments, mib=768):
        under = ["prlimit", f"--data={mib * MIB}"]
        return run_under(under, tmp_path, *arguments, "--torch", LATEST, "--jobs", 1)

    return run


def as_notepad_saves(text):
    return b"\xef\xbb\xbf" + f"\n{text}\n\n".replace("\n", "\r\n").encode()


def test_a_corpus_and_known_findings_from_windows_and_macos_are_read(capped, tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    (folder / "Cases.JSONL").write_bytes(as_notepad_saves(json.dumps(FAULTY)))
    (folder / "._Cases.JSONL").write_bytes(b"\x00\x05\x16\x07Mac OS X")
    (folder / ".DS_Store").write_bytes(b"\x00\x00\x00\x01Bud1")
    known = json.dumps(KNOWN, indent="\t", ensure_ascii=False)
    (tmp_path / "known.json").write_bytes(as_notepad_saves(known))
    assert capped("replay", "corpus").status == NEW_FINDINGS
    assert capped("replay", "corpus", "--known", "known.json").status == CLEAN


def test_a_file_in_utf_16_is_refused_with_the_remedy(capped, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(FAULTY), encoding="utf-16")
    result = capped("replay", "case.json")
    assert result.status == FAILED
    assert "case.json: the text is UTF-16 or UTF-32; save it as UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("name", "documents", "command", "place"),
    [
        ("case.json", [FAULTY], ["replay", "case.json"], "case.json:"),
        ("known.json", [KNOWN], ["run", "--known", "known.json"], "known.json:"),
        ("c/a.jsonl", [FAULTY] * 3, ["fuzz", "--time", 1, "--corpus", "c"], "a.jsonl:2:"),
        ("c/a.jsonl", [FAULTY] * 3, ["minimize", "c"], "a.jsonl:2:"),
    ],
)
def test_a_file_cut_off_halfway_is_named_and_left_as_it_is(
    atenfuzz, capped, name, documents, command, place
):
    file = atenfuzz.write(name, *documents)
    half = file.read_bytes()[: file.stat().st_size // 2]
    file.write_bytes(half)
    result = capped(*command)
    assert result.status == FAILED
    assert f"{place} not valid JSON" in result.stderr
    assert file.read_bytes() == half


def dim_of(self, **more):
    return json.dumps(case("dim", self=self) | more)


def nested(depth):
    return dim_of(tensor([]))[:-1] + ', "note": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def padded(size):
    return dim_of(tensor([])).ljust(size)


def members(count):
    return dim_of(tensor([]), note=dict.fromkeys(range(count), 0))


def dimensions(count):
    return dim_of(tensor([1] * count))


def elements(count):
    return dim_of(tensor([count], "bool"))


def storage(size):
    return dim_of(tensor([2, 2], "bool", strides=[0, size - 1]))


def gaps(size):
    return dim_of(tensor([2], "bool", strides=[size - 1]))


# How to write a case of some size; the limit; a size far over it; the words of the refusal.
LIMITS = [
    (padded, 64 * MIB, 64 * MIB + 1, "limit of 64 MiB"),
    (nested, 32, 1_000_000, "limit of 32 levels"),
    (members, 8192, 200_000, "limit of 8192 members"),
    (dimensions, 64, 1_000_000, "limit of 64"),
    (elements, 1 << 24, 1 << 62, "limit of 2^24"),
    (storage, 1024 * MIB, 1 << 62, "limit of 1024 MiB"),
    (gaps, 1 << 40, 1 << 62, "limit of 1024 GiB"),
]


@pytest.mark.parametrize(("make", "limit", "far_over", "words"), LIMITS)
def test_a_case_at_a_limit_runs_and_one_far_over_it_is_refused(
    capped, tmp_path, make, limit, far_over, words
):
    file = tmp_path / "case.json"
    file.write_text(make(limit))
    needs = ["--memory", 2048] if make is storage else []
    assert (
        capped("replay", file, "--oracles", "none", *needs, mib=2560 if needs else 768).status
        == CLEAN
    )
    file.write_text(make(far_over))
    result = capped("replay", file)
    assert result.status == FAILED
    assert "case.json" in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    "command",
    [("replay", "case.json"), ("replay", "cases.jsonl"), ("run", "--known", "known.json")],
)
def test_a_file_far_larger_than_memory_is_refused_unread(capped, tmp_path, command):
    with (tmp_path / command[-1]).open("w") as file:
        file.truncate(1 << 36)  # which takes no room on the disk
    result = capped(*command)
    assert result.status == FAILED
    assert "limit of 64 MiB" in result.stderr


def test_a_case_that_does_not_fit_in_a_worker_says_which_option_to_raise(capped, tmp_path):
    (tmp_path / "case.json").write_text(dim_of(tensor([1 << 24], "float64")))
    result = capped("replay", "case.json", "--memory", 64)
    assert result.status == FAILED
    assert "case.json" in result.stderr
    assert "raise --memory" in result.stderr


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (8_000_000, "limit of 1024 MiB"),
        (6_000_000, "not enough memory"),
        pytest.param(33_000_000, "not enough memory", marks=pytest.mark.slow),
    ],
)
def test_a_list_that_is_small_as_text_and_vast_in_memory_is_refused(capped, tmp_path, count, words):
    text = json.dumps(case("zeros", size=[0])).replace("[0]", f"[{'0,' * count}0]")
    (tmp_path / "case.json").write_text(text)
    result = capped("replay", "case.json")
    assert result.status == FAILED
    assert "case.json" in result.stderr
    assert words in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("self", "most"),
    [(tensor([]), 1 << 22), (tensor([1 << 19], "complex128", data=[1] * (1 << 19)), 63)],
    ids=["cases", "bytes"],
)
def test_a_campaign_holds_a_corpus_at_its_limit_and_refuses_more(capped, tmp_path, self, most):
    line = json.dumps(case("dim", self=self), separators=(",", ":")) + "\n"
    (tmp_path / "full.jsonl").write_text(line * most)
    campaign = ["fuzz", "--ops", "neg", "--time", 2, "--seeds", "full.jsonl"]
    assert capped(*campaign).summary["corpus"] >= most
    result = capped(*campaign, "--seeds", "full.jsonl")
    assert result.status == FAILED
    assert "full.jsonl:1: the corpus is over the limit of 4194304 cases or 512 MiB" in result.stderr


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "count"),
    [(["replay"], "cases"), (["fuzz", "--ops", "neg", "--time", 0.5, "--seeds"], "corpus")],
    ids=["replay", "fuzz"],
)
def test_ten_times_the_seeds_take_about_ten_times_the_time(capped, tmp_path, command, count):
    seeds = "".join(file.read_text() for file in sorted(ROOT.glob("corpora/seeds/*.jsonl")))
    seconds = {}
    for times in (1, 10):
        (tmp_path / "corpus.jsonl").write_text(seeds * times)
        start = cpu_seconds()
        # Some seeds crash, and naming a crash's site maps the whole of LibTorch once more.
        result = capped(*command, "corpus.jsonl", "--out", "reports/latest", mib=1280)
        seconds[times] = cpu_seconds() - start
        assert result.summary["complete"]
        assert result.summary[count] >= seeds.count("\n") * times
    print("CPU seconds:", seconds)
    assert seconds[10] < 13 * seconds[1]


def test_a_corpus_longer_than_a_file_may_be_is_read_a_line_at_a_time(capped, tmp_path):
    (tmp_path / "corpus.jsonl").write_text((padded(MIB) + "\n") * 70)
    assert capped("replay", "corpus.jsonl", "--out", "reports/latest").summary["cases"] == 70
