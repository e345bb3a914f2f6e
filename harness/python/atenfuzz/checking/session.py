"""What a test runner sets for every check of the test that it is running."""

from __future__ import annotations

from dataclasses import dataclass, field

from .outcomes import Json


@dataclass
class Session:
    #: These two take the place of a check's own arguments.
    seconds: float | None = None
    seed: int | None = None
    known: list[str] = field(default_factory=list)
    #: The cases on which the test failed last time, which are tried first.
    saved: list[Json] = field(default_factory=list)
    #: The new findings of its checks so far.
    findings: list[Json] = field(default_factory=list)


current = Session()
