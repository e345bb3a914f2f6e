// The products that sum nothing: the cross product, Kronecker's and the powers of Vandermonde.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor linalg_cross(Call& call, const Tensor& self, const Tensor& other, std::int64_t dim) {
  // Tensors of different ranks were broadcast until 1.13.
  if (self.rank() != other.rank() && call.release() < Release{1, 13, 0}) {
    leave_unspecified(Exemption::Deprecated);
  }
  require(self.rank() == other.rank(), "the factors differ in rank");
  const int axis = wrap_dim(dim, self.rank());
  require(self.rank() > 0 && self.shape[axis] == 3 && other.shape[axis] == 3,
          "a vector does not have three elements");
  const auto shape = broadcast(self.shape, other.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  if (self.shape != other.shape && call.release() < Release{1, 11, 0}) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  const Tensor second = alongside(call, other, self.dtype);
  if (self.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  const View left = call.view(self).broadcast_to(*shape);
  const View right = call.view(second).broadcast_to(*shape);
  return call.compute(
      allocate(self.dtype, *shape, 4), ATENFUZZ_KERNEL(const Index& at) {
        const Line a = left.line(at, axis);
        const Line b = right.line(at, axis);
        const std::int64_t j = (at[axis] + 1) % 3;
        const std::int64_t k = (at[axis] + 2) % 3;
        return (a[j] * b[k]) - (a[k] * b[j]);
      });
}

/// By default, along the first dimension of size three.
ExpectedTensor cross(Call& call, const Tensor& self, const Tensor& other,
                     std::optional<std::int64_t> dim) {
  if (dim) return linalg_cross(call, self, other, *dim);
  const auto first = std::ranges::find(self.shape, 3);
  require(first != self.shape.end(), "a vector does not have three elements");
  return linalg_cross(call, self, other, first - self.shape.begin());
}

ExpectedTensor kron(Call& call, const Tensor& self, const Tensor& other) {
  const DType dtype = promote_types(self.dtype, other.dtype);
  const View blocks = call.view(strided::with_rank(self, other.rank()));
  const View block = call.view(strided::with_rank(other, self.rank()));
  Shape shape;
  for (int dim = 0; dim < block.rank; ++dim) shape.push_back(blocks.sizes[dim] * block.sizes[dim]);
  return call.compute(
      allocate(dtype, shape, 2), ATENFUZZ_KERNEL(Index at) {
        Index within{};
        for (int dim = 0; dim < block.rank; ++dim) {
          within[dim] = at[dim] % block.sizes[dim];
          at[dim] /= block.sizes[dim];
        }
        return convert(blocks[at], dtype) * convert(block[within], dtype);
      });
}

ExpectedTensor powers_of(Call& call, const Tensor& x, std::int64_t count, bool increasing) {
  const DType dtype = is_integral(x.dtype) ? DType::Int64 : x.dtype;
  const View bases = call.view(x);
  Shape shape = x.shape;
  shape.push_back(count);
  return call.compute(
      allocate(dtype, shape, count), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t exponent = increasing ? at[bases.rank] : count - 1 - at[bases.rank];
        Product power(dtype);
        for (std::int64_t i = 0; i < exponent; ++i) power.include(convert(bases[at], dtype));
        return power.result();
      });
}

ExpectedTensor vander(Call& call, const Tensor& x, std::optional<std::int64_t> n, bool increasing) {
  require(x.rank() == 1, "x is not a vector");
  require(n.value_or(0) >= 0, "N is negative");
  return powers_of(call, x, n.value_or(x.shape[0]), increasing);
}

ExpectedTensor linalg_vander(Call& call, const Tensor& x, std::optional<std::int64_t> n) {
  const Tensor bases = strided::with_rank(x, 1);
  if (x.dtype == DType::Bool || (is_floating(x.dtype) && item_size(x.dtype) < 4)) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  const std::int64_t count = n.value_or(bases.shape.back());
  require(count >= 0, "N is negative");
  // It checks for at least two columns, which its documentation does not ask for.
  if (count < 2) call.may_reject(Exemption::DeliberateCheck);
  return powers_of(call, bases, count, true);
}

}  // namespace

void define_cross(Registry& registry) {
  define(registry, "cross", "self other dim", cross);
  define(registry, "linalg_cross", "self other dim", linalg_cross);
  define(registry, "kron", "self other", kron);
  define(registry, "vander", "x N increasing", vander);
  define(registry, "linalg_vander", "x N", linalg_vander);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
