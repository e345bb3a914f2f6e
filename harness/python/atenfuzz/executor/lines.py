"""Notes each line of the compiler when it first runs, and for which program.

Python stops reporting a line once it has run, so the lines that are known cost nothing.
"""

import collections
import importlib
import os
import sys
import zlib
from types import CodeType, FrameType
from typing import Any

from .errors import TORCH_FOLDER
from .owners import owner_among, owner_of_node

PACKAGES = "_decomp _dynamo _export _functorch _inductor _meta _prims _refs _subclasses export onnx"
COMPILER = (
    *(TORCH_FOLDER + name for name in PACKAGES.split()),
    os.path.join(os.path.dirname(TORCH_FOLDER.rstrip(os.sep)), "onnxscript"),
)
#: From Python 3.12 on.
monitoring: Any = getattr(sys, "monitoring", None)


class Lines:
    def __init__(self) -> None:
        self.is_watching = False
        self.is_recording = False
        self.by_owner: dict[str | None, list[int]] = collections.defaultdict(list)

    def watch(self) -> None:
        """The lines that run before `is_recording` is set count as known."""
        if monitoring is None:
            return
        skip_code = importlib.import_module("torch._dynamo.eval_frame").skip_code
        for function in (Lines.on_line, owner_among, owner_of_node):
            skip_code(function.__code__)  # or Dynamo would compile them
        monitoring.use_tool_id(monitoring.COVERAGE_ID, "atenfuzz")
        monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, self.on_line)
        monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
        self.is_watching = True

    def on_line(self, code: CodeType, line: int) -> Any:
        if self.is_recording and code.co_filename.startswith(COMPILER):
            frames = []
            frame: FrameType | None = sys._getframe(1)
            while frame is not None:
                frames.append(frame)
                frame = frame.f_back
            place = zlib.crc32(f"{code.co_filename}:{line}".encode())
            self.by_owner[owner_among(frames)].append(place)
        return monitoring.DISABLE

    def take(self, owner: str) -> list[int]:
        return self.by_owner.pop(owner, [])

    def take_rest(self) -> list[int]:
        rest = [line for lines in self.by_owner.values() for line in lines]
        self.by_owner.clear()
        return rest
