"""What `check` returns and raises."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Report:
    """The result of a check that has found nothing new."""

    #: The inputs that were tried.
    cases: int
    #: Those of them that were valid, and so were judged.
    compared: int
    #: The sizes that were varied. Those in one list change together.
    axes: list[list[str]]
    #: The findings that a file of known ones covers.
    known: list[Json]
    #: False if the reference draws random numbers.
    compared_values: bool


class CheckFailed(AssertionError):
    """The function has a fault. `findings` are in the format of docs/reports.md."""

    def __init__(self, message: str, findings: list[Json] | None = None) -> None:
        super().__init__(message)
        self.findings = findings or []


class Inconclusive(Exception):
    """Almost nothing could be tested."""
