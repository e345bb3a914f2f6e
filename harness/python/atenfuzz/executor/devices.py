"""Starts the target's device in the process that makes the calls, and collects its errors."""

import contextlib
import functools
import os
import time
import types
from collections.abc import Iterator

import torch

from .errors import describe_error
from .tensors import CPU, Json

#: As `kDeviceIsLost` in harness/execute/libtorch/adapter.hpp.
IS_LOST = "The device is unusable after this error."
#: Another worker may hold most of the device's memory for a moment.
SECONDS_TO_WAIT = 30


@contextlib.contextmanager
def driver_untouched() -> Iterator[None]:
    """Lets code ask how many GPUs there are without initialising CUDA, which no fork could use.

    Fake tensors ask, and so may any module as it is imported.
    """
    if not hasattr(torch._C, "_cuda_getDeviceCount"):
        yield
        return
    count_devices = torch._C._cuda_getDeviceCount

    @functools.cache
    def count_in_a_child() -> int:
        child = os.fork()
        if child == 0:
            count = 0
            try:
                count = count_devices()
            finally:
                os._exit(count)
        return max(0, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

    # The second counts them in C++, and matters only to a fake tensor that stands for a GPU's.
    stand_ins = {
        "_cuda_getDeviceCount": count_in_a_child,
        "_ensureCUDADeviceGuardSet": lambda: None,
    }
    originals = {name: getattr(torch._C, name) for name in stand_ins if hasattr(torch._C, name)}
    vars(torch._C).update({name: stand_ins[name] for name in originals})
    try:
        yield
    finally:
        vars(torch._C).update(originals)


def generator_on(device: torch.device) -> torch.Generator:
    """A backend that has no generator of its own draws from the CPU's."""
    try:
        return torch.Generator(device)
    except RuntimeError:
        return torch.Generator()


class Device:
    """A device other than the CPU."""

    def __init__(self, device: torch.device, memory_mb: int) -> None:
        self.device = device
        self.cap = memory_mb << 20
        self.byte: torch.Tensor | None = None
        # Python makes no tensor on a device that has no module.
        if device.type != "meta" and not hasattr(torch, device.type):
            torch._register_device_module(device.type, types.ModuleType(device.type))
        # The bounds assume float32's own precision, and 16-bit sums that are kept in float32.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    def start(self) -> str | None:
        """Creates the context, and gives why it could not."""
        for waited in range(SECONDS_TO_WAIT + 1):
            try:
                self.create_context()
            except Exception as error:
                why = str(error).partition("\n")[0]
                if "out of memory" not in why or waited == SECONDS_TO_WAIT:
                    return f"cannot start the device '{self.device}': {why}"
                time.sleep(1)
            else:
                break
        return None

    def create_context(self) -> None:
        self.byte = torch.empty(1, dtype=torch.uint8, device=self.device)
        self.synchronize()
        self.limit_memory(self.cap)

    def limit_memory(self, size: int) -> None:
        assert self.byte is not None
        if self.device.type == "cuda":
            total = torch.cuda.mem_get_info(self.byte.device)[1]
            torch.cuda.set_per_process_memory_fraction(min(1.0, size / total), self.byte.device)

    @contextlib.contextmanager
    def room_for(self, size: int) -> Iterator[None]:
        """Leaves a storage with huge gaps out of the cap, and gives its memory back afterwards."""
        self.limit_memory(self.cap + size)
        try:
            yield
        finally:
            # The call's own error has told of a device that is unusable.
            with contextlib.suppress(RuntimeError):
                torch.cuda.empty_cache()
                self.limit_memory(self.cap)

    def synchronize(self) -> None:
        assert self.byte is not None
        # A launch that CUDA refused, and that nobody checked, shows only at the next launch.
        if self.device.type == "cuda":
            self.byte.fill_(1)
        if self.device.type != "meta":
            self.byte.to(CPU)

    def pending_error(self) -> Json | None:
        """Waits for the device, and describes any error that earlier work there has left."""
        try:
            self.synchronize()
        except RuntimeError as error:
            described = describe_error(error)
        else:
            return None
        try:
            self.synchronize()
        except RuntimeError:
            described["message"] += "\n" + IS_LOST
        return described

    def describe_error(self, error: Exception) -> Json:
        """Prefers a pending error of the device, since a library says only that it failed."""
        if pending := self.pending_error():
            return pending
        described = describe_error(error)
        if self.device.type == "cuda" and isinstance(error, torch.cuda.OutOfMemoryError):
            # With this much free, it is the cap that was reached and not the end of the memory.
            is_capped = torch.cuda.mem_get_info(self.device.index)[0] >= self.cap
            described["outcome"] = "out-of-memory" if is_capped else "unsupported"
        return described
