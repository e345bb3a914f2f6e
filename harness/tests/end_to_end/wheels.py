"""Python environments and packages, which are kept in atenfuzz's cache."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from support import TIMEOUT_SECONDS, cache_folder

# PyTorch's CUDA wheels come to several GB.
INSTALL_SECONDS = 3600
NEWEST_TORCH = "torch==2.16.0"


def wheel_environment(name: str, *requirements: str) -> Path:
    """The folder of an environment with these arguments of `pip install`, made on first use."""
    # An environment links to the Python that made it, so a new toolchain needs a new one.
    key = hashlib.sha256("\0".join([sys.base_prefix, *requirements]).encode()).hexdigest()[:12]
    folder = cache_folder() / "wheels" / f"{name}-{key}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            install = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
            subprocess.run([*install, *requirements], check=True, timeout=INSTALL_SECONDS)
            (folder / ".complete").touch()
    return folder


def newest_release() -> Path:
    """An environment with the newest PyTorch that is tested, from PyPI."""
    return wheel_environment("torch", NEWEST_TORCH, "numpy")


def newest_release_with_onnx() -> Path:
    packages = ["onnx==1.24.0", "onnxscript==0.7.2", "onnxruntime==1.32.0"]
    return wheel_environment("onnx", NEWEST_TORCH, *packages)


def installed(folder, *command):
    """Runs a command that fills the folder, unless it has already succeeded."""
    if not (folder / ".complete").exists():
        subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)
        (folder / ".complete").touch()
    return folder
