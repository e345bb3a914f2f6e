// A baseline in processes of its own, since two installations of LibTorch cannot share one.
#pragma once

#include <memory>

#include "harness/campaign/setup.hpp"

namespace atenfuzz {

/// `options` are the run's. Call it before the target is loaded.
std::unique_ptr<Baseline> start_baseline(const TestOptions& options);

}  // namespace atenfuzz
