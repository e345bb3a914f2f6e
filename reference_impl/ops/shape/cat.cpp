// The operators that join tensors.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

DType common_dtype(const Tensors& tensors) {
  require(!tensors.empty(), "the list of tensors is empty");
  DType dtype = tensors[0].dtype;
  for (const Tensor& tensor : tensors) dtype = promote_types(dtype, tensor.dtype);
  return dtype;
}

ExpectedTensor join(Call& call, const std::vector<View>& pieces, int axis, DType dtype,
                    Shape shape) {
  const View* const first = call.device().input<View>(pieces);
  return call.compute(
      allocate(dtype, std::move(shape), std::ssize(pieces)), ATENFUZZ_KERNEL(Index at) {
        const View* piece = first;
        for (; at[axis] >= piece->sizes[axis]; ++piece) at[axis] -= piece->sizes[axis];
        return convert((*piece)[at], dtype);
      });
}

/// A tensor of shape `[0]` may be joined to anything, and counts only for its dtype.
bool is_skipped(const Tensor& tensor) { return tensor.rank() == 1 && tensor.shape[0] == 0; }

ExpectedTensor cat(Call& call, const Tensors& tensors, std::int64_t dim) {
  const DType dtype = common_dtype(tensors);
  for (const Tensor& tensor : tensors) require(tensor.rank() > 0, "a tensor is zero-dim");
  const auto model = std::ranges::find_if_not(tensors, is_skipped);
  if (model == tensors.end()) {
    if (dim != 0 && dim != -1) call.may_reject(Exemption::UnusedArgument);
    return allocate(dtype, {0});
  }

  const int axis = wrap_dim(dim, model->rank());
  Shape shape = model->shape;
  shape[axis] = 0;
  std::vector<View> pieces;
  for (const Tensor& tensor : tensors) {
    if (is_skipped(tensor)) continue;
    require(tensor.rank() == model->rank(), "the tensors differ in rank");
    for (int other = 0; other < tensor.rank(); ++other) {
      require(other == axis || tensor.shape[other] == shape[other],
              "the tensors differ in a dimension that is not joined");
    }
    shape[axis] += tensor.shape[axis];
    pieces.push_back(call.view(tensor));
  }
  return join(call, pieces, axis, dtype, std::move(shape));
}

ExpectedTensor stack(Call& call, const Tensors& tensors, std::int64_t dim) {
  const DType dtype = common_dtype(tensors);
  const int axis = wrap_dim(dim, tensors[0].rank() + 1);
  std::vector<View> pieces;
  for (const Tensor& tensor : tensors) {
    require(tensor.shape == tensors[0].shape, "the tensors differ in shape");
    pieces.push_back(call.view(tensor).unsqueeze(axis));
  }
  Shape shape = tensors[0].shape;
  shape.insert(shape.begin() + axis, std::ssize(tensors));
  return join(call, pieces, axis, dtype, std::move(shape));
}

ExpectedTensor hstack(Call& call, const Tensors& tensors) {
  const bool are_vectors = !tensors.empty() && tensors[0].rank() <= 1;
  return cat(call, at_least(1, tensors), are_vectors ? 0 : 1);
}

ExpectedTensor vstack(Call& call, const Tensors& tensors) {
  return cat(call, at_least(2, tensors), 0);
}

ExpectedTensor dstack(Call& call, const Tensors& tensors) {
  return cat(call, at_least(3, tensors), 2);
}

ExpectedTensor column_stack(Call& call, Tensors tensors) {
  for (Tensor& tensor : tensors) {
    if (tensor.rank() <= 1) tensor = strided::unsqueeze(at_least(1, tensor), 1);
  }
  return cat(call, tensors, 1);
}

ExpectedTensor cartesian_prod(Call& call, const Tensors& tensors) {
  for (const Tensor& tensor : tensors) require(tensor.rank() == 1, "a tensor is not a vector");
  if (tensors.size() == 1) return contents(call, tensors[0]);
  const Tensors grids = grids_of(tensors);
  ExpectedTensor tuples = stack(call, grids, -1);
  tuples.shape = {grids[0].numel(), std::ssize(grids)};
  return tuples;
}

ExpectedTensor block_diag(Call& call, const Tensors& tensors) {
  // As in SciPy, no blocks make one empty row.
  if (tensors.empty()) return allocate(kDefaultFloat, {1, 0});
  const DType dtype = common_dtype(tensors);
  // Nothing says whether a zero-dim tensor yields to the others, as it does in arithmetic.
  ResultType yielded;
  for (const Tensor& tensor : tensors) yielded.include(tensor);
  if (yielded.dtype() != dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  Shape shape{0, 0};
  std::vector<View> blocks;
  for (const Tensor& matrix : at_least(2, tensors)) {
    require(matrix.rank() == 2, "a tensor has more than two dimensions");
    shape = {shape[0] + matrix.shape[0], shape[1] + matrix.shape[1]};
    blocks.push_back(call.view(matrix));
  }
  const View* const first = call.device().input<View>(blocks);
  return call.compute(
      allocate(dtype, shape, std::ssize(blocks)), ATENFUZZ_KERNEL(Index at) {
        const View* block = first;
        for (; at[0] >= block->sizes[0]; ++block) {
          at = {at[0] - block->sizes[0], at[1] - block->sizes[1]};
        }
        const bool is_inside = 0 <= at[1] && at[1] < block->sizes[1];
        return is_inside ? convert((*block)[at], dtype) : whole(dtype, 0);
      });
}

}  // namespace

void define_cat(Registry& registry) {
  define(registry, "cat", "tensors dim", cat);
  define(registry, "stack", "tensors dim", stack);
  define(registry, "hstack", "tensors", hstack);
  define(registry, "vstack", "tensors", vstack);
  define(registry, "dstack", "tensors", dstack);
  define(registry, "column_stack", "tensors", column_stack);
  define(registry, "cartesian_prod", "tensors", cartesian_prod);
  define(registry, "block_diag", "tensors", block_diag);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
