// Reads what the adapter gives back: values, schemas and the result of a call.
#pragma once

#include <span>

#include "harness/case/observation.hpp"
#include "harness/execute/libtorch/adapter.hpp"
#include "harness/execute/libtorch/arguments.hpp"
#include "harness/execute/libtorch/dtype_codes.hpp"

namespace atenfuzz {

Schema read_schema(const adapter::Schema& described, const DTypeCodes& codes);

Observation read_outcome(const adapter::Result& result, const Schema& schema,
                         std::span<const Arguments::Source> sources, const DTypeCodes& codes);

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Observation& outcome);

}  // namespace atenfuzz
