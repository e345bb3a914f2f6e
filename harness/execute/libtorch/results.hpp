// Reads what the adapter gives back: the result of a call.
#pragma once

#include <span>

#include "harness/case/observation.hpp"
#include "harness/execute/libtorch/adapter.hpp"
#include "harness/execute/libtorch/arguments.hpp"
#include "harness/execute/libtorch/dtype_codes.hpp"

namespace atenfuzz {

Observation read_observation(const adapter::Result& result, const Schema& schema,
                             std::span<const Arguments::Source> sources, const DTypeCodes& codes);

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Observation& outcome);

}  // namespace atenfuzz
