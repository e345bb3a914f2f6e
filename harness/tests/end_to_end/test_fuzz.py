"""`fuzz`, and `minimize` on a corpus."""

import json
import re
import signal
import subprocess
import sys

import pytest

from support import (
    AVX2,
    CLEAN,
    FAILED,
    LATEST,
    NEW_FINDINGS,
    PROGRAM,
    ROOT,
    case,
    read_valid,
    tensor,
)

SEEDS = ROOT / "corpora/seeds"


def stored_cases(folder):
    return [json.loads(line) for file in folder.iterdir() for line in file.open()]


def blocks_of(atenfuzz, corpus):
    """Counted by a reduction into another folder."""
    result = atenfuzz("minimize", corpus, "--out", atenfuzz.folder / "count", "--torch", LATEST)
    return int(re.search(r"with (\d+) blocks", result.stdout)[1])


def test_it_finds_a_founding_bug_and_goes_on_through_the_crashes(atenfuzz):
    result = atenfuzz.fuzz("_foreach_mul_", 3, torch="2.1.0")
    assert result.status == NEW_FINDINGS
    crashes = result.confirmed(cause="at::TensorIteratorBase::original_scalar_value")
    assert crashes
    assert all(crash["minimized"] for crash in crashes)
    summary = result.summary
    assert summary["complete"]
    assert summary["deaths"] > 1
    assert summary["guidance"] == "blocks"
    assert summary["blocks"] == summary["blocks_by_library"]["libtorch_cpu.so"] > 1000
    assert summary["findings"] == len(result.findings)
    assert sum(finding["hits"] for finding in result.findings) > len(result.findings)
    # A second fault at that site has another id in the run, and the first one's when it is alone.
    replays = {it["id"]: atenfuzz.replay(result.file_of(it), torch="2.1.0") for it in crashes}
    assert all(again.confirmed(cause=crashes[0]["cause"]) for again in replays.values())
    assert any(again.confirmed(id=stored) for stored, again in replays.items())


def test_it_resumes_from_its_corpus_and_only_adds_to_it(atenfuzz, tmp_path):
    corpus = tmp_path / "a corpus"
    first = atenfuzz.fuzz("cumsum,flip", 2, "--corpus", corpus).summary
    files = {file: file.read_bytes() for file in corpus.iterdir()}
    assert len(stored_cases(corpus)) == first["corpus"] > 50

    # Nothing is kept without guidance, so what it holds was read.
    second = atenfuzz.fuzz("cumsum,flip", 3, "--seeds", corpus, "--guidance", "none").summary
    assert second["corpus"] == first["corpus"]
    assert second["blocks"] >= 0.98 * first["blocks"]
    third = atenfuzz.fuzz("cumsum,flip,roll", 3, "--corpus", corpus).summary
    assert third["blocks"] > first["blocks"]
    assert len(stored_cases(corpus)) == third["corpus"] > first["corpus"]
    assert all(file.read_bytes() == content for file, content in files.items())


def test_a_stored_case_is_judged_and_one_that_the_release_lacks_is_left_out(atenfuzz, planted):
    atenfuzz.write(
        "corpus/mine.jsonl",
        case("no_such_operator"),
        case("planted::two_bugs", self=tensor([], "float64")),
    )
    result = atenfuzz.fuzz("two_bugs", 1, "--corpus", "corpus", *planted, *planted)
    assert "leaving out 1 case" in result.stderr
    assert len(result.confirmed(kind="crash")) == 2
    assert result.summary["blocks_by_library"]["libplanted.so"] > 0


def test_an_interrupted_campaign_has_shown_progress_and_keeps_its_corpus(tmp_path):
    command = [PROGRAM, "fuzz", "--time", "600", "--ops", "add", "--torch", LATEST]
    with subprocess.Popen(
        [*command, "--corpus", "corpus"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as campaign:
        progress = next(line for line in campaign.stderr if "/600 s" in line)
        campaign.send_signal(signal.SIGINT)
        assert "interrupted" in campaign.stderr.read()
    assert campaign.returncode == FAILED
    assert re.search(r"\d+ blocks, \d+ kept, \d+ cases", progress)
    summary = read_valid(tmp_path / "reports/latest/summary.json", "summary")
    assert not summary["complete"]
    assert summary["blocks"] > 0
    assert stored_cases(tmp_path / "corpus")


# Runs a program under a seccomp filter that refuses memfd_create, as a hardened system may.
HARDENED = """
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 319), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_where_code_cannot_be_copied_it_says_so_and_outcomes_guide(tmp_path, installation):
    command = [PROGRAM, "fuzz", "--time", "1", "--ops", "flip", "--torch", installation(LATEST)]
    done = subprocess.run(
        [sys.executable, "-c", HARDENED, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert "no block coverage of libtorch_cpu.so" in done.stderr
    assert "outcomes guide instead" in done.stderr
    summary = read_valid(tmp_path / "reports/latest/summary.json", "summary")
    assert summary["guidance"] == "outcomes"
    assert "blocks" not in summary
    assert summary["complete"]
    assert summary["corpus"] > 20


def test_libfuzzer_reads_the_comparisons_of_an_instrumented_library(atenfuzz, library):
    options = library("instrumented", "-fsanitize=fuzzer-no-link")
    # How far it gets in a given time depends on the machine.
    results = (atenfuzz.fuzz("lock", seconds, *options, "--calls", 1) for seconds in (3, 10, 60))
    [crash] = next(filter(None, (result.confirmed(kind="crash") for result in results)))
    assert crash["case"]["args"]["key"] == 0x1BADC0DE5EED


@pytest.mark.parametrize("compiler", ["clang++", pytest.param("g++", marks=pytest.mark.slow)])
def test_a_library_built_with_addresssanitizer_is_used_as_it_is(atenfuzz, library, compiler):
    options = library("instrumented", "-fsanitize=address", compiler=compiler)
    result = atenfuzz.fuzz("peek", 2, *options)
    [finding] = result.confirmed(kind="memory")
    assert finding["cause"] == "instrumented::peek"
    assert "AddressSanitizer" in finding["title"]
    assert len(finding["case"]["args"]["self"]["shape"]) == 2
    assert atenfuzz.replay(result.file_of(finding), *options).status == NEW_FINDINGS


def test_minimize_reduces_a_corpus_and_keeps_its_blocks_faults_and_foreign_cases(
    atenfuzz, tmp_path
):
    corpus = tmp_path / "corpus"
    atenfuzz.fuzz("flip,cumsum", 2, "--corpus", corpus)
    foreign = case("no_such_operator", self=1)
    failing = case("fft_fft", self=tensor([0, 3]))
    atenfuzz.write("more/more.JSONL", foreign, failing)
    assert atenfuzz("merge", "more", "--out", corpus).status == CLEAN
    again = [it | {"format": 1} for it in stored_cases(corpus)]
    assert (
        atenfuzz("merge", atenfuzz.write("more/again.jsonl", *again), "--out", corpus).status
        == CLEAN
    )
    count, blocks = len(stored_cases(corpus)), blocks_of(atenfuzz, corpus)

    assert atenfuzz("minimize", corpus, "--torch", LATEST).status == CLEAN
    kept = stored_cases(corpus)
    assert len(kept) < count / 2
    assert len(list(corpus.iterdir())) == 1
    assert foreign in kept
    assert any(stored.get("op") == failing["op"] for stored in kept)
    # A few blocks, such as those of a cache that is hit, depend on the calls before.
    assert blocks_of(atenfuzz, corpus) >= 0.995 * blocks


def test_the_seeds_are_small_and_all_run(atenfuzz):
    files = list(SEEDS.glob("*.jsonl"))
    assert len(files) <= 4
    assert sum(file.stat().st_size for file in files) < 5_000_000
    options = ["--oracles", "none", "--known", ROOT / "corpora/known", "--torch", LATEST]
    result = atenfuzz("replay", SEEDS, *options, "--out", "reports/latest", env=AVX2)
    assert result.status == CLEAN
    assert result.summary["cases"] == len(stored_cases(SEEDS))
    assert len(result.summary["ops"]) > 2000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--time"),
        (["--time", "nan"], "--time"),
        (["--time", "1", "--guidance", "luck"], "luck"),
        (["--time", "1", "--corpus", "file.txt"], "file.txt"),
        (["--time", "1", "--seeds", "."], "broken.jsonl:1"),
        (["--time", "1", "--corpus", "."], "inside the corpus"),
    ],
)
def test_a_mistake_is_named(atenfuzz, tmp_path, options, words):
    (tmp_path / "file.txt").write_text("")
    (tmp_path / "broken.jsonl").write_text('{"op": "aten::neg", "args": {"self": {"dty')
    result = atenfuzz("fuzz", "--ops", "neg", "--torch", LATEST, *options)
    assert result.status == FAILED
    assert words in result.stderr
