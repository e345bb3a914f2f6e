// Compiles the adapter once for each installation.
#pragma once

#include "harness/execute/libtorch/installation.hpp"

namespace atenfuzz {

/// The adapter's shared library. `CXX` chooses the compiler; by default it is the program's own.
Path compiled_adapter(const Installation& installation);

/// The one that adapters are compiled with: `CXX`, or the one that built this program.
std::string compiler();

}  // namespace atenfuzz
