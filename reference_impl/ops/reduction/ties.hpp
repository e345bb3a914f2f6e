// Outputs of values and their indices, where an index may point at any of several equal elements.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// What a kernel returns for an element that ties leave open.
ATENFUZZ_HOST_DEVICE inline Element tied(DType dtype) {
  return unspecified(dtype, Exemption::TiedIndices);
}

ATENFUZZ_HOST_DEVICE inline Element index_unless_tied(std::int64_t index, bool is_tied) {
  return is_tied ? tied(DType::Int64) : whole(DType::Int64, index);
}

/// Hands the `tied` elements to `Outputs::check`.
ExpectedTensor with_ties_checked(ExpectedTensor output);

Violation violation_at(std::string_view rule, std::int64_t position);

/// One element of an output of indices along a dimension of the input.
struct ReturnedIndex {
  Line line;  // of the input
  std::int64_t index;
  std::int64_t place;  // the output's own coordinate along the dimension
};

/// Gives the rule that an index breaks, or nothing.
using IndexRule = std::string_view (*)(const ReturnedIndex&);

/// The outputs, with a check that each index points at its value and keeps `rule`, if there is one.
/// They have the rank of `self`, or lack the dimension `axis`.
Outputs values_with_indices(const Tensor& self, int axis, ExpectedTensor values,
                            ExpectedTensor indices, IndexRule rule = nullptr);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
