// Refuses to work under a `ulimit` that would make a sound call fail, and pass for a finding.
#pragma once

#include <cstdint>

namespace atenfuzz {

/// The bytes that `ulimit -d` counts in this process.
std::uint64_t data_bytes();

/// Throws, and says what is needed, unless this process may allocate `memory_mb` more and map
/// `mapped_mb` besides.
void require_memory(std::int64_t memory_mb, std::int64_t mapped_mb = 0);

/// The same for address space alone, in a worker whose data has its own cap.
void require_address_space(std::int64_t mapped_mb);

/// The same for the stack that kernels expect.
void require_stack();

}  // namespace atenfuzz
