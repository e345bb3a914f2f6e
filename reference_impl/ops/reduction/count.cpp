// The reductions that ask only whether elements are zero: all, any and count_nonzero.
#include <cstdint>
#include <optional>

#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE std::int64_t nonzero_count(const View& slice) {
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < slice.count(); ++i) count += slice.flat(i).is_zero() ? 0 : 1;
  return count;
}

ExpectedTensor count_nonzero(Call& call, const Tensor& self, const std::optional<Integers>& dim) {
  return Reduction(call, self, reduced_dims(self, dim), false)
      .compute(
          DType::Int64,
          ATENFUZZ_KERNEL(const View& slice) { return whole(DType::Int64, nonzero_count(slice)); });
}

template <bool NeedsAll>
ExpectedTensor quantify(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                        bool keepdim) {
  // Here an empty list reduces nothing, as in NumPy: ATen's ReduceOps.cpp asks for that by name.
  const DimSet dims = dim ? wrap_dims(*dim, self.rank()) : DimSet().set();
  const DType dtype = self.dtype == DType::UInt8 ? DType::UInt8 : DType::Bool;
  return Reduction(call, self, dims, keepdim)
      .compute(
          dtype, ATENFUZZ_KERNEL(const View& slice) {
            return whole(dtype, nonzero_count(slice) >= (NeedsAll ? slice.count() : 1) ? 1 : 0);
          });
}

}  // namespace

void define_count(Registry& registry) {
  define(registry, "all", "self dim keepdim", quantify<true>);
  define(registry, "any", "self dim keepdim", quantify<false>);
  define(registry, "count_nonzero", "self dim", count_nonzero);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
