// Reads a schema as LibTorch prints it. The adapter, peers and findings all give theirs that way.
#pragma once

#include <optional>
#include <string_view>

#include "harness/case/schema.hpp"

namespace atenfuzz {

/// Nothing if the text is not a schema.
std::optional<Schema> parse_schema(std::string_view text);

}  // namespace atenfuzz
