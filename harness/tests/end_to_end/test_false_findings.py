"""Nothing is reported that only the surroundings, or a way of loading, bring about."""

import json
import os
import re
import subprocess
import sys

import pytest

from peers import ABS, answering
from processes import run_under
from support import CLEAN, FAILED, LATEST, TIMEOUT_SECONDS, cache_folder, case, tensor
from wheels import installed, wheel_environment

SWEEP = [
    "run",
    "--ops",
    "conv2d.default",
    "--valid",
    "--oracles",
    "reference",
    "--cases",
    50,
    "--torch",
    LATEST,
]

SETS_A_VARIABLE = """
import sys
import torch

is_in_time = "torch._dynamo" not in sys.modules
import torch._dynamo  # which has operators of its own

library = torch.library.Library("own", "DEF")
library.define("copies(Tensor self) -> Tensor")
library.impl("copies", lambda self: self.clone() if is_in_time else 1 // 0, "CPU")
"""

BUSY_PEER = """
import json, sys, time
for line in sys.stdin:
    if "case" in json.loads(line):
        while time.process_time() < 1.5:
            pass
        output = {"dtype": "float32", "shape": [1], "data": [2]}
        print(json.dumps({"outcome": "result", "outputs": [output]}), flush=True)
    else:
        print(json.dumps({"ops": ["aten::abs"]}), flush=True)
"""


@pytest.mark.parametrize(
    ("resource", "flag", "kilobytes"),
    [("as", "v", 2_850_000), ("data", "d", 200_000), ("stack", "s", 512)],
)
def test_a_limit_that_is_too_low_is_refused_with_one_that_will_do(
    tmp_path, resource, flag, kilobytes
):
    refusal = run_under(["prlimit", f"--{resource}={kilobytes << 10}"], tmp_path, *SWEEP)
    assert refusal.status == FAILED
    assert not (tmp_path / "reports").exists()
    needed = int(re.search(rf"ulimit -{flag} (\d+)", refusal.stderr)[1])
    limited = run_under(["prlimit", f"--{resource}={needed << 10}"], tmp_path, *SWEEP)
    ids = {finding["id"] for finding in limited.findings}
    assert limited.summary["accepted"] > 30
    assert ids == {finding["id"] for finding in run_under([], tmp_path, *SWEEP).findings}


@pytest.mark.parametrize("target", ["libtorch", "python"])
def test_a_missing_derivative_is_no_finding_and_a_wrong_one_is(atenfuzz, settings_library, target):
    one = tensor([1], "float64", data=[1.0])
    calls = [case(f"settings::{name}", self=one) for name in ("no_derivative", "wrong_derivative")]
    run = atenfuzz.replay(calls, *settings_library, "--target", target, "--oracles", "backward")
    assert [(it["op"], it["symptom"]) for it in run.findings] == [(calls[1]["op"], "gradient")]


def test_a_default_eps_is_kept_when_a_gradient_is_compared_with_float64(atenfuzz):
    call = case("rms_norm", input=tensor([1], data=[0.009]), normalized_shape=[1])
    run = atenfuzz.replay(call, "--oracles", "backward")
    assert (run.status, run.summary["accepted"], run.findings) == (CLEAN, 1, [])


def test_the_factors_that_a_solver_saves_may_depend_on_the_layout(atenfuzz):
    matrix = tensor([2, 2], data=[1.0, 2.0, 3.0, 4.0], strides=[1, 2])
    calls = [case(op, A=matrix) for op in ("_linalg_det", "_linalg_slogdet")]
    run = atenfuzz.replay(calls, "--oracles", "layout")
    assert (run.status, run.findings) == (CLEAN, [])
    assert run.summary["exemptions"] == {"auxiliary-output": 2}


def test_a_determinant_itself_may_not(atenfuzz):
    def outputs(determinant):
        tensors = [tensor([], data=[determinant]), tensor([2, 2]), tensor([2], "int32")]
        return json.dumps({"outcome": "result", "outputs": tensors})

    peer = (
        """exec:read line; echo '{"ops": ["aten::_linalg_det"]}'; while read line; do"""
        f""" case $line in *strides*) echo '{outputs(1)}';; *) echo '{outputs(2)}';; esac; done"""
    )
    call = case("_linalg_det", A=tensor([2, 2], strides=[1, 2]))
    assert atenfuzz.replay(call, "--target", peer, "--oracles", "layout").confirmed(symptom="value")


def test_a_file_is_loaded_before_pytorchs_compiler_and_brings_only_its_own_operators(
    atenfuzz, tmp_path
):
    (tmp_path / "own.py").write_text(SETS_A_VARIABLE)
    options = ["--target", "python", "--load", "own.py", "--oracles", "none", "--cases", 10]
    run = atenfuzz.run("copies", *options, "--calls", 1)
    assert (run.status, run.summary["accepted"]) == (CLEAN, 10)
    listing = json.loads(atenfuzz("ops", *options[:4], "--json", "--torch", LATEST).stdout)
    assert [it["op"] for it in listing if not it["op"].startswith("aten::")] == ["own::copies"]


@pytest.mark.parametrize("side", ["--target", "--against"])
def test_a_peer_whose_first_call_is_slow_is_no_hang(atenfuzz, side):
    peer = answering(2).replace("do echo", "do sleep ${pause-1}; pause=0; echo")
    run = atenfuzz.replay(ABS, side, peer, "--timeout", 0.3)
    assert (run.status, run.findings, run.summary["compared"]) == (CLEAN, [], 1)


def test_a_peer_that_is_slow_every_time_is_one(atenfuzz):
    peer = answering(2).replace("do echo", "do sleep 0.6; echo")
    assert atenfuzz.replay(ABS, "--against", peer, "--timeout", 0.3).confirmed(kind="hang")


def test_the_time_of_a_peer_and_of_its_children_is_counted(atenfuzz, tmp_path):
    (tmp_path / "peer.py").write_text(BUSY_PEER)
    peer = f"exec:{sys.executable} peer.py; true"
    assert atenfuzz.replay(ABS, "--against", peer, "--timeout", 60).summary["cpu_seconds"] > 1.5


def test_an_environment_that_sees_the_systems_packages_is_found(atenfuzz, installation, tmp_path):
    python = installation(LATEST) / "bin/python"
    command = [python, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "venv"]
    subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)
    assert atenfuzz.replay(ABS, torch="venv").summary["target"]["release"] == LATEST


@pytest.mark.slow
def test_a_wheel_of_the_old_cxx_abi_loads(atenfuzz):
    environment = wheel_environment("old-abi", "torch==2.6.0", "numpy")
    ask = "import torch; print(torch.compiled_with_cxx11_abi())"
    assert subprocess.check_output([environment / "bin/python", "-c", ask], text=True) == "False\n"
    run = atenfuzz.run("pixel_unshuffle.default", "--cases", 300, torch=environment)
    assert run.summary["target"]["release"] == "2.6.0"
    assert run.confirmed(symptom="shape")


@pytest.mark.slow
def test_torchvisions_kernels_alone_have_no_derivative_to_be_wrong(atenfuzz):
    environment = cache_folder() / "torchvision-0.28.0"
    command = [os.environ.get("MAMBA_EXE", "micromamba"), "create", "--yes", "--quiet"]
    command += ["--prefix", environment, "--channel", "conda-forge", "--override-channels"]
    installed(environment, *command, "torchvision=0.28.0=cpu*")
    library = next(environment.glob("lib/python3*/site-packages/torchvision/_C*.so"))
    image = tensor([1, 1, 2, 2], "float64", data=[1.0, 2.0, 3.0, 4.0])
    boxes = tensor([1, 5], "float64", data=[0.0, 0.0, 0.0, 1.0, 1.0])
    sizes = {"spatial_scale": 1.0, "pooled_height": 1, "pooled_width": 1}
    call = case("torchvision::roi_pool", input=image, rois=boxes, **sizes)
    run = atenfuzz.replay(call, "--load", library, "--oracles", "backward", torch=environment)
    assert (run.status, run.summary["accepted"], run.findings) == (FAILED, 1, [])
    assert list(run.summary["untested"]) == ["torchvision::roi_pool"]
