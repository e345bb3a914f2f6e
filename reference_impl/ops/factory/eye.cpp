// The identity matrix, and the positions in a triangle of a matrix.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor eye(Call& call, std::int64_t n, const std::optional<std::int64_t>& m,
                   const OptionalDType& given) {
  const Blank blank({n, m.value_or(n)}, given.value_or(kDefaultFloat));
  const DType dtype = blank.dtype;
  return call.compute(
      allocate(dtype, blank.shape),
      ATENFUZZ_KERNEL(const Index& at) { return whole(dtype, at[0] == at[1] ? 1 : 0); });
}

/// The part of a matrix on one side of a diagonal, with that diagonal.
struct TriangleRows {
  std::int64_t columns;
  std::int64_t offset;
  bool is_upper;

  ATENFUZZ_HOST_DEVICE std::int64_t first(std::int64_t row) const {
    return is_upper ? clipped(row + offset) : 0;
  }
  ATENFUZZ_HOST_DEVICE std::int64_t length(std::int64_t row) const {
    return is_upper ? columns - first(row) : clipped(row + offset + 1);
  }
  ATENFUZZ_HOST_DEVICE std::int64_t clipped(std::int64_t column) const {
    return std::clamp<std::int64_t>(column, 0, columns);
  }
};

ExpectedTensor triangle_indices(Call& call, std::int64_t rows, std::int64_t columns,
                                std::int64_t offset, const OptionalDType& given, bool is_upper) {
  require(rows >= 0 && columns >= 0, "a size is negative");
  const DType dtype = given.value_or(DType::Int64);
  if (dtype != DType::Int64 && dtype != DType::Int32) call.may_reject(Exemption::UndefinedForDType);
  if (std::max(rows, columns) > kMaxElements) decline("a shape is too large");
  const TriangleRows triangle{columns, std::clamp(offset, -rows, columns), is_upper};
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < rows; ++row) count += triangle.length(row);
  return call.compute(
      allocate(dtype, {2, count}, rows), ATENFUZZ_KERNEL(const Index& at) {
        std::int64_t row = 0;
        std::int64_t rest = at[1];
        while (rest >= triangle.length(row)) rest -= triangle.length(row++);
        return convert(whole(DType::Int64, at[0] == 0 ? row : triangle.first(row) + rest), dtype);
      });
}

ExpectedTensor tril_indices(Call& call, std::int64_t row, std::int64_t col, std::int64_t offset,
                            const OptionalDType& dtype) {
  return triangle_indices(call, row, col, offset, dtype, false);
}

ExpectedTensor triu_indices(Call& call, std::int64_t row, std::int64_t col, std::int64_t offset,
                            const OptionalDType& dtype) {
  return triangle_indices(call, row, col, offset, dtype, true);
}

}  // namespace

void define_eye(Registry& registry) {
  define(registry, "eye", "n m dtype", eye, Writes::Factory);
  define(registry, "tril_indices", "row col offset dtype", tril_indices, Writes::Factory);
  define(registry, "triu_indices", "row col offset dtype", triu_indices, Writes::Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
