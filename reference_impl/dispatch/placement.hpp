// The parameters that say where a result is kept or whence its randomness comes, not what it is.
// Any operator may have them, so no definition needs a slot for one.
#pragma once

#include <cstdint>
#include <optional>

#include "reference_impl/reference.hpp"

namespace atenfuzz::reference {

enum class Placement : std::uint8_t { Layout, Device, PinMemory, Generator };

std::optional<Placement> placement_of(const Parameter& parameter);

/// Declines the call unless it asks for a strided tensor in ordinary memory.
void admit(Placement placement, const Value& argument);

}  // namespace atenfuzz::reference
