import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import CLEAN, LATEST, TIMEOUT_SECONDS, Atenfuzz


@pytest.fixture
def atenfuzz(tmp_path):
    return Atenfuzz(tmp_path)


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """Gives the folder of a release, which atenfuzz fetches if need be."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("ATENFUZZ_CACHE") or user_cache / "atenfuzz")
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("fetch"))

    def fetch(release):
        assert atenfuzz("ops", "--ops", "abs", "--torch", release).status == CLEAN
        return cache / "releases" / release

    return fetch


@pytest.fixture(scope="session")
def planted(tmp_path_factory, installation):
    """The options that load planted.cpp."""
    torch = installation(LATEST)
    library = tmp_path_factory.mktemp("planted") / "libplanted.so"
    compiler = shutil.which("clang++") or "c++"
    # It is loaded after LibTorch, which then provides its symbols.
    flags = ["-std=c++20", "-shared", "-fPIC", "-isystem", torch / "include"]
    source = Path(__file__).with_name("planted.cpp")
    subprocess.run([compiler, *flags, source, "-o", library], check=True, timeout=TIMEOUT_SECONDS)
    return ["--load", library]
