"""Runs a script, and writes the operator calls that it makes as cases.

Usage: record.py FOLDER SCRIPT [ARG...]. In FOLDER it writes `calls.jsonl`, with each distinct call
that returned. If the script dies or raises inside an operator, `failing.jsonl` holds that call
twice: with a rule for the values of its large tensors, and then with the values themselves.
"""

import ctypes
import json
import math
import mmap
import os
import pickle
import runpy
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

Json = dict[str, Any]
Describe = Callable[[torch.Tensor], Json]

#: A tensor with more elements is stored by a rule.
MOST_LISTED = 256
#: The limits of a case.
MOST_ELEMENTS = 1 << 24
MOST_BYTES = 256 << 20
LARGEST_INTEGER = (1 << 63) - 1
ROOM_FOR_DESCRIPTION = 16 << 20


class NoCase(Exception):
    """A case cannot hold the call."""


def number(value: Any) -> Any:
    if isinstance(value, complex):
        return [number(value.real), number(value.imag)]
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def layout_of(tensor: torch.Tensor) -> Json:
    is_plain = tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_nested)
    if not is_plain or tensor.is_meta or tensor.numel() > MOST_ELEMENTS:
        raise NoCase
    described: Json = {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": [*tensor.shape]}
    if tensor.stride() != torch.empty(tensor.shape, device="meta").stride():
        described["strides"] = tensor.stride()
    return described


def plain_copy(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().resolve_conj().resolve_neg().cpu().contiguous()


def with_values(tensor: torch.Tensor, layout: Json) -> Json:
    values = [number(it) for it in tensor.reshape(-1).tolist()]
    return {**layout, "data": values} if any(values) else layout


def with_rule(tensor: torch.Tensor, layout: Json) -> Json:
    if tensor.numel() <= MOST_LISTED:
        return with_values(tensor, layout)
    parts = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    parts = parts.double().nan_to_num(0, 0, 0) if parts.is_floating_point() else parts.long()
    if tensor.dtype == getattr(torch, "uint64", None):
        parts = parts.masked_fill(parts < 0, LARGEST_INTEGER)
    return {**layout, "uniform": [parts.min().item(), parts.max().item()]}


def stored(value: Any, describe: Describe) -> Any:
    if isinstance(value, torch.Tensor):
        return describe(value)
    if isinstance(value, (list, tuple)):
        return [stored(item, describe) for item in value]
    if isinstance(value, (torch.dtype, torch.layout, torch.memory_format)):
        return str(value).removeprefix("torch.")
    if isinstance(value, torch.device):
        return "cpu"
    if isinstance(value, torch.Generator):
        return 0
    if isinstance(value, int) and value > LARGEST_INTEGER:
        raise NoCase
    if value is None or isinstance(value, (bool, int, float, complex, str)):
        return number(value)
    raise NoCase


def case_of(op: Any, arguments: Json, describe: Describe) -> Json:
    schema = op._schema
    name = f"{schema.name}.{schema.overload_name}".rstrip(".")
    return {"op": name, "args": {key: stored(it, describe) for key, it in arguments.items()}}


class CallInProgress:
    """A copy of the call that is being made, in memory that outlives the script's process."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, ROOM_FOR_DESCRIPTION + MOST_BYTES)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.clear()

    def clear(self) -> None:
        self.describe(None)

    def describe(self, case: Json | None) -> None:
        self.memory.seek(0)
        pickle.dump(case, self.memory)

    def keep(self, op: Any, arguments: Json) -> None:
        end = ROOM_FOR_DESCRIPTION

        def copy(tensor: torch.Tensor) -> Json:
            nonlocal end
            layout, start = layout_of(tensor), end
            end += tensor.numel() * tensor.element_size()
            if end > len(self.memory):
                raise NoCase
            values = plain_copy(tensor)
            ctypes.memmove(self.address + start, values.data_ptr(), end - start)
            return {**layout, "bytes": (start, end)}

        self.describe(case_of(op, arguments, copy))

    def as_case(self, fill: Callable[[torch.Tensor, Json], Json]) -> Json | None:
        def restored(value: Any) -> Any:
            if isinstance(value, list):
                return [restored(item) for item in value]
            if not isinstance(value, dict):
                return value
            start, end = value.pop("bytes")
            if start == end:
                return value
            copy = bytearray(self.memory[start:end])
            return fill(torch.frombuffer(copy, dtype=getattr(torch, value["dtype"])), value)

        self.memory.seek(0)
        case = pickle.load(self.memory)
        return case and {**case, "args": {key: restored(it) for key, it in case["args"].items()}}


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """It is below autograd, so it sees the operators of a backward too."""

    def __init__(self, calls: Path, in_progress: CallInProgress) -> None:
        super().__init__()
        self.file = calls.open("w", buffering=1)
        self.in_progress = in_progress
        self.seen: set[str] = set()
        self.left_out: set[str] = set()
        self.last_error: BaseException | None = None
        self.process = os.getpid()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if os.getpid() != self.process:  # a data loader's worker, say
            return op(*args, **kwargs)
        names = (parameter.name for parameter in op._schema.arguments)
        line = self.prepare(op, {**dict(zip(names, args, strict=False)), **kwargs})
        try:
            result = op(*args, **kwargs)
        except Exception as error:
            self.last_error = error
            raise
        self.in_progress.clear()
        self.file.write(line)
        return result

    def prepare(self, op: Any, arguments: Json) -> str:
        """Gives the call's line, or nothing if one with its layouts and options was written."""
        try:
            self.in_progress.keep(op, arguments)
            key = json.dumps(case_of(op, arguments, layout_of))
        except NoCase:
            self.in_progress.clear()
            self.left_out.add(str(op))
            return ""
        if key in self.seen:
            return ""
        self.seen.add(key)
        return json.dumps(self.in_progress.as_case(with_rule)) + "\n"

    def has_raised(self, error: BaseException) -> bool:
        """Autograd passes an error on as a new one, with the same text."""
        return self.last_error is not None and str(self.last_error) in str(error)


def run_script(recorder: Recorder, command: list[str]) -> None:
    """It ends the process as the script would."""
    sys.argv, sys.path[0] = command, os.path.dirname(os.path.abspath(command[0]))
    try:
        with recorder:
            runpy.run_path(command[0], run_name="__main__")
    except Exception as error:
        traceback.print_exc()
        if not recorder.has_raised(error):
            recorder.in_progress.clear()
        sys.exit(1)
    except (SystemExit, KeyboardInterrupt):
        recorder.in_progress.clear()
        raise
    else:
        recorder.in_progress.clear()
        sys.exit(0)
    finally:
        if recorder.left_out:
            names = ", ".join(sorted(recorder.left_out))
            print(f"atenfuzz: a case cannot hold some calls of {names}", file=sys.stderr)


def main(folder: Path, command: list[str]) -> None:
    in_progress = CallInProgress()
    child = os.fork()
    if child == 0:
        run_script(Recorder(folder / "calls.jsonl", in_progress), command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends the script, whose calls are still wanted
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    cases = [in_progress.as_case(fill) for fill in (with_rule, with_values)]
    (folder / "failing.jsonl").write_text("".join(json.dumps(it) + "\n" for it in cases if it))
    (folder / "status.json").write_text(str(status))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
