"""The tables of operator traits and of public functions name real operators."""

import json
import re

import pytest

from support import ROOT

RELEASES = ["1.9.0", "2.1.0", "2.14.1"]


@pytest.mark.parametrize("file", ["traits.cpp", "public_functions.cpp"])
def test_every_name_in_a_table_is_an_operator_of_some_release(atenfuzz, file):
    source = (ROOT / "harness/operators" / file).read_text()
    table = source[source.index("Rows[]") : source.index("}  // namespace")]
    # In either table, the operators come second in a row.
    rows = re.findall(r'\{[^,{]*,((?:\s*"[^"]*")+)', table)
    names = {name.removesuffix("_") for row in rows for name in row.replace('"', " ").split()}
    operators = {
        re.fullmatch(r"aten::(\w+?)_?(\..*)?", overload["op"])[1]
        for release in RELEASES
        for overload in json.loads(atenfuzz("ops", "--json", "--torch", release).stdout)
    }
    assert len(names) > 200
    assert names - operators == set()
