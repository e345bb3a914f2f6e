"""Reads stored findings, and draws samples of them."""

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


@dataclass(frozen=True)
class Finding:
    path: str
    op: str
    oracle: str
    symptom: str
    release: str
    is_of_peer: bool
    expected: Json
    actual: Json


def member(parent: object, name: str, kind: type[Item]) -> Item:
    value = parent.get(name) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"'{name}' is missing or has the wrong type")
    return value


def read(path: Path) -> Finding:
    try:
        stored = json.loads(path.read_bytes())
        # The reproducer is of the side that is wrong.
        is_other = member(stored, "oracle", str) == stored.get("wrong") == "against"
        target = member(stored, "against" if is_other else "target", dict)
        is_of_peer = str(target.get("name")).startswith("exec:")
        if is_of_peer:  # which has no release of its own
            target = member(stored, "target", dict)
        return Finding(
            path=str(path),
            op=member(stored, "op", str),
            oracle=member(stored, "oracle", str),
            symptom=member(stored, "symptom", str),
            release=member(target, "release", str),
            is_of_peer=is_of_peer,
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
    rng = random.Random(seed)
    groups = grouped(findings, lambda finding: finding.oracle).values()
    return [finding for group in groups for finding in rng.sample(group, min(count, len(group)))]
