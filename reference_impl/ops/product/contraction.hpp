// Sums of products over labelled dimensions, as in Einstein's notation.
#pragma once

#include <optional>
#include <vector>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A tensor with a label for each dimension. Dimensions that share a label share their index, and
/// broadcast.
struct Labelled {
  Tensor tensor;
  Integers labels;
  bool is_conjugated = false;
};

/// The rest of `beta · input + alpha · product`. The input broadcasts to the product.
struct Addend {
  Tensor input;
  Scalar beta = Scalar::one();
  Scalar alpha = Scalar::one();
};

/// The product of one or more factors, summed over the labels that are not `kept`.
ExpectedTensor contract(Call& call, const std::vector<Labelled>& factors, const Integers& kept,
                        const std::optional<Addend>& addend = std::nullopt);

/// `count` labels, from `first` on.
Integers labels_from(std::int64_t first, std::int64_t count);

/// Whether every way to evaluate it multiplies the same pairs of elements.
bool has_one_grouping(const std::vector<Labelled>& factors, const Integers& kept);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
