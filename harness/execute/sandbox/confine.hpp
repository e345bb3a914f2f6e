// Keeps what a worker does from reaching the user's files, terminal or memory.
#pragma once

#include <cstdint>

#include "harness/support/files.hpp"

namespace atenfuzz {

/// Moves this process into `scratch`, silences it, turns core dumps off, and lets it allocate at
/// most `memory_mb` more than it has. Throws if a `ulimit` allows less.
void confine(const Path& scratch, std::int64_t memory_mb);

}  // namespace atenfuzz
