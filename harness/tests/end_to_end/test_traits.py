"""The table of operator traits names real operators."""

import json
import re

from support import ROOT

RELEASES = ["1.9.0", "2.1.0", "2.14.1"]


def test_every_name_in_the_table_is_an_operator_of_some_release(atenfuzz):
    source = (ROOT / "harness/operators/traits.cpp").read_text()
    table = source[source.index("kTraitRows") : source.index("}  // namespace")]
    names = {name for row in re.findall(r'"([^"]*)"', table) for name in row.split()}
    operators = {
        re.fullmatch(r"aten::(\w+?)_?(\..*)?", overload["op"])[1]
        for release in RELEASES
        for overload in json.loads(atenfuzz("ops", "--json", "--torch", release).stdout)
    }
    assert len(names) > 200
    assert names - operators == set()
