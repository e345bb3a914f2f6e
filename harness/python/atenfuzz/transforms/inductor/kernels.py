"""Gives the C++ compiler all the kernels of a graph in one file.

Most of its time goes into starting and into reading headers, whatever the kernel. The code and the
flags stay Inductor's. A program that is compiled alone, as a finding is, takes Inductor's own way.
"""

import ctypes
import importlib
import re
from typing import Any

from .. import Function

DEFINITION = re.compile(r"\bkernel(?=\()")


class Kernels:
    def __init__(self) -> None:
        self.are_joined = False
        self.waiting: list[Kernel] = []
        codecache = importlib.import_module("torch._inductor.codecache")
        self.bindings: Any = getattr(codecache, "CppPythonBindingsCodeCache", None)
        if not importlib.util.find_spec("torch._inductor.async_compile"):
            return  # before PyTorch 2.4
        compiler = importlib.import_module("torch._inductor.async_compile").AsyncCompile
        alone = compiler.cpp_pybinding

        def cpp_pybinding(owner: Any, types: list[str], source: str) -> Any:
            if not self.are_joined:
                self.waiting.clear()
                return alone(owner, types, source)
            self.waiting.append(Kernel(self, types, source))
            return self.waiting[-1]

        compiler.cpp_pybinding = cpp_pybinding

    def build(self) -> None:
        kernels, self.waiting = self.waiting, []
        definitions = cases = ""
        for number, kernel in enumerate(kernels):
            definitions += DEFINITION.sub(f"kernel{number}", kernel.source, count=1)
            arguments = (f"*({kind}*)(slots + {8 * i})" for i, kind in enumerate(kernel.types))
            cases += f"case {number}: return kernel{number}({', '.join(arguments)});\n"
        entry = self.bindings.load_pybinding(
            ["int64_t", "int64_t"],
            f'{definitions}\nextern "C" void kernel(int64_t number, int64_t slots) {{\n'
            f"switch (number) {{\n{cases}}}\n}}\n",
        )
        for number, kernel in enumerate(kernels):
            kernel.built = entry, number


class Slot(ctypes.Union):
    _fields_ = (("integer", ctypes.c_int64), ("real", ctypes.c_float))


class Kernel:
    """Is built, with all the others that are waiting, when it is first called."""

    def __init__(self, kernels: Kernels, types: list[str], source: str) -> None:
        self.kernels = kernels
        self.types = types
        self.source = source
        self.built: tuple[Function, int] | None = None

    def __call__(self, *arguments: Any) -> None:
        if self.built is None:
            if self not in self.kernels.waiting:
                self.kernels.waiting.append(self)
            self.kernels.build()
        assert self.built is not None
        slots = (Slot * len(arguments))()
        for slot, kind, argument in zip(slots, self.types, arguments, strict=True):
            if kind.endswith("float"):
                slot.real = argument
            else:
                slot.integer = argument.data_ptr() if kind.endswith("*") else argument
        entry, number = self.built
        entry(number, ctypes.addressof(slots))
