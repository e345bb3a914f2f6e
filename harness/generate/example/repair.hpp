// Mends a refused call by what its error says.
#pragma once

#include "harness/generate/example/domain.hpp"

namespace atenfuzz {

/// The example with any one size changed, though the domain may hold it fixed. An error such as
/// "got 4, expected 18" then tells which other sizes must follow. The result may still be refused.
Call with_any_size_changed(const Domain& domain, const Probe& probe, Rng& rng);

}  // namespace atenfuzz
