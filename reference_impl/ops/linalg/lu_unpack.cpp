// Unpacks an LU decomposition. It only moves data, and so is exact for any elements.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "reference_impl/core/auxiliary.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Pivot `i` is the row, counted from one, that was swapped with row `i`.
ExpectedTensor permutations_of(const Tensor& pivots, std::int64_t rows, DType dtype) {
  Shape shape = pivots.shape;
  const std::int64_t swaps = std::exchange(shape.back(), rows);
  shape.push_back(rows);
  ExpectedTensor p = allocate(dtype, shape);
  const View all = Operand(pivots).host_view();
  for (std::int64_t number = 0; number * rows * rows < std::ssize(p.elements); ++number) {
    Integers order(rows);
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t i = 0; i < swaps; ++i) {
      const std::int64_t row = all.flat((number * swaps) + i).integer() - 1;
      if (row < 0 || row >= rows) leave_unspecified(Exemption::PivotValues);
      std::swap(order[i], order[row]);
    }
    for (std::int64_t i = 0; i < rows; ++i) {
      p.elements[(((number * rows) + order[i]) * rows) + i] = expect(whole(dtype, 1));
    }
  }
  return p;
}

/// L has as many columns as U has rows, and ones on its diagonal.
ExpectedTensor packed_factor(Call& call, const Tensor& packed, bool is_lower) {
  const int row = packed.rank() - 2;
  Shape shape = packed.shape;
  shape[is_lower ? row + 1 : row] = std::min(shape[row], shape[row + 1]);
  const View input = call.view(packed);
  return call.compute(
      allocate(packed.dtype, shape), ATENFUZZ_KERNEL(const Index& at) {
        if (is_lower == (at[row] > at[row + 1])) return input[at];
        return whole(input.dtype, at[row] == at[row + 1] ? 1 : 0);
      });
}

Outputs lu_unpack(Call& call, const Tensor& packed, const Tensor& pivots, bool unpack_data,
                  bool unpack_pivots) {
  require(packed.rank() >= 2, "an argument is not a matrix or a batch of them");
  const std::int64_t rows = packed.shape[packed.rank() - 2];
  Shape one_for_each(packed.shape.begin(), packed.shape.end() - 1);
  one_for_each.back() = std::min(rows, packed.shape.back());
  if (pivots.dtype != DType::Int32 || pivots.shape != one_for_each) {
    require(!unpack_pivots, "the pivots are not those of the matrices");
    call.may_reject(Exemption::UnusedArgument);
  }
  // It used to ask for dense pivots, and to return None for what it did not unpack.
  const bool is_early = call.release() < Release{1, 12};
  if (is_early && !is_contiguous(pivots.shape, pivots.strides))
    call.may_reject(Exemption::DeliberateCheck);
  const ExpectedTensor nothing =
      is_early ? auxiliary_output(packed.dtype) : allocate(packed.dtype, {0});
  return outputs_of(unpack_pivots ? permutations_of(pivots, rows, packed.dtype) : nothing,
                    unpack_data ? packed_factor(call, packed, true) : nothing,
                    unpack_data ? packed_factor(call, packed, false) : nothing);
}

}  // namespace

void define_lu_unpack(Registry& registry) {
  define(registry, "lu_unpack", "LU_data LU_pivots unpack_data unpack_pivots", lu_unpack);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
