"""Builds with the system's compiler and Debian's packages: by plain CMake, and by pip."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import LATEST, NEW_FINDINGS, REGRESSIONS, ROOT, read_json

NEEDS = {
    "cmake": "/usr/bin/cmake",
    "make": "/usr/bin/make",
    "g++": "/usr/bin/g++",
    "git": "/usr/bin/git",
    "libbz2-dev": "/usr/include/bzlib.h",
    "libcapstone-dev": "/usr/include/capstone/capstone.h",
    "libclang-rt-14-dev": "/usr/lib/llvm-14/lib/clang",
    "libcli11-dev": "/usr/include/CLI/CLI.hpp",
    "libdw-dev": "/usr/include/elfutils/libdwfl.h",
    "libfmt-dev": "/usr/include/fmt/format.h",
    "libxxhash-dev": "/usr/include/xxhash.h",
    "nlohmann-json3-dev": "/usr/include/nlohmann/json.hpp",
    "python3-venv": "/usr/share/doc/python3-venv",
}
MISSING = [package for package, file in NEEDS.items() if not Path(file).exists()]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(MISSING), reason=f"it needs Debian's {', '.join(MISSING)}"),
]


@pytest.fixture
def system(tmp_path):
    """Runs a command outside the checkout, with no toolchain, no micromamba and an empty cache."""
    toolchain = ("CC", "CXX", "CONDA_PREFIX", "CMAKE_PREFIX_PATH", "MAMBA_EXE")
    env = {name: value for name, value in os.environ.items() if name not in toolchain}
    env |= {"PATH": "/usr/bin:/bin", "ATENFUZZ_CACHE": str(tmp_path / "cache")}

    def run(*command, status=0):
        done = subprocess.run(
            command, env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True, timeout=3600
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


def test_cmake_builds_and_installs_a_cpu_only_program_that_works(system, tmp_path, installation):
    system("cmake", "-S", ROOT, "-B", "build", "-DATENFUZZ_CUDA=OFF", "-DCMAKE_CXX_COMPILER=g++")
    system("cmake", "--build", "build", "--parallel", str(os.cpu_count()))
    system("cmake", "--install", "build", "--prefix", "prefix")
    torch = f"--torch={installation(LATEST)}"
    replayed = system("prefix/bin/atenfuzz", "replay", REGRESSIONS, torch, status=NEW_FINDINGS)
    assert "SIGSEGV in at::native::cpu_padding_backward" in replayed
    system("prefix/bin/atenfuzz", "fuzz", "--time=2", "--ops=t", torch)
    assert read_json(tmp_path / "reports/latest/summary.json")["blocks"] > 0


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_program_that_sweeps_the_environments_pytorch(system, tmp_path, source):
    system("python3", "-m", "venv", "venv")
    if source == "wheel":
        system("venv/bin/pip", "wheel", ROOT)
        (package,) = tmp_path.glob("atenfuzz-*-py3-none-linux_*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    system("venv/bin/pip", "install", "--no-compile", package, "torch", "numpy")
    versions = dict(re.findall(r"(\S+)==(\S+)", system("venv/bin/pip", "list", "--format=freeze")))

    # The environment is never activated.
    assert system("venv/bin/atenfuzz", "--version") == f"atenfuzz {versions['atenfuzz']}\n"
    system("venv/bin/atenfuzz", "run", "--cases=10", status=NEW_FINDINGS)
    summary = read_json(tmp_path / "reports/latest/summary.json")
    assert summary["target"]["release"] == versions["torch"]
    assert len(summary["ops"]) > 2500
    assert summary["compared"] > summary["cases"] / 2
    assert not (tmp_path / "cache/releases").exists()

    seeds = "venv/share/atenfuzz/corpora/seeds"
    system("venv/bin/atenfuzz", "fuzz", "--time=2", "--ops=t", "--seeds", seeds)
    assert read_json(tmp_path / "reports/latest/summary.json")["blocks"] > 0
    needed = re.findall(r"NEEDED +(\S+)", system("objdump", "-p", "venv/bin/atenfuzz"))
    assert set(needed) <= {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"}
