// Reads what the adapter gives back: values, schemas and the result of a call.
#pragma once

#include <span>

#include "harness/case/outcome.hpp"
#include "harness/target/libtorch/adapter.hpp"
#include "harness/target/libtorch/arguments.hpp"
#include "harness/target/libtorch/dtype_codes.hpp"

namespace atenfuzz {

Schema read_schema(const adapter::Schema& described, const DTypeCodes& codes);

Outcome read_outcome(const adapter::Result& result, const Schema& schema,
                     std::span<const Arguments::Source> sources, const DTypeCodes& codes);

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Outcome& outcome);

}  // namespace atenfuzz
