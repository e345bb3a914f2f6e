"""`check` itself. It imports torch only when it is called, since pytest loads this for any test."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from . import session
from .outcomes import CheckFailed, Inconclusive, Json, Report

CASES_FOR_EACH_SECOND = 100
FEATURES = (
    *("empty", "strided", "offset", "expanded", "numpy", "extreme", "ties", "masks", "nan"),
    *("negative", "repeated-indices", "strided-gradient"),
)


def names_among(keyword: str, given: str | Collection[str], known: Sequence[str]) -> list[str]:
    names = given.replace(",", " ").split() if isinstance(given, str) else list(given)
    for name in names:
        if name not in known:
            raise ValueError(f"{keyword}: {name!r} is not one of {', '.join(known)}")
    return names


def check(
    function: Callable[..., Any],
    reference: Callable[..., Any] | None = None,
    *,
    example: Any,
    kwargs: Mapping[str, Any] | None = None,
    seconds: float = 10,
    seed: int = 0,
    cases: int | None = None,
    without: str | Collection[str] = (),
    assume: Callable[..., Any] | None = None,
    mutates: str | Collection[str] = (),
    dtypes: Collection[Any] = (),
    max_size: int = 4200,
    rtol: float = 0,
    atol: float = 0,
    timeout: float | None = None,
    known: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    max_findings: int = 1,
) -> Report:
    """Calls `function` on inputs like `example`, with other sizes, layouts and values.

    Args:
        function: What is tested. It runs in another process, so it may crash or hang.
        reference: What it should do. An input on which this raises is invalid. Without one, the
            function is compared with itself on contiguous inputs.
        example: The positional arguments of one valid, small call, or its only tensor.
        kwargs: Its keyword arguments.
        seconds: The most time for the search.
        seed: The same seed tries the same inputs, unless slow calls hold the sizes back.
        cases: The most inputs to generate; by default 100 for each second. With 0, only the example
            is tried.
        without: What the function does not support: "empty", "strided", "offset", "expanded",
            "numpy", "extreme", "ties", "masks", "nan", "negative", "repeated-indices" or
            "strided-gradient".
        assume: Takes the same arguments. The function is called only where this is true.
        mutates: The tensors that it may change though the reference does not, by name. Its backward
            may change "grad_output" if that is named.
        dtypes: Those to try in place of the example's floating dtype.
        max_size: Of any one dimension.
        rtol: A relative tolerance, for a function that approximates. Rounding needs none.
        atol: An absolute one.
        timeout: The seconds after which a call is a hang; by default 10, or 60 on a GPU.
        known: Files of known findings, which do not fail the check.
        max_findings: The search ends when it has so many.

    Raises:
        CheckFailed: If it finds a fault.
        Inconclusive: If it could test almost nothing.
    """
    __tracebackhide__ = True
    if sys.version_info < (3, 10):  # noqa: UP036 - the program and the plugin install on 3.9
        raise RuntimeError("atenfuzz.check needs Python 3.10 or later")
    from . import engine, failure
    from .callables import operator_of
    from .example import from_example

    arguments = tuple(example) if isinstance(example, (tuple, list)) else (example,)
    caller = sys._getframe(1).f_globals.get("__name__", "__main__")
    tested, call = from_example(function, reference, assume, arguments, dict(kwargs or {}))
    if assume:
        assume(*arguments, **(kwargs or {}))  # so that a mistake in it is not taken for a refusal
    known = [known] if isinstance(known, (str, os.PathLike)) else known
    current = session.current
    seconds = seconds if current.seconds is None else current.seconds
    if not (seconds > 0 and max_size > 0 and max_findings > 0 and (cases or 0) >= 0):
        raise ValueError("seconds, max_size and max_findings must be over 0, and cases not under")
    options: Json = {
        "device": tested.device(),
        "seconds": seconds,
        "timeout": timeout or (10 if tested.device() == "cpu" else 60),
        "seed": (seed if current.seed is None else current.seed) % 2**63,
        "cases": round(seconds * CASES_FOR_EACH_SECOND) if cases is None else cases,
        "max_size": max_size,
        "max_findings": max_findings,
        "without": names_among("without", without, FEATURES),
        "dtypes": [str(it) for it in dtypes],
        "mutates": names_among("mutates", mutates, [*tested.names, "grad_output"]),
        "numbers": tested.integers(),
        "known": [os.path.abspath(it) for it in (*known, *current.known)],
        "rtol": rtol,
        "atol": atol,
        "has_reference": reference is not None,
        "has_fake": operator_of(function) is not None,
    }
    # A first backward, or a first call on fake tensors, would import these in each worker.
    if any("requires_grad" in it for it in call["case"]["args"].values()):
        importlib.import_module("torch.fx.experimental.symbolic_shapes")
    if options["has_fake"]:
        importlib.import_module("torch._dynamo")
    saved = [
        it for it in current.saved if (it["op"], set(it["args"])) == (tested.op, {*tested.names})
    ]
    answer = engine.run(tested, caller, {"options": options, "example": call, "saved": saved})
    if "refusal" in answer:
        side = "reference" if reference else "function"
        raise Inconclusive(f"the {side} does not accept the example: {answer['refusal']}")
    if new := [it for it in answer["findings"] if not it["finding"]["known"]]:
        message, findings = failure.describe(tested, new)
        current.findings += findings
        raise CheckFailed(message, findings)
    return report_of(answer, options["cases"])


def report_of(answer: Json, wanted: int) -> Report:
    __tracebackhide__ = True
    cases, compared = answer["cases"], answer["compared"]
    if compared < max(min(5, 1 + wanted // 2), cases // 50):
        raise Inconclusive(
            f"only {compared} of {cases} inputs were valid and supported; give it more seconds, "
            "an example with other sizes, or a wider `assume`"
        )
    known = [it["finding"] for it in answer["findings"]]
    return Report(cases, compared, answer["axes"], known, not answer["is_random"])
