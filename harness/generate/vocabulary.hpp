// The values that an argument of a given name takes, where its type does not say.
#pragma once

#include <span>
#include <string_view>

#include "harness/case/schema.hpp"

namespace atenfuzz {

/// The valid strings. There is always one.
std::span<const std::string_view> words_for(const Schema& schema, const Parameter& parameter);

/// Typical valid numbers, or none if any will do.
std::span<const double> numbers_for(const Schema& schema, const Parameter& parameter);

/// Whether an argument holds the names of dims, which old releases have and a case's tensors lack.
bool holds_dim_names(const Parameter& parameter);

/// Whether a flag asks for something that a call on the CPU cannot have, such as pinned memory.
bool needs_other_backend(const Parameter& parameter);

}  // namespace atenfuzz
