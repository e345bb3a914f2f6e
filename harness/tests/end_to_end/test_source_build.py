"""A build with plain CMake, the system's compiler and Debian's packages."""

import os
import subprocess
from pathlib import Path

import pytest

from support import LATEST, REGRESSIONS, ROOT, read_json

NEEDS = {
    "cmake": "/usr/bin/cmake",
    "make": "/usr/bin/make",
    "g++": "/usr/bin/g++",
    "libcapstone-dev": "/usr/include/capstone/capstone.h",
    "libclang-rt-14-dev": "/usr/lib/llvm-14/lib/clang",
    "libcli11-dev": "/usr/include/CLI/CLI.hpp",
    "libdw-dev": "/usr/include/elfutils/libdwfl.h",
    "libfmt-dev": "/usr/include/fmt/format.h",
    "libxxhash-dev": "/usr/include/xxhash.h",
    "nlohmann-json3-dev": "/usr/include/nlohmann/json.hpp",
}
MISSING = [package for package, file in NEEDS.items() if not Path(file).exists()]


@pytest.mark.slow
@pytest.mark.skipif(bool(MISSING), reason=f"it needs Debian's {', '.join(MISSING)}")
def test_the_systems_compiler_builds_a_cpu_only_program_that_works(tmp_path, installation):
    # With a cache of its own, it must compile the adapter too.
    system = {"PATH": "/usr/bin:/bin", "ATENFUZZ_CACHE": str(tmp_path / "cache")}
    for command in (
        ["cmake", "-S", ROOT, "-B", tmp_path, "-DATENFUZZ_CUDA=OFF", "-DCMAKE_CXX_COMPILER=g++"],
        ["cmake", "--build", tmp_path, "--parallel", str(os.cpu_count())],
        [tmp_path / "bin/atenfuzz", "replay", REGRESSIONS, "--torch", installation(LATEST)],
        [tmp_path / "bin/atenfuzz", "fuzz", "--time=2", "--ops=t", "--torch", installation(LATEST)],
    ):
        done = subprocess.run(command, env=system, cwd=tmp_path, timeout=3600)
        assert done.returncode == 0, command
    assert read_json(tmp_path / "reports/latest/summary.json")["blocks"] > 0
