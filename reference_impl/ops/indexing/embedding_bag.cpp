// The sum, mean or maximum of the rows in each bag of indices.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/auxiliary.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// In the order of the `mode` argument's values.
enum class BagMode : std::uint8_t { Sum, Mean, Max };

struct Bags {
  View weight;
  Line indices;
  Line scales;
  bool is_scaled;
  const std::int64_t* bounds;  // where each bag begins, and the last one ends
  std::int64_t padding;
  BagMode mode;

  ATENFUZZ_HOST_DEVICE Element reduce(std::int64_t bag, std::int64_t feature) const {
    const DType dtype = weight.dtype;
    Sum sum(dtype);
    Element greatest;
    std::int64_t count = 0;
    for (std::int64_t i = bounds[bag]; i < bounds[bag + 1]; ++i) {
      const std::int64_t row = indices[i].integer();
      if (row == padding) continue;
      const Element element = weight[{row, feature}];
      sum.include(is_scaled ? scales[i] * element : element);
      greatest = count++ == 0 ? element : maximum(greatest, element);
    }
    if (count == 0 || mode == BagMode::Sum) return sum.result();
    if (mode == BagMode::Mean) return sum.result() / convert(whole(DType::Int64, count), dtype);
    return greatest;
  }
};

Integers bag_bounds(Call& call, const Tensor& offsets, std::int64_t count,
                    bool include_last_offset) {
  if (offsets.rank() != 1) leave_unspecified(Exemption::UndocumentedCall);
  Integers bounds = entries_of(offsets);
  if (bounds.empty()) {
    require(!include_last_offset, "there is no last offset");
    if (count > 0) call.may_reject(Exemption::UnusedArgument);
    return {count};
  }
  require(bounds.front() == 0, "the first offset is not zero");
  require(bounds.back() <= count, "an offset is past the end of the indices");
  if (!include_last_offset) bounds.push_back(count);
  // The documentation has the last bag end at the last offset, and knows no bag that runs back.
  if (bounds.back() != count) call.may_reject(Exemption::UnusedArgument);
  if (!std::ranges::is_sorted(bounds)) leave_unspecified(Exemption::UndocumentedCall);
  return bounds;
}

/// A `padding_idx` of -1 names no row. The outputs after the first are for the backward pass.
Outputs reduce_bags(Call& call, const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                    bool /*scale_grad_by_freq*/, std::int64_t mode, bool /*sparse*/,
                    const std::optional<Tensor>& per_sample_weights, bool include_last_offset,
                    std::int64_t padding_idx) {
  require(weight.rank() == 2, "weight is not a matrix");
  require(is_index_dtype(promote_types(indices.dtype, offsets.dtype)),
          "the index does not have an index dtype");
  if (!is_floating(weight.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (item_size(weight.dtype) < 4 && call.release() < Release{2, 1}) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  // torch.nn.functional.embedding_bag flattens the indices, and gives the mode by name.
  if (indices.rank() != 1 || mode < 0 || mode > 2) leave_unspecified(Exemption::UndocumentedCall);
  if (indices.dtype != offsets.dtype) call.may_reject(Exemption::UndocumentedPromotion);
  if (per_sample_weights) {
    require(BagMode(mode) == BagMode::Sum, "per_sample_weights is given, but the mode is not sum");
    require(per_sample_weights->dtype == weight.dtype,
            "per_sample_weights and weight differ in dtype");
    require(per_sample_weights->shape == indices.shape,
            "per_sample_weights and the indices differ in shape");
  }
  const Integers bounds = bag_bounds(call, offsets, indices.numel(), include_last_offset);
  const Shape shape = {std::ssize(bounds) - 1, weight.shape[1]};
  if (padding_idx < -1 || padding_idx >= weight.shape[0]) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  Integers rows = entries_of(indices);
  if (numel(shape) > 0) rows.resize(bounds.back());
  checked_entries(call, std::move(rows), weight.shape[0], Negatives::Invalid, numel(shape) > 0);

  const Bags bags{call.view(weight),
                  call.view(indices).line({}, 0),
                  call.view(per_sample_weights ? *per_sample_weights : indices).line({}, 0),
                  per_sample_weights.has_value(),
                  call.device().input(Sizes(bounds)),
                  padding_idx,
                  BagMode(mode)};
  ExpectedTensor output = call.compute(
      allocate(weight.dtype, shape, indices.numel()),
      ATENFUZZ_KERNEL(const Index& at) { return bags.reduce(at[0], at[1]); });
  const ExpectedTensor for_backward = auxiliary_output(indices.dtype);
  return outputs_of(std::move(output), for_backward, for_backward, for_backward);
}

/// Here `padding_idx` may count from the end.
Outputs embedding_bag(Call& call, const Tensor& weight, const Tensor& indices,
                      const Tensor& offsets, bool scale_grad_by_freq, std::int64_t mode,
                      bool sparse, const std::optional<Tensor>& per_sample_weights,
                      bool include_last_offset, std::optional<std::int64_t> padding_idx) {
  require(weight.rank() == 2, "weight is not a matrix");
  const std::int64_t padding =
      padding_idx ? checked_entries(call, {*padding_idx}, weight.shape[0], Negatives::Wrap)[0] : -1;
  return reduce_bags(call, weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                     per_sample_weights, include_last_offset, padding);
}

}  // namespace

void define_embedding_bag(Registry& registry) {
  constexpr std::string_view kParameters =
      "weight indices offsets scale_grad_by_freq mode sparse per_sample_weights "
      "include_last_offset padding_idx";
  define(registry, "embedding_bag", kParameters, embedding_bag);
  define(registry, "_embedding_bag", kParameters, reduce_bags);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
