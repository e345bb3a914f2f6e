"""Guard pages, canaries and filled memory, from the preloaded guards.c."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_library = ctypes.CDLL(None)
_library.guards_arm.argtypes = [ctypes.c_bool, ctypes.c_ubyte]
_library.guards_arm.restype = ctypes.c_bool
_library.guards_allocate.argtypes = [ctypes.c_size_t, ctypes.c_size_t]
_library.guards_allocate.restype = ctypes.c_void_p
_library.guards_damaged.restype = ctypes.c_bool
_alignment = ctypes.c_size_t.in_dll(_library, "guards_alignment")
_vectors = ctypes.c_bool.in_dll(_library, "guards_vectors")


@dataclass(frozen=True)
class Guards:
    at_front: bool = False
    #: The byte that findings are recorded with, which shows in some of their values.
    fill: int = 0x4B
    #: Guards C++'s own allocations too, which shows a read past the end of an `int[]` argument.
    vectors: bool = False

    def arm(self) -> None:
        """Applies to every tensor that this process allocates from now on."""
        _vectors.value = self.vectors
        if not _library.guards_arm(self.at_front, self.fill):
            raise OSError("cannot reserve address space for guard pages")


def damaged() -> bool:
    """Whether a byte beside a guarded block has been overwritten."""
    return bool(_library.guards_damaged())


def zeroed_buffer(size: int, alignment: int) -> "ctypes.Array[ctypes.c_char] | None":
    """Guarded memory for a NumPy array, or None if guards are off."""
    address = _library.guards_allocate(size, alignment)
    if address is None:
        return None
    ctypes.memset(address, 0, size)
    return (ctypes.c_char * size).from_address(address)


@contextmanager
def aligned_to(size: int) -> Iterator[None]:
    """Aligns guarded tensors as a slice is, so that no slack hides a short overrun."""
    _alignment.value = size
    try:
        yield
    finally:
        _alignment.value = 0
