// Cases as JSON, in the format of docs/cases.md.
#pragma once

#include "harness/case/case.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// An element, with as few digits as tell it from its neighbours in that dtype.
Json to_json(DType dtype, const Number& number);

/// It holds no reference.
Json to_json(const Value& value);

/// What becomes of the arguments that have their default value.
enum class Defaults : std::uint8_t { LeftOut, Written };

/// A program is in format 2, and one call in format 1.
Json to_json(const Case& test_case, Defaults defaults = Defaults::LeftOut);

}  // namespace atenfuzz
