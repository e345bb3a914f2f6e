// Cases and outcomes as JSON, in the format of docs/cases.md.
#pragma once

#include "harness/case/case.hpp"
#include "harness/case/observation.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// Of each output, in a report.
inline constexpr std::int64_t kMaxReportedElements = 256;

/// A finite number, or "nan", "inf" or "-inf".
Json real_to_json(double value);

/// An element, with as few digits as tell it from its neighbours in that dtype.
Json to_json(DType dtype, const Number& number);

Json to_json(const Value& value);

/// Arguments that have their default value are left out.
Json to_json(const Case& test_case);

/// Long outputs are cut short: a report needs only the element that is wrong.
Json to_json(const Observation& outcome);

}  // namespace atenfuzz
