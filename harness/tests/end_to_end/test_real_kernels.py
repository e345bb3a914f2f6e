"""Other projects' kernels: Liger-Kernel's under `check`, and torchvision's under `--load`."""

import json
import os
from pathlib import Path

import pytest

from reproducers import script_endings
from support import LATEST, PROGRAM, ROOT, cache_folder, run_alone, validator
from wheels import installed

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("real_kernels")
OPERATORS = ["nms", "roi_align", "roi_pool", "ps_roi_align", "deform_conv2d"]


def test_ligers_findings_all_repeat_in_plain_python(installation, tmp_path):
    python, folder = installation(LATEST) / "bin/python", cache_folder() / "wheels/liger"
    pip = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", "--target", folder]
    installed(folder, *pip, "triton==3.9.0", "liger-kernel==0.8.7")
    path = f"{folder}:{FILES}:{ROOT / 'harness/python'}"
    env = {"TRITON_INTERPRET": "1", "PYTHONPATH": path, "ATENFUZZ": str(PROGRAM)}
    done = run_alone(python, FILES / "check_liger.py", cwd=tmp_path, env=env)
    by_kernel = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(by_kernel) == 6, done.stderr
    findings = [it for own in by_kernel for it in own]
    assert "liger_cross_entropy leaves an input wrong" in {it["root"] for it in findings}
    for finding in findings:
        validator("finding").validate(finding)
        error = run_alone(python, "-c", finding["script"], cwd=tmp_path, env=env).stderr
        assert finding["actual"].get("message", "AssertionError: Tensor-likes")[:40] in error


def test_torchvisions_operators_are_learnt_from_one_example_each(atenfuzz):
    folder = cache_folder() / "wheels/torchvision"
    create = [os.environ.get("MAMBA_EXE", "micromamba"), "create", "--yes", "--prefix", folder]
    channel = ["--override-channels", "--channel", "conda-forge"]
    installed(folder, *create, *channel, "torchvision=0.28.0=cpu*", "numpy")
    atenfuzz("record", "--torch", folder, "--out", "seeds.jsonl", FILES / "torchvision_examples.py")
    options = ["--load", "torchvision", "--seeds", "seeds.jsonl", "--cases", 300]
    run = atenfuzz.run(",".join(f"torchvision::{it}" for it in OPERATORS), *options, torch=folder)

    for tally in run.summary["ops"].values():
        assert tally["accepted"] >= 0.3 * tally["cases"]
    crashes = {it["root"] for it in run.confirmed(kind="crash")}
    assert "torchvision::deform_conv2d with NaN or infinity" in crashes
    assert "torchvision::roi_align with an empty tensor" in crashes
    findings = {it["id"]: it for it in run.confirmed()}
    endings = script_endings(atenfuzz, findings, "--torch", folder)
    # A reproducer's guard is closer, so it dies of a read that here has found only the margin.
    assert all(it == "fails" or it.startswith("it dies of SIGSEGV") for it in endings.values())
