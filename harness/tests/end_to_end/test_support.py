"""How much the reference covers, and that what it claims is so."""

import json
import subprocess
import sys

import pytest

from support import LATEST, ROOT, TIMEOUT_SECONDS, Atenfuzz

PRINT_CORE = """
import torch
for op in torch._C._dispatch_get_all_op_names():
    name, _, overload = op.removeprefix("aten::").partition(".")
    if op.startswith("aten::") and hasattr(torch.ops.aten, name):
        if torch.Tag.core in getattr(getattr(torch.ops.aten, name), overload or "default").tags:
            print(op)
"""


def output_of(*command, stdin=None):
    return subprocess.check_output(command, input=stdin, text=True, timeout=TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    return Atenfuzz(tmp_path_factory.mktemp("ops"))("ops", "--json", "--torch", LATEST).stdout


@pytest.fixture(scope="module")
def covered(listing):
    """The operator of each overload that is tested and has a reference."""
    rows = json.loads(listing)
    return {row["op"]: row["operator"] for row in rows if row["reference"] and not row["skipped"]}


def test_the_support_table_is_current(listing):
    table = output_of(sys.executable, ROOT / "scripts/support-table", stdin=listing)
    assert table == (ROOT / "docs/support.md").read_text(), "run the command that the page gives"


def test_hundreds_of_operators_have_a_reference(covered):
    assert len(set(covered.values())) >= 350
    assert len(covered) >= 1200


def test_every_core_overload_has_a_reference(covered, installation):
    core = set(output_of(installation(LATEST) / "bin/python", "-s", "-c", PRINT_CORE).split())
    assert len(core) > 180
    assert core - covered.keys() == set()


@pytest.mark.parametrize("step", [8, pytest.param(1, marks=pytest.mark.slow)])
def test_every_overload_that_claims_a_reference_is_accepted_and_compared(atenfuzz, covered, step):
    covered = dict(list(covered.items())[::step])
    # Without an overload's name, a glob means them all.
    ops = ",".join(op if "." in op else f"{op}.default" for op in covered)
    tallies = atenfuzz.run(ops, "--oracles", "reference", "--cases", 100).summary["ops"]
    assert tallies.keys() == covered.keys()
    assert [op for op, tally in tallies.items() if not tally["accepted"]] == []
    assert [op for op, tally in tallies.items() if not tally["compared"]] == []
