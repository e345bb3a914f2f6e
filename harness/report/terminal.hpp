// Writing to a terminal: colour where it is wanted, and nothing else that a terminal would obey.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/support/json.hpp"

namespace atenfuzz {

/// The values are ANSI's.
enum class Colour : std::uint8_t { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33 };

/// The text alone, unless standard output is a terminal and `NO_COLOR` is not set.
std::string paint(Colour colour, std::string_view text);

/// As `printable`, and valid UTF-8 too.
std::string inert(std::string_view text);

/// A string without its quotes, or any other value as JSON, made inert.
std::string inert_value(const Json& value);

}  // namespace atenfuzz
