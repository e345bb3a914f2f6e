"""Tells a deliberate rejection from an accident of Python code."""

import dis
import itertools
import os
import re
import traceback
from types import FrameType, TracebackType
from typing import Any

import torch

from ..transforms import causes_of

TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep

#: No check is written by letting one of these happen.
ACCIDENTS = (ArithmeticError, AttributeError, KeyError, NameError, RecursionError, StopIteration)
#: The interpreter's own words, where PyTorch's C++ checks raise errors of the same type.
INTERPRETERS_WORDS = re.compile(
    r"(tuple|list|pop) (assignment )?index out of range|values to unpack|pop from empty"
    r"|unsupported operand type|object (is not|of type|cannot be interpreted)|math domain error"
    r"|not supported between instances|empty (sequence|iterable)|is not in list|cond must be a bool"
)
#: Whose assertions compare a result with the right one. No argument is checked that way.
TEST_PACKAGES = ("torch.testing", "numpy.testing", "triton.testing", "unittest")
#: What needs the values of a tensor that has none, and what a target says that it lacks.
LACKS = re.compile(
    r"DataDependent|DynamicOutputShape|Unsupported\w*Exception|GuardOnData"
    r"|not supported in refs"
    r"|cannot be called on meta|Cannot copy out of meta|Cannot access data pointer|\nDeclaration: "
    r"|its data is not allocated yet|not implemented for torch\."
)


def innermost(error: BaseException) -> TracebackType:
    step = error.__traceback__
    assert step is not None
    while step.tb_next is not None:
        step = step.tb_next
    return step


def is_in_test_package(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(TEST_PACKAGES)


def is_accident(error: Exception) -> bool:
    if isinstance(error, AssertionError):
        return not str(error) or is_in_test_package(innermost(error).tb_frame)
    if isinstance(error, (IndexError, TypeError, ValueError)):
        return INTERPRETERS_WORDS.search(str(error)) is not None
    step = innermost(error)
    was_raised = dis.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"
    # A number too large for C is how the bindings reject it.
    return isinstance(error, ACCIDENTS) and not was_raised and not isinstance(error, OverflowError)


def site_of(error: Exception) -> str:
    """The function in which it happened, unless that only checks on behalf of its caller."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    codes = [it.f_code for it in itertools.takewhile(lambda it: not is_in_test_package(it), frames)]
    code = next(code for code in reversed(codes) if not code.co_name.startswith("_check"))
    file = code.co_filename
    file = (
        file.removeprefix(TORCH_FOLDER) if file.startswith(TORCH_FOLDER) else os.path.basename(file)
    )
    return f"{file}: {code.co_name}: {type(error).__name__}"


def describe_error(error: Exception) -> dict[str, Any]:
    name, message = type(error).__name__, str(error)
    described = {"outcome": "rejection", "error": name, "message": message}
    if name == "Unsupported" or LACKS.search(name + message):
        described["outcome"] = "unsupported"
    elif is_accident(error):
        described.update(outcome="assert", site=site_of(error))
    return described


def describe_compiler_error(error: Exception) -> dict[str, Any]:
    """Eager has run the program, so no error is a rejection, whatever its words."""
    *_, cause = causes_of(error)
    frames = [frame.f_code for frame, _ in traceback.walk_tb(cause.__traceback__)]
    own = [it for it in frames if it.co_filename.startswith(TORCH_FOLDER)]
    # Generated code has no name that lasts, and `_ops.py` only passes a call on.
    code = next((it for it in reversed(own) if not it.co_filename.endswith("/_ops.py")), None)
    place = f"{code.co_filename.removeprefix(TORCH_FOLDER)}: {code.co_name}: " if code else ""
    name = type(cause).__name__
    return {"outcome": "assert", "error": name, "message": str(cause)[:4000], "site": place + name}
