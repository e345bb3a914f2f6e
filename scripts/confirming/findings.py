"""Stored findings, and the verdicts on them."""

import json
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Item = TypeVar("Item")


class BadInput(Exception):
    """The findings cannot be checked at all."""


class NotShown(Exception):
    """A finding's symptom does not show. The message says what happens instead."""


@dataclass(frozen=True)
class Finding:
    path: str
    oracle: str
    symptom: str
    release: str
    device: str
    case: Json
    expected: Json
    actual: Json

    @property
    def op(self) -> str:
        return str(self.case["op"])


@dataclass(frozen=True)
class Verdict:
    why_not: str | None = None
    #: It shows only with guard pages and filled memory, so a bare script may look healthy.
    needs_guards: bool = False

    @property
    def reproduces(self) -> bool:
        return self.why_not is None


def member(parent: object, name: str, kind: type[Item]) -> Item:
    value = parent.get(name) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"'{name}' is missing or has the wrong type")
    return value


def read(path: Path) -> Finding:
    try:
        stored = json.loads(path.read_bytes())
        case, target = member(stored, "case", dict), member(stored, "target", dict)
        member(case, "op", str)
        return Finding(
            path=str(path),
            oracle=member(stored, "oracle", str),
            symptom=member(stored, "symptom", str),
            release=member(target, "release", str),
            device=member(target, "device", str),
            case=case,
            expected=member(stored, "expected", dict),
            actual=member(stored, "actual", dict),
        )
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a finding: {error}") from error


def files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise BadInput(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    folder = path / "findings" if (path / "findings").is_dir() else path
    if files := sorted(folder.glob("*.json")):
        return files
    raise BadInput(f"{folder} holds no findings")


def load(paths: Iterable[Path]) -> list[Finding]:
    """Each path is a finding, a folder of findings or a run's folder."""
    return [read(file) for path in paths for file in files_in(path)]


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return dict(sorted(groups.items()))


def sample(findings: list[Finding], count: int, seed: int) -> list[Finding]:
    """At most `count` from each oracle, so that the common ones do not crowd out the rest."""
    dice = random.Random(seed)
    groups = grouped(findings, lambda finding: finding.oracle).values()
    return [finding for group in groups for finding in dice.sample(group, min(count, len(group)))]
