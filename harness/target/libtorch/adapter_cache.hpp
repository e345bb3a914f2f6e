// Compiles the adapter once for each installation.
#pragma once

#include "harness/target/libtorch/installation.hpp"

namespace atenfuzz {

/// The adapter's shared library. `CXX` chooses the compiler; by default it is the program's own.
Path compiled_adapter(const Installation& installation);

}  // namespace atenfuzz
