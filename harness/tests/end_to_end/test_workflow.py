"""The GitHub Actions workflow that docs/ci.md offers."""

import os
import subprocess

import yaml

from support import CLEAN, FAILED, LATEST, NEW_FINDINGS, PROGRAM, ROOT, TIMEOUT_SECONDS

WORKFLOW = ROOT / "docs/examples/github-workflow.yml"


def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint", WORKFLOW], check=True, timeout=TIMEOUT_SECONDS)


def test_the_workflows_steps_fail_for_a_new_finding_or_a_missing_shard(
    atenfuzz, installation, tmp_path
):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    steps = {step.get("name"): step for job in workflow["jobs"].values() for step in job["steps"]}
    job_summary = tmp_path / "job.md"
    environment = {
        **os.environ,
        **workflow["env"],
        "PATH": f"{PROGRAM.parent}:{installation(LATEST)}/bin:{os.environ['PATH']}",
        "OPS": "pixel_unshuffle.default,sign.default",
        "SHARDS": "2",
        "GITHUB_STEP_SUMMARY": str(job_summary),
    }

    def step(name, **variables):
        command = ["sh", "-ec", steps[name]["run"]]
        return subprocess.run(
            command, cwd=tmp_path, env={**environment, **variables}, timeout=TIMEOUT_SECONDS
        ).returncode

    def night(*shards):
        assert [step("Sweep", SHARD=shard) for shard in shards] == [CLEAN] * len(shards)
        job_summary.write_text("")
        status = step("Merge")
        assert step("Report") == CLEAN
        return status, job_summary.read_text()

    known = atenfuzz.write(environment["KNOWN"], {"entries": []})
    status, summary = night("0")
    assert (status, "incomplete" in summary) == (FAILED, True)
    status, summary = night("1")
    assert (status, "aten::pixel_unshuffle" in summary) == (NEW_FINDINGS, True)
    assert atenfuzz("accept", "merged", "--known", known, "--reason", "Reported").status == CLEAN
    status, summary = night("0", "1")
    assert (status, "No new finding" in summary) == (CLEAN, True)
    assert 'failures="0" errors="0"' in (tmp_path / "merged/junit.xml").read_text()
