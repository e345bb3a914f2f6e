// The norms of matrices.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"
#include "reference_impl/ops/product/factor.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The order of a norm: a name or a number.
using Order = std::variant<std::string, double>;

bool needs_singular_values(const Order& order) {
  return order == Order("nuc") || order == Order(2.0) || order == Order(-2.0);
}

/// The largest of the sizes if the order is positive, and else the least.
double extreme_of(const std::vector<double>& sizes, double p) {
  if (sizes.empty()) return 0;
  return p > 0 ? std::ranges::max(sizes) : std::ranges::min(sizes);
}

Element norm_of_spectrum(const Matrices& a, std::int64_t number, const Order& order) {
  const DType dtype = real_dtype(a.dtype());
  if (const auto excuse = a.excuse_of(number)) return unspecified(dtype, *excuse);
  const std::vector<double> sizes = linalg::singular_values(a[number]);
  const double norm = order == Order("nuc") ? std::accumulate(sizes.begin(), sizes.end(), 0.0)
                                            : extreme_of(sizes, std::get<double>(order));
  return rounded(dtype, norm, a.tolerance() * a[number].norm(), 1);
}

/// These norms factorise nothing, so a NaN or an infinity goes through them.
Element norm_of_elements(const View& all, std::int64_t number, const Order& order) {
  const DType dtype = real_dtype(all.dtype);
  const std::int64_t rows = all.sizes[all.rank - 2];
  const std::int64_t columns = all.sizes[all.rank - 1];
  const auto* p = std::get_if<double>(&order);
  const bool sums_rows = p != nullptr && std::isinf(*p);
  std::vector<double> sums(sums_rows ? rows : columns);
  double root = 0;
  bool has_infinity = false;
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const Element element = all.flat((number * rows * columns) + i);
    if (!element.is_finite() && is_complex(all.dtype)) {
      return unspecified(dtype, Exemption::ComplexNonFinite);
    }
    if (element.is_nan()) return element;
    has_infinity |= !element.is_finite();
    sums[sums_rows ? i / columns : i % columns] += element.magnitude();
    root = std::hypot(root, element.magnitude());
  }
  const double norm = p != nullptr ? extreme_of(sums, *p) : root;
  if (has_infinity && std::isinf(norm)) return exact(dtype, norm);
  if (p == nullptr && !can_square(factor_dtype(dtype), norm)) {
    return unspecified(dtype, Exemption::IntermediateOverflow);
  }
  const auto terms = static_cast<double>((rows * columns) + 4);
  return rounded(dtype, norm,
                 terms * epsilon(factor_dtype(dtype)) * (norm + smallest_normal(dtype)), 2);
}

/// The largest of no sizes is zero where it is not refused, and the least has no value.
void check_sizes(Call& call, const Order& order, std::int64_t rows, std::int64_t columns) {
  const auto* p = std::get_if<double>(&order);
  if (p == nullptr) return;
  const std::int64_t count = std::isinf(*p)       ? rows
                             : std::fabs(*p) == 1 ? columns
                                                  : std::min(rows, columns);
  require(count > 0 || *p > 0, "a reduced dimension is empty, and there is no identity");
  if (count == 0) call.may_reject(Exemption::DeliberateCheck);
}

/// `self` in the dtype that is asked for, which a check keeps from being a narrower one.
Tensor in_given_dtype(Call& call, const Tensor& self, std::optional<DType> given) {
  const DType dtype = given.value_or(self.dtype);
  if (is_integral(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  // In version 1, a complex dtype was the result's as well.
  if (!can_cast(self.dtype, dtype) ||
      (given && is_complex(dtype) && call.release() < Release{2, 0})) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  if (category(dtype) != category(self.dtype) || promote_types(self.dtype, dtype) != dtype) {
    call.may_reject(Exemption::DeliberateCheck);
  }
  return converted(self, dtype);
}

Outputs matrix_norm(Call& call, const Tensor& self, const Order& order, const Integers& dim,
                    bool keepdim, std::optional<DType> dtype) {
  require(dim.size() == 2, "dim does not name a plane");
  const DimSet plane = wrap_dims(dim, self.rank());
  Integers dims;
  Shape kept_shape = self.shape;
  for (int own = 0; own < self.rank(); ++own) {
    if (plane[own]) {
      kept_shape[own] = 1;
    } else {
      dims.push_back(own);
    }
  }
  dims.insert(dims.end(), {wrap_dim(dim[0], self.rank()), wrap_dim(dim[1], self.rank())});
  const Tensor input = in_given_dtype(call, strided::permute(self, dims), dtype);
  const Sizes own = Sizes(input.shape).last(2);
  check_sizes(call, order, own[0], own[1]);
  ExpectedTensor norms =
      allocate(real_dtype(input.dtype),
               keepdim ? kept_shape : Shape(input.shape.begin(), input.shape.end() - 2),
               numel(own) + own[0] + own[1]);
  const auto a =
      needs_singular_values(order) ? std::optional(Matrices(input, &call)) : std::nullopt;
  for (std::int64_t i = 0; i < std::ssize(norms.elements); ++i) {
    norms.elements[i] = expect(a ? norm_of_spectrum(*a, i, order)
                                 : norm_of_elements(Operand(input).host_view(), i, order));
  }
  return outputs_of(std::move(norms));
}

Outputs named_matrix_norm(Call& call, const Tensor& self, const std::string& ord,
                          const Integers& dim, bool keepdim, std::optional<DType> dtype) {
  require(ord == "fro" || ord == "nuc", "ord is unknown");
  return matrix_norm(call, self, ord, dim, keepdim, dtype);
}

Outputs numbered_matrix_norm(Call& call, const Tensor& self, const Scalar& ord, const Integers& dim,
                             bool keepdim, std::optional<DType> dtype) {
  if (is_complex(ord.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const double p = unrounded(ord.item(), DType::Float64).real();
  require(std::fabs(p) == 1 || std::fabs(p) == 2 || std::isinf(p), "ord is unknown");
  return matrix_norm(call, self, p, dim, keepdim, dtype);
}

}  // namespace

void define_matrix_norm(Registry& registry) {
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", named_matrix_norm);
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", numbered_matrix_norm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
