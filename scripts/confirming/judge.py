"""Tells whether a reproducer failed in the way that its finding says, and not by some slip."""

import re
import signal
from dataclasses import dataclass

from confirming.findings import Finding
from confirming.forks import Ending

DEATHS = ("fatal-signal", "out-of-bounds")


@dataclass(frozen=True)
class Verdict:
    why_not: str | None
    #: The script brings guard pages.
    needs_guards: bool
    #: All that the script does is to say that the finding needs `atenfuzz replay`.
    needs_replay: bool

    @property
    def reproduces(self) -> bool:
        return self.why_not is None


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def wording(message: str) -> str:
    """The numbers in a message may vary with the build, and Python has its own names for types."""
    return re.sub(r"-?\d+|CPU\w+Type|torch\.\w+Tensor", "", first_line(message)).strip()


def shows_symptom(finding: Finding, script: str, ending: Ending) -> bool:
    lines = script.splitlines()
    statement = lines[ending.line - 1].strip() if ending.line else ""
    # A death while the inputs are made confirms nothing.
    has_called = any(re.match(r"\s*try:$|compiled = ", line) for line in lines[: ending.line])
    if statement.startswith("assert len(replies)"):
        return finding.symptom in (*DEATHS, "exit", "timeout")
    if finding.symptom == "timeout":
        return ending.code == -signal.SIGALRM or (ending.timed_out and has_called)
    if finding.symptom in DEATHS:
        return (ending.code < 0 and has_called) or statement.startswith("assert margins_are_")
    if finding.symptom == "exit" and not ending.error and not ending.timed_out:
        return ending.code == finding.actual.get("status") != 0
    if ending.error == "AssertionError" and re.match(r"assert |raise |torch\.testing", statement):
        return True
    recorded = [outcome.get("message", "") for outcome in (finding.actual, finding.expected)]
    # A compiler wraps an error in others of its own.
    if "\ncompiled = " in script and has_called and recorded[0]:
        return wording(recorded[0]).strip("'\"")[:60] in wording(ending.message.replace("\n", " "))
    return bool(ending.error) and wording(ending.message) in map(wording, filter(None, recorded))


def account_of(ending: Ending) -> str:
    where = f" at line {ending.line}" if ending.line else ""
    if ending.timed_out:
        return f"it runs out of time{where}"
    if ending.error:
        return f"it raises {ending.error}{where}: {first_line(ending.message)}"
    if ending.code < 0:
        return f"it dies of {signal.Signals(-ending.code).name}{where}"
    return f"it exits with status {ending.code}" if ending.code else "it passes"


def judge(finding: Finding, script: str, ending: Ending) -> Verdict:
    needs_replay = ending.error == "SystemExit"
    why_not: str | None
    if needs_replay:
        why_not = ending.message
    else:
        why_not = None if shows_symptom(finding, script, ending) else account_of(ending)
    return Verdict(why_not, "\ndef guarded(" in script, needs_replay)
