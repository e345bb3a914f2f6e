"""Puts each block of LibTorch's CPU allocator beside unmapped memory.

Python cannot be called back while a tensor is being freed, since an exception may be under way. So
no block is ever freed. Instead the process is replaced when it has allocated enough.
"""

import ctypes
import mmap
from collections.abc import Callable
from typing import NoReturn

from .tensors import MAP_NORESERVE

ALIGNMENT = 64
GUARD_BYTES = 4 << 20
#: The most that is filled, at each end of a block.
FILLED_BYTES = 1 << 20
#: A process may have 65,000 mappings, and a block takes two.
MOST_BLOCKS = 10_000
MOST_BYTES = 32 << 20

Address = ctypes.c_size_t
libc = ctypes.CDLL(None)
libc.mmap.restype, libc.mmap.argtypes = Address, [Address] * 6


class GuardedMemory:
    def __init__(self, on_failure: Callable[[], NoReturn]) -> None:
        self.on_failure = on_failure
        self.fill = 0
        self.guard_in_front = False
        self.margins: list[tuple[int, int]] = []
        self.mapped: list[range] = []
        self.bytes = 0
        # A `c10::Allocator`, laid out by hand. `allocate` is its third virtual function, and
        # `raw_deleter` its fourth or fifth by release.
        self.never_free = ctypes.cast(libc.getpid, ctypes.c_void_p).value or 0
        allocate = ctypes.CFUNCTYPE(Address, Address, Address, Address)(self.allocate)
        deleter = ctypes.CFUNCTYPE(Address)(lambda: self.never_free)
        functions = [ctypes.cast(it, ctypes.c_void_p) for it in (allocate, deleter, deleter)]
        table = (ctypes.c_void_p * 5)(None, None, *functions)
        self.allocator = ctypes.pointer(ctypes.pointer(table)), functions
        libc10 = ctypes.CDLL("libc10.so")
        libc10._ZN3c1015SetCPUAllocatorEPNS_9AllocatorEh(self.allocator[0], 255)

    def allocate(self, data_ptr: int, _: int, size: int) -> int:
        """A `DataPtr` is an address, a deleter, the deleter's argument and a device."""
        block = self.block_of(size) if size else 0
        (Address * 4).from_address(data_ptr)[:] = [block, self.never_free, block, 0xFF00]
        return data_ptr

    def block_of(self, size: int) -> int:
        length = size + -size % mmap.PAGESIZE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANON | MAP_NORESERVE
        first: int = (
            libc.mmap(0, length + 2 * GUARD_BYTES, 0, flags, -1, 0) if size < 1 << 40 else 0
        )
        pages = first + GUARD_BYTES
        if not 0 < first < 1 << 63 or libc.mprotect(Address(pages), Address(length), 3) != 0:
            self.on_failure()  # no C++ exception can be thrown from here
        filled = min(length, FILLED_BYTES)
        for part in {pages, pages + length - filled}:
            ctypes.memset(part, self.fill, filled)
        start = pages if self.guard_in_front else (pages + length - size) // ALIGNMENT * ALIGNMENT
        self.margins += (pages, start - pages), (start + size, pages + length - start - size)
        self.mapped.append(range(first, pages + length + GUARD_BYTES))
        self.bytes += length
        return start

    def prepare(self, fill: int, guard_in_front: bool) -> None:
        self.fill, self.guard_in_front, self.margins = fill, guard_in_front, []

    def has_stray_write(self) -> bool:
        return any(ctypes.string_at(*it).strip(bytes([self.fill])) for it in self.margins)

    def is_guard(self, address: int) -> bool:
        return any(address in it for it in self.mapped)

    def is_full(self) -> bool:
        return len(self.mapped) > MOST_BLOCKS or self.bytes > MOST_BYTES
