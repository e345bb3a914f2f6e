// Whether two backends say the same of a call. The harness's tests use it too.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "reference_impl/core/answer.hpp"

namespace atenfuzz::reference::testing {

/// The backends' maths libraries differ, so bounded elements need only allow a common value.
inline bool agree(const Expectation& a, const Expectation& b) {
  const auto gap = [](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : x - y;
  };
  if (a.kind != b.kind) return false;
  if (a.kind == Expectation::Kind::Checked) return true;
  if (a.kind == Expectation::Kind::Unspecified) return a.exemption == b.exemption;
  if (a.kind == Expectation::Kind::ExactSign && a.value.real == 0 &&
      std::signbit(a.value.real) != std::signbit(b.value.real)) {
    return false;
  }
  return a.value.integer == b.value.integer &&
         std::hypot(gap(a.value.real, b.value.real), gap(a.value.imag, b.value.imag)) <=
             a.bound + b.bound;
}

inline std::optional<std::string> disagreement(const Outputs& a, const Outputs& b) {
  if (a.may_reject != b.may_reject) return "whether a rejection passes";
  if (!a.check != !b.check) return "whether there is a check";
  if (a.tensors.size() != b.tensors.size()) return "the number of outputs";
  for (std::size_t i = 0; i < a.tensors.size(); ++i) {
    const ExpectedTensor& x = a.tensors[i];
    const ExpectedTensor& y = b.tensors[i];
    const std::string output = "output " + std::to_string(i);
    if (x.dtype != y.dtype) return "the dtype of " + output;
    if (x.shape != y.shape) return "the shape of " + output;
    const auto at = std::ranges::mismatch(x.elements, y.elements, agree).in1;
    if (at != x.elements.end()) {
      return "element " + std::to_string(at - x.elements.begin()) + " of " + output;
    }
  }
  return std::nullopt;
}

/// The first thing in which two answers differ, if any.
inline std::optional<std::string> disagreement(const Answer& a, const Answer& b) {
  if (a.index() != b.index()) return "the kind of answer";
  if (const auto* outputs = std::get_if<Outputs>(&a)) {
    return disagreement(*outputs, std::get<Outputs>(b));
  }
  const auto* rejection = std::get_if<Rejection>(&a);
  if (rejection != nullptr && rejection->rule != std::get<Rejection>(b).rule) return "the rule";
  return std::nullopt;
}

}  // namespace atenfuzz::reference::testing
