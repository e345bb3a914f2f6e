// Cases as JSON, in the format of docs/cases.md.
#pragma once

#include "harness/case/case.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// An element, with as few digits as tell it from its neighbours in that dtype.
Json to_json(DType dtype, const Number& number);

Json to_json(const Value& value);

/// Arguments that have their default value are left out.
Json to_json(const Case& test_case);

}  // namespace atenfuzz
