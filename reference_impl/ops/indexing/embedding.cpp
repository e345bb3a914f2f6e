// A row for each index: one_hot, embedding, and the gradient of an embedding's table.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Shape with_last_dim(Shape shape, std::int64_t size) {
  shape.push_back(size);
  return shape;
}

ExpectedTensor one_hot(Call& call, const Tensor& self, std::int64_t num_classes) {
  require(self.dtype == DType::Int64, "the index does not have an index dtype");
  if (num_classes == -1) {
    require(self.numel() > 0, "there is no value to infer the number of classes from");
    num_classes = std::clamp<std::int64_t>(std::ranges::max(entries_of(self)), 0, kMaxVolume) + 1;
    if (num_classes > kMaxElements) decline("an output has too many elements");
  }
  // ATen's Onehot.cpp has a check against zero, even with no indices.
  require(num_classes > 0, "num_classes is not positive");
  require(all_below(self, num_classes), "an index is out of range");
  const View classes = call.view(self);
  return call.compute(
      allocate(DType::Int64, with_last_dim(self.shape, num_classes)),
      ATENFUZZ_KERNEL(const Index& at) {
        return whole(DType::Int64, classes[at].integer() == at[classes.rank] ? 1 : 0);
      });
}

/// The rows that the indices name, in a table of that shape.
Selection table_rows(Call& call, const Shape& table, const Tensor& indices) {
  require(is_index_dtype(indices.dtype), "the index does not have an index dtype");
  Selection rows = slices_along(
      table, 0,
      checked_entries(call, entries_of(indices), table[0], Negatives::Invalid, table[1] > 0));
  rows.shape = with_last_dim(indices.shape, table[1]);
  return rows;
}

/// The options affect only the gradient.
ExpectedTensor embedding(Call& call, const Tensor& weight, const Tensor& indices,
                         std::int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/,
                         bool /*sparse*/) {
  require(weight.rank() == 2, "weight is not a matrix");
  return read_selected(call, on_host(weight), table_rows(call, weight.shape, indices));
}

/// A row's gradient is the sum of those of its uses, or their mean if it is scaled by frequency.
ExpectedTensor embedding_backward(Call& call, const Tensor& grad, const Tensor& indices,
                                  std::int64_t num_weights, std::int64_t padding_idx,
                                  bool scale_grad_by_freq, bool sparse) {
  if (sparse) decline("the result is a sparse tensor");
  require(is_index_dtype(indices.dtype), "the index does not have an index dtype");
  require(num_weights >= 0, "num_weights is negative");
  // No forward call has such a gradient or such indices.
  if (grad.rank() == 0 || grad.shape != with_last_dim(indices.shape, grad.shape.back()) ||
      !all_below(indices, num_weights)) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  if (is_integral(grad.dtype)) {
    if (scale_grad_by_freq) leave_unspecified(Exemption::UndefinedForDType);
    call.may_reject(Exemption::UndefinedForDType);
  }
  const Shape table = {num_weights, grad.shape.back()};
  admit(table);
  Selection rows = table_rows(call, table, indices);
  for (std::int64_t& position : rows.positions) {
    if (position / table[1] == padding_idx) position = Selection::kNowhere;
  }
  static constexpr std::array<std::byte, sizeof(Complex)> kZero{};
  const View zeros = View(kZero.data(), grad.dtype, {}, {}).broadcast_to(table);
  const auto kind = scale_grad_by_freq ? Combination::Kind::Mean : Combination::Kind::Sum;
  return combine_selected(call, zeros, rows, on_host(grad), {kind, false});
}

}  // namespace

void define_embedding(Registry& registry) {
  define(registry, "one_hot", "self num_classes", one_hot);
  define(registry, "embedding", "weight indices padding_idx scale_grad_by_freq sparse", embedding);
  for (const char* name : {"embedding_backward", "embedding_dense_backward"}) {
    define(registry, name,
           "grad|grad_output indices num_weights padding_idx scale_grad_by_freq sparse",
           embedding_backward);
  }
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
