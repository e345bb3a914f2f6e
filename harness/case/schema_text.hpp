// Reads a schema as LibTorch prints it, which is how a finding stores its own.
#pragma once

#include <optional>
#include <string_view>

#include "harness/case/schema.hpp"

namespace atenfuzz {

/// Its parameters and returns, if the text is a schema of the overload `op`.
std::optional<Schema> parse_schema(std::string_view text, const std::string& op);

}  // namespace atenfuzz
