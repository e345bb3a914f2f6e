"""How the scripts choose a toolchain, and what they say while they build."""

import os
import subprocess

import pytest

from support import ROOT

HAS_DRIVER = os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg")


def in_shell(tmp_path, commands, **variables):
    script = f'source "$1/scripts/toolchain.sh"; {commands}'
    env = {"PATH": os.environ["PATH"], "ATENFUZZ_CACHE": str(tmp_path), **variables}
    command = ["bash", "-euc", script, "bash", ROOT]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


@pytest.mark.skipif(HAS_DRIVER, reason="a machine with a driver always gets the full toolchain")
def test_a_first_run_gets_no_cuda_unless_it_is_asked_for_or_at_hand(tmp_path):
    choose = 'prefer_small_toolchain; cat "${package_lists[@]}"'
    small = in_shell(tmp_path, choose).stdout
    assert "clangxx" in small
    assert "cuda-nvcc" not in small
    assert "cuda-nvcc" in in_shell(tmp_path, choose, ATENFUZZ_CUDA="ON").stdout
    at_hand = f'mkdir "$toolchain"; touch "$toolchain/.complete"; {choose}'
    assert "cuda-nvcc" in in_shell(tmp_path, at_hand).stdout


def test_only_a_build_that_takes_a_while_shows_progress(tmp_path):
    ninja = 'echo "[1/3] a"; echo "a warning"; echo "[2/3] b"'
    assert in_shell(tmp_path, f"({ninja}) | show_progress").stderr == ""
    slow = in_shell(tmp_path, f"(sleep 6; {ninja}) | show_progress")
    assert (slow.stdout, slow.stderr) == ("", "atenfuzz: built 1 of 3 parts\n")
