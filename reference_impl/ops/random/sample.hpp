// What is known of a random tensor: its dtype, its shape and the values that can be drawn.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <string_view>

#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A parameter of a distribution: a tensor, or one float for all elements.
struct RealOperand : Operand {};

template <>
struct Reader<RealOperand> {
  static constexpr std::string_view kTypes = "Tensor|float";
  static constexpr bool kIsOptional = false;
  static RealOperand read(const Value& value) { return {Operand(value)}; }
};

/// The values that one element, or each part of a complex one, can have.
struct Support {
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;
  bool is_whole = false;
};

/// Elements that are left to a check.
ExpectedTensor drawn(const Blank& blank);

Violation violation_at(std::string_view rule, const View& output, std::int64_t position);

/// Outputs each of whose elements is in the support for its index. A NaN is in none but one that
/// has a NaN for a limit, which stands for parameters that decide nothing.
Outputs sample(const Blank& blank, std::function<Support(const Index&)> support);
Outputs sample(const Blank& blank, const Support& support);

/// A parameter's elements, for a check to read at the indices of the sample.
View parameter_view(const Operand& parameter, Sizes shape);

/// Rejects the call unless each element, as a real number, passes the test.
void require_each(const Operand& operand, bool (*test)(double), std::string_view broken_rule);

inline bool is_probability(double p) { return 0 <= p && p <= 1; }

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
