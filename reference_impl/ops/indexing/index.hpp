// The checks on an index tensor that gather and scatter share. They follow the documentation, and
// ATen's ScatterGatherChecks.h where that is silent.
#pragma once

#include <cstdint>

#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Whether every element of an integer tensor is at least zero and below `size`.
bool all_below(const Tensor& index, std::int64_t size);

/// Rejects an index that cannot address `self` along `dim`. An empty index is never wrong.
void check_index(const Call& call, const Tensor& self, int dim, const Tensor& index);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
