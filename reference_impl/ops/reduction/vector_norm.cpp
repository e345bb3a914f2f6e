// The p-norm and its uses: linalg_vector_norm, norm, frobenius_norm, dist and renorm.
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/reduction/element_table.hpp"
#include "reference_impl/ops/reduction/magnitude.hpp"
#include "reference_impl/ops/reduction/reduction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The order of a norm that is computed in `dtype`. It is 2 by default.
double norm_order(const std::optional<Scalar>& p, DType dtype) {
  if (!p) return 2;
  const double order = unrounded(p->item(), DType::Float64).real();
  if (p->dtype == DType::Bool || is_complex(p->dtype) || std::isnan(order)) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
  if (std::isfinite(order) && !can_square(accumulator_dtype(dtype), std::fabs(order))) {
    leave_unspecified(Exemption::ScalarOutOfRange);
  }
  return order;
}

/// Whether the norm of no elements would be the greatest or least of nothing, or divide by zero.
bool lacks_identity(double order) { return order < 0 || std::isinf(order); }

bool only_widens(DType from, DType to) {
  return category(from) == category(to) && promote_types(from, to) == to;
}

/// The dtype that the input is cast to. In version 1, a complex one was the result's as well.
DType norm_dtype(const Call& call, const Tensor& self, std::optional<DType> dtype) {
  if (dtype && is_complex(*dtype) && call.release() < Release{2, 0}) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  // Nothing says whether such a cast is made, and loses a part or a fraction.
  if (dtype && !can_cast(self.dtype, *dtype)) leave_unspecified(Exemption::UndocumentedPromotion);
  return dtype.value_or(self.dtype);
}

ATENFUZZ_OUT_OF_LINE Element slice_norm(const View& slice, double order, DType dtype) {
  VectorNorm norm(real_dtype(dtype), order);
  for (std::int64_t i = 0; i < slice.count(); ++i) norm.include(convert(slice.flat(i), dtype));
  return norm.result();
}

ExpectedTensor norms(const Reduction& plan, double order, DType dtype) {
  return plan.compute(
      real_dtype(dtype),
      ATENFUZZ_KERNEL(const View& slice) { return slice_norm(slice, order, dtype); });
}

/// The rules are those of its checks, in ATen's LinearAlgebra.cpp.
ExpectedTensor vector_norm(Call& call, const Tensor& self, const Scalar& ord,
                           const std::optional<Integers>& dim, bool keepdim,
                           std::optional<DType> dtype) {
  const DType computed = norm_dtype(call, self, dtype);
  if (!only_widens(self.dtype, computed)) call.may_reject(Exemption::UndocumentedPromotion);
  require(!is_integral(computed), "self is not floating or complex");
  const double order = norm_order(ord, computed);
  const Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  require(plan.length() > 0 || !lacks_identity(order),
          "a reduced dimension is empty, and there is no identity");
  return norms(plan, order, computed);
}

ExpectedTensor norm_along(Call& call, const Tensor& self, const std::optional<Scalar>& p,
                          const Integers& dim, bool keepdim, std::optional<DType> dtype) {
  const DType computed = norm_dtype(call, self, dtype);
  require(!is_integral(computed), "self is not floating or complex");
  if (!only_widens(self.dtype, computed)) call.may_reject(Exemption::UndocumentedPromotion);
  const double order = norm_order(p, computed);
  const Reduction plan(call, self, reduced_dims(self, dim), keepdim);
  if (plan.length() == 0 && lacks_identity(order)) call.may_reject(Exemption::DeliberateCheck);
  return norms(plan, order, computed);
}

ExpectedTensor overall_norm(Call& call, const Tensor& self, const std::optional<Scalar>& p,
                            std::optional<DType> dtype) {
  return norm_along(call, self, p, {}, false, dtype);
}

ExpectedTensor frobenius_norm(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                              bool keepdim) {
  require(!dim || dim->size() <= 2, "dim names more than two dimensions");
  if (is_integral(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  return norm_along(call, self, std::nullopt, dim.value_or(Integers()), keepdim, std::nullopt);
}

ExpectedTensor dist(Call& call, const Tensor& self, const Tensor& other, const Scalar& p) {
  const std::optional<Shape> shape = broadcast(self.shape, other.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  ResultType promoted;
  promoted.include(self);
  promoted.include(other);
  const DType dtype = promoted.dtype();
  require(!is_integral(dtype), "the difference is not floating or complex");
  if (self.dtype == DType::Bool || other.dtype == DType::Bool) {
    call.may_reject(Exemption::UndefinedForDType);
  }
  const double order = norm_order(p, dtype);
  admit(*shape);
  if (numel(*shape) == 0 && lacks_identity(order)) call.may_reject(Exemption::DeliberateCheck);
  const View left = call.view(self).broadcast_to(*shape);
  const View right = call.view(other).broadcast_to(*shape);
  return call.compute(
      allocate(real_dtype(dtype), {}, left.count()), ATENFUZZ_KERNEL(const Index&) {
        VectorNorm norm(real_dtype(dtype), order);
        for (std::int64_t i = 0; i < left.count(); ++i) {
          const Element x = convert(left.flat(i), dtype);
          const Element y = convert(right.flat(i), dtype);
          const bool cancels = x == y && x.is_finite() && x.error + y.error == 0;
          norm.include(cancels ? whole(dtype, 0) : x - y);
        }
        return norm.result();
      });
}

/// What a slice of that norm is multiplied by.
ATENFUZZ_HOST_DEVICE Element shrinkage(const Element& norm, const Element& limit) {
  if (!norm.is_known() || !limit.is_known()) return unknown(norm, limit);
  if (norm.is_nan()) return unspecified(norm.dtype, Exemption::NanOrder);
  const Element one = whole(norm.dtype, 1);
  const double doubt = norm.error + limit.error;
  if (norm.real() + doubt <= limit.real()) return one;
  // The norm must end up lower than the limit, which ATen ensures by adding this to it.
  const Element margin = convert(exact(DType::Float64, 1e-7), norm.dtype);
  const Element factor = either(limit / norm, limit / (norm + margin));
  return norm.real() - doubt > limit.real() ? factor : either(factor, one);
}

ExpectedTensor renorm(Call& call, const Tensor& self, const Scalar& p, std::int64_t dim,
                      const Scalar& maxnorm) {
  require(self.rank() >= 2, "self has fewer than two dimensions");
  const int axis = wrap_dim(dim, self.rank());
  const DType dtype = self.dtype;
  if (is_integral(dtype) || is_complex(maxnorm.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  const double order = norm_order(p, dtype);
  require(order > 0, "p is not positive");
  if (maxnorm.item().is_negative() || maxnorm.item().is_nan()) {
    require(call.release() < Release{1, 10}, "maxnorm is negative or NaN");
    leave_unspecified(Exemption::UndocumentedCall);
  }
  call.may_reject_unless_fits(maxnorm, dtype);
  const Element limit = convert(maxnorm.item(), real_dtype(dtype));
  const Reduction plan(call, self, DimSet().set().reset(axis), false);
  ExpectedTensor output = allocate(dtype, self.shape);
  if (output.elements.empty()) return output;

  const ReducedSlices slices = plan.slices();
  const ElementTable table = tabulate_elements(
      call, slices.kept, ATENFUZZ_KERNEL(const Index& at) {
        return convert(shrinkage(slice_norm(slices[at], order, dtype), limit), dtype);
      });
  const Element* const factors = call.device().input(std::span(table));
  const View input = call.view(self);
  return call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) {
        const Element x = input[at];
        return x.is_nan() && is_floating(dtype) ? x : scale(factors[at[axis]], x);
      });
}

}  // namespace

void define_vector_norm(Registry& registry) {
  define(registry, "linalg_vector_norm", "self ord dim keepdim dtype", vector_norm);
  define(registry, "norm", "self p dtype", overall_norm);
  define(registry, "norm", "self p dim keepdim dtype", norm_along);
  define(registry, "frobenius_norm", "self dim keepdim", frobenius_norm);
  define(registry, "dist", "self other p", dist);
  define(registry, "renorm", "self p dim maxnorm", renorm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
