// Reads what the adapter gives back: the result of a call.
#pragma once

#include <span>

#include "harness/case/observation.hpp"
#include "harness/execute/libtorch/adapter.hpp"
#include "harness/execute/libtorch/arguments.hpp"
#include "harness/execute/libtorch/dtype_codes.hpp"

namespace atenfuzz {

/// Fills in what the call showed. In a program, the observation has its `before` already.
void read_result(const adapter::Result& result, const Schema& schema,
                 std::span<const Arguments::Source> sources, const DTypeCodes& codes,
                 Observation& observed);

/// `first_held` has the position among `held` at which each row begins.
Snapshot read_snapshot(adapter::Values held, std::span<const std::size_t> first_held,
                       const DTypeCodes& codes);

/// A call that an operator makes of another. Nothing if a case cannot hold its arguments.
std::optional<Call> read_inner_call(const Schema& schema, adapter::Values arguments,
                                    const DTypeCodes& codes);

void read_backward(const adapter::Result& result, const DTypeCodes& codes, Observation& outcome);

}  // namespace atenfuzz
