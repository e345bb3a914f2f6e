"""Reads the stack of C and C++ frames from inside a signal handler."""

import ctypes
import os

STACK_DEPTH = 96

libc = ctypes.CDLL(None)


class Place(ctypes.Structure):
    """`Dl_info`."""

    _fields_ = (("file", ctypes.c_char_p), ("base", ctypes.c_size_t), ("symbol", ctypes.c_long * 2))


def native_stack() -> list[tuple[str, int]]:
    """In a signal handler, the file and offset of each frame from the faulting one outwards."""
    addresses = (ctypes.c_size_t * STACK_DEPTH)()
    frames: list[tuple[str, int]] = []
    is_below_handler = False
    for address in addresses[: libc.backtrace(addresses, STACK_DEPTH)]:
        place = Place()
        if not libc.dladdr(ctypes.c_size_t(address), ctypes.byref(place)):
            continue
        if is_below_handler:
            # A return address is just past its call.
            frames.append((os.fsdecode(place.file), address - place.base - bool(frames)))
        is_below_handler |= b"/libc." in place.file  # the kernel's trampoline
    return frames
