#include "harness/generate/arrangement.hpp"

#include <algorithm>
#include <numeric>

#include "harness/case/storage.hpp"

namespace atenfuzz {
namespace {

using Order = std::vector<std::size_t>;  // of dimensions, innermost first

Order row_major(const Tensor& tensor) {
  Order order(tensor.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

/// `step(dim)` is how many of its parent's elements one step in that dimension takes.
template <class Step>
void set_strides(Tensor& tensor, const Order& order, Step step) {
  Strides strides(order.size());
  std::int64_t dense = 1;
  for (const std::size_t dim : order) {
    strides[dim] = dense * step(dim);
    if (strides[dim] != 0) dense = strides[dim] * std::max<std::int64_t>(tensor.shape[dim], 1);
  }
  if (strides != tensor.actual_strides()) tensor.strides = std::move(strides);
}

void set_dense_strides(Tensor& tensor, const Order& order) {
  set_strides(tensor, order, [](std::size_t) { return 1; });
}

void permute(Tensor& tensor, Rng& rng) {
  Order order = row_major(tensor);
  if (order.size() >= 2) std::swap(order[0], order[1]);
  if (order.size() > 2 && rng.one_in(2)) rng.shuffle(order);
  set_dense_strides(tensor, order);
}

void put_channels_last(Tensor& tensor) {
  Order order = row_major(tensor);
  if (order.size() >= 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  set_dense_strides(tensor, order);
}

void slice(Tensor& tensor, Rng& rng) {
  const std::size_t gap = rng.below(tensor.rank() + 1);
  set_strides(tensor, row_major(tensor), [&](std::size_t dim) { return dim == gap ? 2 : 1; });
  // NumPy passes a slice's own address, so its offset is always zero.
  if (tensor.origin == Origin::Torch) tensor.offset = rng.between(tensor.strides ? 0 : 1, 3);
}

void expand(Tensor& tensor, Rng& rng) {
  const std::size_t chosen = rng.below(tensor.rank());
  set_strides(tensor, row_major(tensor),
              [&](std::size_t dim) { return dim == chosen || rng.one_in(3) ? 0 : 1; });
  settle_overlap(tensor);
}

void view_from_numpy(Tensor& tensor, Rng& rng) {
  Order fortran = row_major(tensor);
  std::ranges::reverse(fortran);
  switch (rng.below(4)) {
    case 0: return slice(tensor, rng);
    case 1: return expand(tensor, rng);
    case 2: return set_dense_strides(tensor, fortran);
    default:
      return set_strides(tensor, row_major(tensor),
                         [&](std::size_t dim) { return tensor.shape[dim] == 1 ? 0 : 1; });
  }
}

}  // namespace

void arrange(Tensor& tensor, Arrangement arrangement, Rng& rng) {
  const bool from_numpy =
      arrangement == Arrangement::NumPy || arrangement == Arrangement::NumPyView;
  tensor.origin = from_numpy && numpy_has(tensor.dtype) ? Origin::NumPy : Origin::Torch;
  tensor.strides.reset();
  tensor.offset = 0;
  tensor.conj = tensor.neg = false;
  switch (arrangement) {
    case Arrangement::Plain: return;
    case Arrangement::NumPy:
      // torch can make the strides of an empty array for the dtypes that NumPy lacks.
      if (tensor.origin == Origin::Torch && tensor.numel() == 0) {
        tensor.strides.emplace(tensor.rank(), 0);
      }
      return;
    case Arrangement::NumPyView: return view_from_numpy(tensor, rng);
    case Arrangement::Permuted: return permute(tensor, rng);
    case Arrangement::ChannelsLast: return put_channels_last(tensor);
    case Arrangement::Sliced: return slice(tensor, rng);
    case Arrangement::Expanded: return expand(tensor, rng);
    case Arrangement::Lazy:
      tensor.conj = is_complex(tensor.dtype);
      tensor.neg = tensor.dtype == DType::Float32 || tensor.dtype == DType::Float64;
      return;
  }
}

}  // namespace atenfuzz
