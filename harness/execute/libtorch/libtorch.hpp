// The main target: an installed LibTorch, loaded into this process through the adapter.
#pragma once

#include <memory>

#include "harness/execute/target.hpp"

namespace atenfuzz {

/// Two releases cannot share a process, so this works once.
std::unique_ptr<Target> open_libtorch(const TargetOptions& options);

}  // namespace atenfuzz
