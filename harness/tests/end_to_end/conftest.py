import shutil
import subprocess
from pathlib import Path

import pytest

from support import CLEAN, LATEST, TIMEOUT_SECONDS, Atenfuzz, cache_folder


@pytest.fixture
def atenfuzz(tmp_path):
    return Atenfuzz(tmp_path)


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """Gives the folder of a release, which atenfuzz fetches if need be."""
    cache = cache_folder()
    atenfuzz = Atenfuzz(tmp_path_factory.mktemp("fetch"))

    def fetch(release):
        assert atenfuzz("ops", "--ops", "abs", "--torch", release).status == CLEAN
        return cache / "releases" / release

    return fetch


@pytest.fixture(scope="session")
def library(tmp_path_factory, installation):
    """Compiles a file of this folder, and gives the options that load it."""

    def build(name, *flags, compiler=None):
        made = tmp_path_factory.mktemp(name) / f"lib{name}.so"
        # It is loaded after LibTorch, which then provides its symbols.
        usual = ["-std=c++20", "-shared", "-fPIC", "-isystem", installation(LATEST) / "include"]
        source = Path(__file__).with_name(f"{name}.cpp")
        command = [compiler or shutil.which("clang++") or "c++", *usual, *flags, source, "-o", made]
        subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)
        return ["--load", made]

    return build


@pytest.fixture(scope="session")
def planted(library):
    return library("planted")


@pytest.fixture(scope="session")
def settings_library(library):
    return library("settings")
