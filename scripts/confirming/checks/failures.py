"""Checks of crashes, hangs, asserts and errors, in the call or in its backward."""

import re

from confirming.call import Call, first_line, returning
from confirming.checks.backward import gradients
from confirming.findings import Finding, NotShown

ASSERT_MARK = "INTERNAL ASSERT FAILED"


def backward_error(call: Call) -> str | None:
    try:
        gradients(call)
    except Exception as error:
        return str(error)
    return None


def error_of(finding: Finding) -> str | None:
    call = Call(finding.case).run()
    if call.error is None and finding.oracle == "backward":
        return backward_error(call)
    return call.error


def instead(error: str | None) -> NotShown:
    return NotShown("the call " + ("returns" if error is None else f"raises '{first_line(error)}'"))


def require_recorded_error(finding: Finding, error: str | None) -> None:
    """Another error may come of a case that is rebuilt wrongly, and so confirms nothing."""

    def wording(message: str) -> str:
        # An assert's path and line, and the numbers in any message, vary with the build.
        return re.sub(r"-?\d+", "", first_line(message).partition(ASSERT_MARK)[0]).strip()

    if error is None or wording(error) != wording(finding.actual["message"]):
        raise instead(error)


def dies(finding: Finding) -> None:
    """To get to the end of this is to fail."""
    raise instead(error_of(finding))


def internal_assert(finding: Finding) -> None:
    error = error_of(finding)
    if ASSERT_MARK not in (error or ""):
        raise instead(error)
    require_recorded_error(finding, error)


def runaway_allocation(finding: Finding) -> None:
    error = error_of(finding)
    if not re.search("can't allocate memory|out of memory|bad_alloc|MemoryError", error or ""):
        raise instead(error)


def backward_fails(finding: Finding) -> None:
    require_recorded_error(finding, backward_error(returning(finding.case)))
