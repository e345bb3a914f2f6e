// The operators whose sizes alone decide where each element goes.
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/each_index.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/composite.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// In lexicographic order. ATen's Itertools.cpp gives an empty vector for `r` of zero.
ExpectedTensor combinations(Call& call, const Tensor& self, std::int64_t r, bool with_replacement) {
  require(self.rank() == 1, "self is not a vector");
  require(r >= 0, "r is negative");
  if (r == 0 && call.release() < Release{1, 12}) call.may_reject(Exemption::DeliberateCheck);
  if (r == 0) return allocate(self.dtype, {0});
  if (r > kMaxRank || numel(Shape(r, self.numel())) > kMaxElements) {
    decline("the call is too much work");
  }
  Selection chosen{{0, r}, {}};
  for (const Index& at : EachIndex(IndexSpace(Shape(r, self.numel())))) {
    const Sizes tuple = Sizes(at).first(r);
    if (!std::ranges::is_sorted(tuple)) continue;
    if (!with_replacement && std::ranges::adjacent_find(tuple) != tuple.end()) continue;
    chosen.positions.insert(chosen.positions.end(), tuple.begin(), tuple.end());
    ++chosen.shape[0];
  }
  return read_selected(call, on_host(self), chosen);
}

std::int64_t storage_place(std::int64_t offset, Sizes strides, const Index& at) {
  for (std::size_t dim = 0; dim < strides.size(); ++dim) offset += at[dim] * strides[dim];
  return offset;
}

/// The view is of the storage, so it may also pass between the elements of self, or beyond them.
Outputs as_strided_scatter(Call& call, const Tensor& self, const Tensor& src, const Integers& size,
                           const Integers& stride, std::optional<std::int64_t> storage_offset) {
  require(size.size() == stride.size(), "size and stride differ in length");
  require(src.shape == size, "src does not have the shape of the view");
  require(std::ranges::all_of(stride, [](std::int64_t step) { return step >= 0; }),
          "a stride is negative");
  const std::int64_t offset = storage_offset.value_or(self.storage_offset);
  require(offset >= 0, "the offset is negative");
  if (may_overlap(size, stride) || may_overlap(self.shape, self.strides)) {
    leave_unspecified(Exemption::OverlappingWrite);
  }
  if (src.dtype != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  if (std::max({offset, extent(size, stride), self.numel()}) > kMaxElements) {
    decline("the call is too much work");
  }
  if (offset + extent(size, stride) > self.storage_offset + extent(self.shape, self.strides)) {
    call.may_reject(Exemption::SurroundingStorage);
  }
  std::map<std::int64_t, std::int64_t> positions;
  for (const Index& at : EachIndex(IndexSpace(self.shape))) {
    positions.emplace(storage_place(self.storage_offset, self.strides, at), positions.size());
  }
  const Selection selection = select_each(size, [&](const Index& at) {
    const auto found = positions.find(storage_place(offset, stride, at));
    return found == positions.end() ? Selection::kNowhere : found->second;
  });
  return write_selected(call, on_host(self), selection, on_host(src));
}

/// Each tensor is padded with zeros along `dim` and cut into chunks. The result has a row for each
/// chunk, in which those of all tensors are flattened and joined. The rules are those of the checks
/// in ATen's TensorShape.h.
ExpectedTensor chunk_cat(Call& call, const Tensors& tensors, std::int64_t dim,
                         std::int64_t num_chunks) {
  require(num_chunks > 0, "num_chunks is not positive");
  require(!tensors.empty(), "there are no tensors");
  const Tensor& first = tensors[0];
  const int axis = wrap_dim(dim, first.rank());
  for (const Tensor& tensor : tensors) {
    require(tensor.dtype == first.dtype, "the dtypes differ");
    require(axis < tensor.rank() && (dim >= 0 || tensor.rank() == first.rank()),
            "dim is out of range");
    require(std::ranges::equal(Sizes(tensor.shape).first(axis), Sizes(first.shape).first(axis)),
            "the leading sizes differ");
    if (tensor.numel() == 0) call.may_reject(Exemption::DeliberateCheck);
  }
  const auto row_length = [&](const Tensor& tensor) {
    return numel(Sizes(tensor.shape).subspan(axis));
  };
  const auto chunk_length = [&](const Tensor& tensor) {
    const std::int64_t size = tensor.shape[axis];
    return size == 0 ? 0 : (((size - 1) / num_chunks) + 1) * (row_length(tensor) / size);
  };
  Shape shape(first.shape.begin(), first.shape.begin() + axis);
  shape.insert(shape.end(), {num_chunks, 0});
  for (const Tensor& tensor : tensors) shape.back() += chunk_length(tensor);
  ExpectedTensor output = allocate(first.dtype, shape);
  auto next = output.elements.begin();
  for (std::int64_t chunk = 0; next != output.elements.end(); ++chunk) {
    for (const Tensor& tensor : tensors) {
      const View input = on_host(tensor);
      const std::int64_t begin = chunk % num_chunks * chunk_length(tensor);
      for (std::int64_t i = begin; i < begin + chunk_length(tensor); ++i, ++next) {
        if (i < row_length(tensor))
          *next = expect(input.flat((chunk / num_chunks * row_length(tensor)) + i));
      }
    }
  }
  return output;
}

Outputs flatten_dense_tensors(Call& call, const Tensors& tensors) {
  Value::List vectors;
  for (const Tensor& tensor : tensors) vectors.emplace_back(reshaped(tensor, {tensor.numel()}));
  return outputs_from(call, "cat", {vectors, std::int64_t{0}});
}

/// The tensors give only their shapes.
Outputs unflatten_dense_tensors(Call& call, const Tensor& flat, const Tensors& tensors) {
  if (flat.rank() != 1) leave_unspecified(Exemption::BrokenAssumption);
  Outputs outputs;
  std::int64_t start = 0;
  for (const Tensor& like : tensors) {
    require(start + like.numel() <= flat.numel(), "flat has too few elements");
    const Tensor piece = strided::narrow(flat, 0, start, like.numel());
    outputs.tensors.push_back(call.copy(call.view(piece), like.shape));
    start += like.numel();
  }
  return outputs;
}

}  // namespace

void define_arrangements(Registry& registry) {
  define(registry, "combinations", "self r with_replacement", combinations);
  define(registry, "as_strided_scatter", "self src size stride storage_offset", as_strided_scatter);
  define(registry, "_chunk_cat", "tensors dim num_chunks", chunk_cat);
  define(registry, "flatten_dense_tensors", "tensors", flatten_dense_tensors);
  define(registry, "unflatten_dense_tensors", "flat tensors", unflatten_dense_tensors);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
