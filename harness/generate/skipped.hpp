// The overloads that no sweep calls.
#pragma once

#include <optional>
#include <string>

#include "harness/case/catalog.hpp"

namespace atenfuzz {

/// Whether it takes only sparse, quantized or nested tensors, and a program can give it one.
inline bool is_for_special_tensors(const Schema& schema) {
  return !schema.has_kernel && schema.has_special_kernel && !schema.parameters.empty() &&
         schema.parameters.front().type.text == "Tensor";
}

std::optional<std::string> why_skipped(const Schema& schema, const Catalog& catalog,
                                       bool makes_special_tensors = true);

/// The overloads that are not skipped. Throws if that leaves none.
std::vector<const Schema*> testable(std::vector<const Schema*> overloads, const Catalog& catalog,
                                    bool makes_special_tensors = true);

}  // namespace atenfuzz
