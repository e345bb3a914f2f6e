"""Inductor's settings, its C++ compiler and its files."""

import contextlib
import ctypes
import functools
import importlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from .. import Options, require
from .kernels import Kernels

#: A kernel's files are kept this long, since minimizing asks for the same kernel again.
SECONDS_KEPT = 300
#: conda-forge's PyTorch has SLEEF as a library of its own, to which Inductor does not link. Its
#: test of the vector instructions then fails, and it silently writes scalar code.
SLEEF = Path(sys.prefix, "lib", "libsleef.so")
#: harness/report/reproducer/compiled_script.cpp looks for this in a finding's `build`.
SLEEF_NOTE = "SLEEF preloaded"


def use_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["TMPDIR"] = tempfile.tempdir = os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder)
    cache_dir = importlib.import_module("torch._inductor.codecache").cache_dir
    getattr(cache_dir, "cache_clear", lambda: None)()  # old releases remember it


@contextlib.contextmanager
def sleef_preloaded() -> Iterator[None]:
    """Also for the processes in which Inductor tries the vector instructions."""
    before = os.environ.get("LD_PRELOAD", "")
    if SLEEF.exists():
        ctypes.CDLL(str(SLEEF), ctypes.RTLD_GLOBAL)
        os.environ["LD_PRELOAD"] = f"{before} {SLEEF}"
        os.environ.setdefault("CPATH", str(Path(sys.prefix, "include")))  # for sleef.h
    try:
        yield
    finally:
        os.environ["LD_PRELOAD"] = before


class Inductor:
    def __init__(self, options: Options) -> None:
        self.device = options.device
        # The precompiled header takes 150 MB and many seconds, so each installation keeps one.
        lasting = Path(options.cache)
        lasting.mkdir(parents=True, exist_ok=True)
        os.environ["TMPDIR"] = tempfile.tempdir = str(lasting)
        use_folder(lasting)
        # Two graphs are never the same, so these caches would only cost time and space.
        for module, name in (
            ("torch._inductor.config", "fx_graph_cache"),
            ("torch._functorch.config", "enable_autograd_cache"),
        ):
            if hasattr(config := importlib.import_module(module), name):
                setattr(config, name, False)
        # Inductor spends two fifths of its time on this pure function, mostly of the same indices.
        sympy = importlib.import_module("sympy")
        vars(sympy)["simplify"] = functools.lru_cache(maxsize=1 << 16, typed=True)(sympy.simplify)
        self.kernels = Kernels()

    def start(self) -> str:
        """Exits unless Inductor can make its best kernels here, and says which those are."""
        if self.device != "cpu":
            require("Inductor on this device", "triton")
            return "Triton"
        compiler = os.environ.get("CXX", "g++")
        if not shutil.which(compiler):
            sys.exit(
                f"atenfuzz: Inductor needs the C++ compiler {compiler!r}; install g++, or set CXX"
            )
        try:
            importlib.import_module("torch.utils.cpp_extension")
        except ModuleNotFoundError as error:
            sys.exit(
                f"atenfuzz: Inductor needs {error.name}; "
                f"run: {sys.executable} -m pip install 'setuptools<70'"
            )
        has_own_module = importlib.util.find_spec("torch._inductor.cpu_vec_isa")
        module = "torch._inductor." + ("cpu_vec_isa" if has_own_module else "codecache")
        with sleef_preloaded():
            instructions = importlib.import_module(module).pick_vec_isa()
        if not instructions and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            sys.exit(
                f"atenfuzz: Inductor cannot build vector code with {compiler!r}, so it would test "
                "only scalar kernels; install a newer g++, or set ATEN_CPU_CAPABILITY=default"
            )
        kernels = f"{instructions} kernels" if instructions else "scalar kernels"
        return f"{kernels}, {SLEEF_NOTE}" if SLEEF.exists() else kernels

    def tidy(self) -> None:
        """In a worker's folder, which goes with the run. Other workers write and delete there."""
        folder = Path.cwd() / "inductor"
        use_folder(folder)
        for parent, _, names in os.walk(folder):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    if (file := Path(parent, name)).stat().st_mtime < time.time() - SECONDS_KEPT:
                        file.unlink()
