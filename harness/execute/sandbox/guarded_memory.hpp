// Memory that sits against an unmapped page, so that an overrun faults in a stock build.
// There is one pool in a process, because LibTorch has one allocator.
#pragma once

#include <cstddef>
#include <cstdint>

namespace atenfuzz::guarded_memory {

/// The end of each block that touches the guard. The other end has a canary.
enum class Side : std::uint8_t { Back, Front };

/// Applies to later allocations. `fill` is what they hold at first.
void configure(Side side, std::byte fill);

/// Null if the process is at its memory limit. A block with a large `alignment` may end short of
/// the guard; the gap has a canary too.
std::byte* allocate(std::size_t size, std::size_t alignment) noexcept;
/// A block of many megabytes that holds zeros, and costs only the pages that are touched. The
/// memory limit does not count it. Null if there is no address space for it.
std::byte* reserve(std::size_t size, std::size_t alignment) noexcept;

void release(void* block) noexcept;

/// Whether a block released since the last time this was asked had a damaged canary.
bool take_canary_damage();

/// Whether the address is in the guard page of a live block. Safe in a signal handler.
bool is_guard(const void* address) noexcept;

}  // namespace atenfuzz::guarded_memory
