// Matrix products: matmul, its special cases of fixed rank, and those that add a scaled input.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"
#include "reference_impl/ops/product/contraction.hpp"
#include "reference_impl/ops/product/factor.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Σ (factor · a) · b, before it is rounded to the dtype.
ATENFUZZ_OUT_OF_LINE Element inner_product(const Line& a, const Line& b, const Element& factor) {
  const bool is_scaled = !is_one(factor);
  Sum sum(factor_dtype(a.dtype));
  for (std::int64_t k = 0; k < a.size; ++k) {
    sum.include((is_scaled ? as_factor(factor) * as_factor(a[k]) : as_factor(a[k])) *
                as_factor(b[k]));
  }
  return sum.result();
}

/// Both factors, broadcast to the output's shape and then along the contracted dimension.
struct Factors {
  View left;
  View right;
  std::int64_t length;
  std::int64_t left_step;
  std::int64_t right_step;

  ATENFUZZ_HOST_DEVICE Line row(const Index& at) const {
    return {left.address(at), left.dtype, length, left_step};
  }
  ATENFUZZ_HOST_DEVICE Line column(const Index& at) const {
    return {right.address(at), right.dtype, length, right_step};
  }
};

struct MatrixProduct {
  Factors factors;
  Shape shape;
  Tensor right;  // in the dtype of the product
};

/// The dimensions of a factor before its last two, broadcast to `batch`.
View batch_of(View factor, Sizes batch) {
  factor.rank = std::max(factor.rank - 2, 0);
  return factor.broadcast_to(batch);
}

MatrixProduct plan_product(Call& call, const Tensor& self, const Tensor& other) {
  require(self.rank() > 0 && other.rank() > 0, "a factor is zero-dim");
  const int left_inner = self.rank() - 1;
  const int right_inner = std::max(other.rank() - 2, 0);
  require(self.shape[left_inner] == other.shape[right_inner], "the inner dimensions differ");
  auto shape = broadcast(Sizes(self.shape).first(std::max(left_inner - 1, 0)),
                         Sizes(other.shape).first(right_inner));
  require(shape.has_value(), "the batch dimensions do not broadcast");
  Tensor second = alongside(call, other, self.dtype);
  if (self.dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  const View left = call.view(self);
  const View right = call.view(second);
  Factors factors{batch_of(left, *shape), batch_of(right, *shape), self.shape[left_inner],
                  left.steps[left_inner], right.steps[right_inner]};
  // A vector has no rows or no columns to give to the result.
  if (self.rank() > 1) {
    shape->push_back(left.sizes[left_inner - 1]);
    factors.left.append(shape->back(), left.steps[left_inner - 1]);
    factors.right.append(shape->back(), 0);
  }
  if (other.rank() > 1) {
    shape->push_back(right.sizes[right_inner + 1]);
    factors.left.append(shape->back(), 0);
    factors.right.append(shape->back(), right.steps[right_inner + 1]);
  }
  return {factors, std::move(*shape), std::move(second)};
}

ExpectedTensor matmul(Call& call, const Tensor& self, const Tensor& other) {
  MatrixProduct plan = plan_product(call, self, other);
  const Factors factors = plan.factors;
  const Element one = whole(self.dtype, 1);
  return call.compute(
      allocate(self.dtype, std::move(plan.shape), factors.length),
      ATENFUZZ_KERNEL(const Index& at) {
        return convert(inner_product(factors.row(at), factors.column(at), one), one.dtype);
      });
}

/// The operators of fixed rank do not broadcast.
void check_ranks(const Tensor& left, int left_rank, const Tensor& right, int right_rank) {
  require(left.rank() == left_rank && right.rank() == right_rank, "a factor has the wrong rank");
  require(left_rank < 3 || left.shape[0] == right.shape[0], "the batch sizes differ");
}

template <int LeftRank, int RightRank>
ExpectedTensor product(Call& call, const Tensor& self, const Tensor& other) {
  check_ranks(self, LeftRank, other, RightRank);
  return matmul(call, self, other);
}

/// beta · self + alpha · (left @ right).
ExpectedTensor add_product(Call& call, const Tensor& self, const MatrixProduct& plan,
                           const Scalar& beta, const Scalar& alpha) {
  const Factors factors = plan.factors;
  const DType dtype = factors.left.dtype;
  require(broadcast(self.shape, plan.shape) == plan.shape,
          "self does not broadcast to the product");
  // The result may have the dtype of either.
  if (self.dtype != dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  const Element input_scale = coefficient_in(call, beta, dtype);
  const Element product_scale = coefficient_in(call, alpha, dtype);
  const bool ignores_input = beta.item().is_zero();
  const View input = call.view(self).broadcast_to(plan.shape);
  return call.compute(
      allocate(dtype, plan.shape, 3 * factors.length), ATENFUZZ_KERNEL(const Index& at) {
        const Line row = factors.row(at);
        const Line column = factors.column(at);
        // BLAS may scale either factor or their product, and reads neither if alpha is zero.
        Element product =
            either(scale(as_factor(product_scale), inner_product(row, column, whole(dtype, 1))),
                   either(inner_product(row, column, product_scale),
                          inner_product(column, row, product_scale)));
        product = convert(product, dtype);
        if (product_scale.is_zero() || row.size == 0) product = either(product, whole(dtype, 0));
        if (ignores_input) return product;
        // The input may be the first term of the sum, and then is rounded at every step.
        Element addend = scale(input_scale, input[at]);
        if (!is_integral(dtype) && addend.is_finite()) {
          addend.error +=
              static_cast<double>(row.size) * epsilon(factor_dtype(dtype)) * addend.magnitude();
        }
        return addend + product;
      });
}

template <int LeftRank, int RightRank>
ExpectedTensor scaled_product(Call& call, const Tensor& self, const Tensor& left,
                              const Tensor& right, const Scalar& beta, const Scalar& alpha) {
  check_ranks(left, LeftRank, right, RightRank);
  return add_product(call, self, plan_product(call, left, right), beta, alpha);
}

ExpectedTensor outer(Call& call, const Tensor& self, const Tensor& vec2) {
  check_ranks(self, 1, vec2, 1);
  Tensor column = self;
  column.shape.push_back(1);
  column.strides.push_back(0);
  return Pointwise(call, {column, vec2}, Domain::All)
      .compute<2>(ATENFUZZ_KERNEL(const Element& x, const Element& y) { return x * y; });
}

}  // namespace

void define_matmul(Registry& registry) {
  define(registry, "matmul", "self other", matmul);
  define(registry, "dot", "self tensor", product<1, 1>);
  define(registry, "mv", "self vec", product<2, 1>);
  define(registry, "mm", "self mat2", product<2, 2>);
  define(registry, "bmm", "self mat2", product<3, 3>);
  define(registry, "addmv", "self mat vec beta alpha", scaled_product<2, 1>);
  define(registry, "addmm", "self mat1 mat2 beta alpha", scaled_product<2, 2>);
  define(registry, "baddbmm", "self batch1 batch2 beta alpha", scaled_product<3, 3>);
  define(registry, "outer", "self vec2", outer);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
