"""Prints verdicts, for people and for scripts."""

import json
from dataclasses import asdict, astuple, dataclass

from confirming.findings import Finding, grouped
from confirming.judge import Verdict

Result = tuple[Finding, Verdict]


@dataclass(frozen=True)
class Row:
    oracle: str
    symptom: str
    findings: int
    reproduce: int
    need_guards: int
    need_replay: int


def tally(oracle: str, symptom: str, results: list[Result]) -> Row:
    reproduce = sum(verdict.reproduces for _, verdict in results)
    need_guards = sum(verdict.needs_guards for _, verdict in results)
    need_replay = sum(verdict.needs_replay for _, verdict in results)
    return Row(oracle, symptom, len(results), reproduce, need_guards, need_replay)


def table(results: list[Result]) -> list[Row]:
    return [
        tally(oracle, symptom, of_symptom)
        for oracle, of_oracle in grouped(results, lambda result: result[0].oracle).items()
        for symptom, of_symptom in grouped(of_oracle, lambda result: result[0].symptom).items()
    ]


def as_text(results: list[Result]) -> str:
    failures = [
        f"{finding.path}: {finding.op}: {finding.oracle}/{finding.symptom}: {verdict.why_not}"
        for finding, verdict in results
        if not verdict.reproduces
    ]
    line = "{:<10} {:<22} {:>8} {:>10} {:>12} {:>12}".format
    heading = line("oracle", "symptom", "findings", "reproduce", "have guards", "need replay")
    rows = [line(*astuple(row)) for row in [*table(results), tally("all", "", results)]]
    return "\n".join([*failures, "", heading, *rows]).lstrip("\n")


def as_json(results: list[Result]) -> str:
    verdicts = [
        {"path": finding.path, "op": finding.op, "oracle": finding.oracle}
        | {"symptom": finding.symptom, "reproduces": verdict.reproduces}
        | asdict(verdict)
        for finding, verdict in results
    ]
    rows = [asdict(row) for row in table(results)]
    return json.dumps({"verdicts": verdicts, "table": rows}, indent=2)
