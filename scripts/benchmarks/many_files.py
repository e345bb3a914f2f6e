"""How the time of `accept` and `minimize` grows with ten times as many files."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.subject import Figures, Json, Subject, output_of

FINDINGS = 1_520
CASES = 10_000


def seconds_on(
    count: int, document: Callable[[int], Json], command: Callable[[Path], list[str]]
) -> float:
    """Of a command on a folder that has this many files in `files`."""
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        folder = Path(name)
        (folder / "files").mkdir()
        for number in range(count):
            (folder / f"files/{number}.json").write_text(json.dumps(document(number)))
        start = time.monotonic()
        output_of(command(folder))
        return time.monotonic() - start


def measure(subject: Subject) -> Figures:
    empty = {"dtype": "float32", "shape": [0, 4]}
    [found, *_] = subject.replay([{"op": "aten::fft_rfft", "args": {"self": empty}}]).confirmed

    def finding(number: int) -> Json:
        return found | {"id": f"{number:016x}", "cause": f"cause {number}"}

    def case(number: int) -> Json:
        tensor = {"dtype": "float32", "shape": [2], "data": [1, number]}
        return {"op": "aten::neg", "args": {"self": tensor}}

    def accept(folder: Path) -> list[str]:
        return subject.command(
            "accept", f"{folder}/files", f"--known={folder}/known.json", "--reason=timed"
        )

    def minimize(folder: Path) -> list[str]:
        return subject.command("minimize", f"{folder}/files", f"--out={folder}/reduced")

    figures: Figures = {}
    for name, count, document, command in (
        ("accept", FINDINGS, finding, accept),
        ("minimize", CASES, case, minimize),
    ):
        few, many = (seconds_on(n, document, command) for n in (count, 10 * count))
        figures[f"{name}_seconds_for_{count}"] = round(few, 2)
        figures[f"{name}_seconds_for_{10 * count}"] = round(many, 2)
        figures[f"{name}_ratio"] = round(many / few, 1)
    return figures
