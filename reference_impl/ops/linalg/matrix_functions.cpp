// Powers, exponentials and norms of matrices.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The largest singular value.
double spectral_norm(const Matrix& a) {
  return a.norm() == 0 ? 0 : linalg::singular_values(a).front();
}

Matrix raised(const Matrix& base, std::int64_t exponent) {
  if (exponent == 0) return Matrix::identity(base.rows());
  const Matrix half = raised(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

/// A result that is known to within a bound, for each matrix.
struct Estimate {
  Matrix value;
  double error;
};

Outputs judged_by_estimates(const Matrices& a, const OutputPart& part,
                            const std::vector<Estimate>& estimates) {
  for (const auto& [value, error] : estimates) {
    if (!(value.norm() + (error / a.tolerance()) < float_format(a.dtype()).largest))
      leave_unspecified(Exemption::IntermediateOverflow);
  }
  return judged_by(a, {part}, [=](std::int64_t i, Results results) {
    const double bound = estimates[i].error + (a.tolerance() * smallest_normal(a.dtype()));
    return flaw_unless(is_near(results[0], estimates[i].value, bound), "the result's values");
  });
}

Outputs matrix_power(Call& /*call*/, const Tensor& self, std::int64_t n) {
  const Matrices a = Matrices::square(self);
  if (n < -kMaxElements || n > kMaxElements) decline("the call is too much work");
  const std::int64_t exponent = std::max(n, -n);
  std::vector<Estimate> powers;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const Prospect prospect =
        n < 0 ? prospect_of_inverting(a[i], a.tolerance() * a[i].norm()) : Prospect::Succeeds;
    require(prospect != Prospect::Fails, "a matrix cannot be factorised");
    if (prospect == Prospect::Doubtful) leave_unspecified(Exemption::IllConditioned);
    const Matrix base = n < 0 ? pseudo_inverse(a[i]) : a[i];
    const double each = a.tolerance() * (n < 0 ? 1 + (2 * a[i].norm() * base.norm()) : 1);
    const auto count = static_cast<double>(exponent);
    powers.push_back(
        {raised(base, exponent), std::pow(spectral_norm(base), count) * expm1(count * each)});
  }
  return judged_by_estimates(a, a.part({a.rows(), a.rows()}), powers);
}

/// The series of a matrix that is scaled to a norm below one, squared back.
Outputs matrix_exp(Call& /*call*/, const Tensor& self) {
  constexpr int kTerms = 20;
  const Matrices a = Matrices::square(self);
  std::vector<Estimate> exponentials;
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const double size = spectral_norm(a[i]);
    if (size > log(float_format(a.dtype()).largest))
      leave_unspecified(Exemption::IntermediateOverflow);
    const double parts = std::floor(size) + 1;
    Matrix sum = Matrix::identity(a.rows());
    for (int k = kTerms; k > 0; --k)
      sum = Matrix::identity(a.rows()) + (Complex{1 / (parts * k), 0} * a[i] * sum);
    exponentials.push_back(
        {raised(sum, static_cast<std::int64_t>(parts)), a.tolerance() * parts * exp(size)});
  }
  return judged_by_estimates(a, a.part({a.rows(), a.rows()}), exponentials);
}

/// The order of a norm: a name or a number.
using Order = std::variant<std::string, double>;

/// Of a matrix that has elements, unless the order is a name.
double norm_of(const Matrix& a, const Order& order) {
  if (order == Order("fro")) return a.norm();
  std::vector<double> sizes = linalg::singular_values(a);
  if (order == Order("nuc")) return std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const double p = std::get<double>(order);
  if (std::fabs(p) != 2) {
    const Matrix lines = std::isinf(p) ? a : a.transposed();
    sizes.assign(lines.rows(), 0);
    for (std::int64_t i = 0; i < lines.rows(); ++i) {
      for (std::int64_t j = 0; j < lines.columns(); ++j) sizes[i] += modulus(lines(i, j));
    }
  }
  return p > 0 ? std::ranges::max(sizes) : std::ranges::min(sizes);
}

Outputs matrix_norm(Call& call, const Tensor& self, const Order& order, const Integers& dim,
                    bool keepdim, std::optional<DType> dtype) {
  require(dim.size() == 2, "dim does not name a plane");
  const DimSet plane = wrap_dims(dim, self.rank());
  Integers dims;
  Shape kept_shape = self.shape;
  for (int own = 0; own < self.rank(); ++own) {
    if (plane[own])
      kept_shape[own] = 1;
    else
      dims.push_back(own);
  }
  dims.insert(dims.end(), {wrap_dim(dim[0], self.rank()), wrap_dim(dim[1], self.rank())});
  const Matrices a(strided::permute(self, dims));
  if (dtype.value_or(self.dtype) != self.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  // The largest of no sizes is zero where it is not refused, and the least has no value.
  const bool lacks_sizes = std::holds_alternative<double>(order) && a.rows() * a.columns() == 0;
  if (lacks_sizes && std::get<double>(order) < 0) leave_unspecified(Exemption::UndocumentedCall);
  if (lacks_sizes) call.may_reject(Exemption::UndocumentedCall);
  ExpectedTensor norms = allocate(real_dtype(a.dtype()), keepdim ? kept_shape : a.batch());
  for (std::int64_t i = 0; i < a.count(); ++i) {
    const double norm = lacks_sizes ? 0 : norm_of(a[i], order);
    norms.elements[i] = expect(rounded(norms.dtype, norm, a.tolerance() * a[i].norm(), 1));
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

void define_matrix_functions(Registry& registry) {
  define(registry, "linalg_matrix_power", "self n", matrix_power);
  define(registry, "linalg_matrix_exp", "self", matrix_exp);
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", named_matrix_norm);
  define(registry, "linalg_matrix_norm", "self ord dim keepdim dtype", numbered_matrix_norm);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
