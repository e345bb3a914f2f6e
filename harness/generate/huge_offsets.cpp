#include "harness/generate/huge_offsets.hpp"

namespace atenfuzz {
namespace {

constexpr std::int64_t kPastInt32 = std::int64_t{1} << 31;

bool suits_huge_offsets(const Tensor& tensor) {
  constexpr std::int64_t kFewElements = 512;
  // Wider elements would need more than a GPU that several jobs share can reserve.
  constexpr std::int64_t kWidestItem = 8;
  return tensor.numel() > 0 && tensor.numel() <= kFewElements &&
         item_size(tensor.dtype) <= kWidestItem;
}

/// Puts the last slice along `dim` at `reach` or beyond. With three slices or more the stride
/// itself fits in 32 bits, and only its multiples do not.
void spread_dim(Tensor& tensor, std::int64_t dim, std::int64_t reach) {
  constexpr std::int64_t kAligned = 64;
  Shape slice = tensor.shape;
  slice[dim] = 1;
  const std::int64_t least = (reach / (tensor.shape[dim] - 1)) + reference::numel(slice);
  tensor.strides = reference::contiguous_strides(slice);
  (*tensor.strides)[dim] = ((least / kAligned) + 1) * kAligned;
}

}  // namespace

bool give_huge_offsets(Call& call, std::uint64_t turn, Rng& rng) {
  std::vector<Tensor*> tensors = tensors_in(call.args);
  std::erase_if(tensors, [](const Tensor* tensor) { return !suits_huge_offsets(*tensor); });
  if (tensors.empty() || has_alias(call) || has_large_argument(call)) return false;
  Tensor& tensor = *tensors[turn % tensors.size()];
  tensor = with_plain_layout(tensor);

  Shape long_dims;
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (tensor.shape[dim] > 1) long_dims.push_back(dim);
  }
  // An unsigned index overflows only at 2^32.
  const std::int64_t reach =
      item_size(tensor.dtype) <= 4 && rng.one_in(2) ? 2 * kPastInt32 : kPastInt32;
  if (long_dims.empty() || rng.one_in(8)) {
    tensor.offset = reach;
  } else {
    spread_dim(tensor, rng.one_in(2) ? long_dims.front() : rng.pick(long_dims), reach);
  }
  return true;
}

std::uint64_t huge_cases_among(std::uint64_t cases) {
  constexpr std::uint64_t kEarly = 1024;
  return cases <= kEarly ? cases / 32 : (kEarly / 32) + ((cases - kEarly) / 1024);
}

}  // namespace atenfuzz
