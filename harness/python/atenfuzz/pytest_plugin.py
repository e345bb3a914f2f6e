"""Sets every `atenfuzz.check` of a pytest run, and tries first the inputs that failed last time."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import pytest

from .checking import session

#: The most failing cases that are saved for each test.
MOST_SAVED = 16


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("atenfuzz").addoption
    add("--atenfuzz-seconds", type=float, metavar="S", help="the most time for each check")
    add("--atenfuzz-seed", type=int, metavar="N", help="the seed of each check")
    known = "findings that fail no test: a file, or a folder of them"
    add("--atenfuzz-known", action="append", default=[], metavar="PATH", help=known)
    add("--atenfuzz-out", metavar="DIR", help="where each finding and its script are written")
    parser.addini("atenfuzz_known", known, type="paths")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    config = item.config
    start = config.invocation_params.dir
    known = [*config.getini("atenfuzz_known"), *config.getoption("atenfuzz_known")]
    # Each test has a file of its own, so the processes of pytest-xdist share none.
    cache = getattr(config, "cache", None)
    key = "atenfuzz/" + hashlib.sha256(item.nodeid.encode()).hexdigest()[:16]
    current = session.current = session.Session(
        seconds=config.getoption("atenfuzz_seconds"),
        seed=config.getoption("atenfuzz_seed"),
        known=[str(start / it) for it in known],
        saved=cache.get(key, []) if cache else [],
    )
    yield
    session.current = session.Session()
    # A case stays once it passes, so that its fault cannot come back unseen.
    cases = [it["case"] for it in current.findings if it["case"] not in current.saved]
    if cache and cases:
        cache.set(key, [*cases, *current.saved][:MOST_SAVED])
    if out := config.getoption("atenfuzz_out"):
        for finding in current.findings:
            folder = Path(start, out, "findings")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{finding['id']}.json").write_text(json.dumps(finding, indent=2) + "\n")
            (folder / f"{finding['id']}.py").write_text(finding["script"])
