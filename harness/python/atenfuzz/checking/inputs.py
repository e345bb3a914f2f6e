"""The tensors that a function is given, and what it has done to them."""

import ctypes
import mmap

import torch

from ..executor.tensors import CPU, Json, owner_of, view_of, with_flags

#: As PyTorch aligns its own blocks.
ALIGNMENT = 64
#: As a float it is NaN.
MARGIN = b"\xff"
libc = ctypes.CDLL(None)


def bytes_of_storage(tensor: torch.Tensor) -> bytes:
    flat = torch.empty(0, dtype=torch.uint8, device=tensor.device)
    flat = flat.set_(tensor.untyped_storage()).cpu()
    return ctypes.string_at(flat.data_ptr(), flat.numel()) if flat.numel() else b""


class GuardedBlock:
    """Bytes that end at an unmapped page, but for their alignment, with margins on both sides."""

    def __init__(self, contents: bytes) -> None:
        size = len(contents) + -len(contents) % ALIGNMENT
        self.end = size + ALIGNMENT + -(size + ALIGNMENT) % mmap.PAGESIZE
        self.start, self.size = self.end - size, len(contents)
        self.memory = mmap.mmap(-1, self.end + mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
        self.memory[: self.end] = MARGIN * self.start + contents.ljust(size, MARGIN)
        self.owner = torch.frombuffer(
            self.memory, dtype=torch.uint8, count=self.size, offset=self.start
        )
        libc.mprotect(ctypes.c_size_t(self.owner.data_ptr() + size), mmap.PAGESIZE, 0)

    def has_intact_margins(self) -> bool:
        margins = self.memory[: self.start] + self.memory[self.start + self.size : self.end]
        return not margins.strip(MARGIN)


class Input:
    def __init__(self, spec: Json, storage: bytes, device: torch.device, is_guarded: bool) -> None:
        self.spec = spec
        self.storage = storage
        can_be_guarded = storage and device == CPU and "origin" not in spec
        self.block = GuardedBlock(storage) if is_guarded and can_be_guarded else None
        plain = view_of(self.block.owner, spec) if self.block else owner_of(spec, storage, device)
        self.tensor = with_flags(plain, spec, may_require_grad=True)
        self.remember()

    def remember(self) -> None:
        self.storage = bytes_of_storage(self.tensor)
        self.layout = self.tensor.shape, self.tensor.stride()
        self.version = self.tensor._version

    def fill_gaps(self) -> None:
        """Fills the storage between the elements with `MARGIN`."""
        if 0 not in self.tensor.stride() and self.tensor.numel() > 0:
            values = self.tensor.detach().clone()
            self.tensor.untyped_storage().fill_(ord(MARGIN))
            self.tensor.detach().copy_(values)
            self.remember()

    def make_contiguous(self) -> None:
        copy = self.tensor.detach().clone(memory_format=torch.contiguous_format)
        self.tensor = copy.requires_grad_(self.tensor.requires_grad)
        self.remember()

    def was_resized(self) -> bool:
        return bool(self.tensor.shape != self.layout[0] and self.layout[0].numel() > 0)

    def was_written(self) -> bool:
        return self.tensor._version != self.version or self.has_changed()

    def has_changed(self) -> bool:
        layout = self.tensor.shape, self.tensor.stride()
        return layout != self.layout or bytes_of_storage(self.tensor) != self.storage

    def has_stray_write(self) -> bool:
        """Whether a byte has changed in the margins, or between the elements of a view."""
        if self.block and not self.block.has_intact_margins():
            return True
        now = bytes_of_storage(self.tensor)
        is_view = self.spec.keys() & {"strides", "offset"} and 0 not in self.tensor.stride()
        if not is_view or now == self.storage or list(self.tensor.shape) != self.spec["shape"]:
            return False
        updated = owner_of(self.spec, self.storage, CPU).copy_(self.tensor.detach())
        return bytes_of_storage(updated) != now
