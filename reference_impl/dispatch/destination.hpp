// The rules for writing a result to an `out=` or in-place argument.
#pragma once

#include <span>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/release.hpp"
#include "reference_impl/core/value.hpp"
#include "reference_impl/dispatch/binding.hpp"

namespace atenfuzz::reference {

/// Whether writing to a destination, in the shape that it has, may change another argument.
bool has_hazardous_destination(const Binding& binding, std::span<const Value> arguments);

/// Turns the outputs of the functional form into what the call's destinations must hold.
void write_to_destinations(const Binding& binding, std::span<const Value> arguments,
                           Release release, Outputs& outputs);

}  // namespace atenfuzz::reference
