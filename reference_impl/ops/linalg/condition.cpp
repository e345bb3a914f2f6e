// What is defined by the norms of vectors and matrices: linalg_norm, nuclear_norm and linalg_cond.
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/ops/composite.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// With an order and no `dim`, it is the rank that tells a vector from a matrix.
template <class Ord>
Outputs linalg_norm(Call& call, const Tensor& self, const Unread<Ord>& order,
                    const std::optional<Integers>& dim, bool keepdim,
                    const Unread<std::optional<DType>>& dtype) {
  const Value& ord = order.value;
  const std::int64_t count = dim ? std::ssize(*dim) : self.rank();
  // The check of an empty `dim` was added after 1.9.
  if (dim && count == 0 && call.release() < Release{1, 10})
    leave_unspecified(Exemption::UndocumentedCall);
  require(count == 1 || count == 2 || (!dim && ord.is<None>()),
          "the norm is of neither vectors nor matrices");
  if (ord.is<std::string>() || (count == 2 && !ord.is<None>())) {
    require(count == 2, "a named norm is not of matrices");
    const Value plane = list_argument(dim.value_or(Integers{0, 1}));
    return outputs_from(call, "linalg_matrix_norm", {self, ord, plane, keepdim, dtype.value});
  }
  return outputs_from(call, "linalg_vector_norm",
                      {self, ord.is<None>() ? Value(2.0) : ord, dim ? list_argument(*dim) : Value(),
                       keepdim, dtype.value});
}

Outputs nuclear_norm(Call& call, const Tensor& self, const std::optional<Integers>& dim,
                     bool keepdim) {
  if (!dim && self.rank() > 2) call.may_reject(Exemption::UndocumentedCall);
  return outputs_from(
      call, "linalg_matrix_norm",
      {self, std::string("nuc"), list_argument(dim.value_or(Integers{-2, -1})), keepdim});
}

/// The norm of one matrix, computed in double.
double norm_in_double(Call& call, const Matrix& a, const Value& ord) {
  const auto elements = std::make_shared<std::vector<Complex>>();
  for (std::int64_t i = 0; i < a.rows() * a.columns(); ++i) {
    elements->push_back(a(i / a.columns(), i % a.columns()));
  }
  const Tensor tensor{DType::Complex128,
                      {a.rows(), a.columns()},
                      {a.columns(), 1},
                      {elements, std::as_bytes(std::span(*elements)).data()}};
  const Outputs norm =
      outputs_from(call, "linalg_matrix_norm", {tensor, ord, list_argument({0, 1})});
  return norm.tensors[0].elements[0].value.real;
}

/// A number that is known to within `error`.
Element within(DType dtype, double value, double error) { return rounded(dtype, value, error, 1); }

/// The largest singular value over the least, or the reverse.
Element spectral_condition(const Matrix& a, bool is_reversed, double error, DType dtype) {
  const std::vector<double> values = linalg::singular_values(a);
  const double divisor = is_reversed ? values.front() : values.back();
  if (divisor <= 2 * error) return unspecified(dtype, Exemption::IllConditioned);
  return within(dtype, is_reversed ? values.back() : values.front(), error) /
         within(dtype, divisor, error);
}

/// The documentation refuses a singular matrix. PyTorch's test expects infinity, as NumPy gives.
Element condition_by_inverse(Call& call, const Matrix& a, const Value& ord, bool is_norm,
                             double error, DType dtype) {
  const Prospect prospect = prospect_of_inverting(a, error);
  if (prospect != Prospect::Succeeds) {
    call.may_reject(Exemption::IllConditioned);
    return prospect == Prospect::Fails && is_norm ? exact(dtype, HUGE_VAL)
                                                  : unspecified(dtype, Exemption::IllConditioned);
  }
  const Matrix inverse = pseudo_inverse(a);
  const bool sums_squares = ord.is<std::string>() && ord.as<std::string>() == "fro";
  if (sums_squares && !(can_square(dtype, a.norm()) && can_square(dtype, inverse.norm())))
    return unspecified(dtype, Exemption::IntermediateOverflow);
  return within(dtype, norm_in_double(call, a, ord), error) *
         within(dtype, norm_in_double(call, inverse, ord),
                2 * error * inverse.norm() * inverse.norm());
}

/// An empty matrix has the condition zero, as PyTorch's test of them pins.
template <class Ord>
ExpectedTensor cond(Call& call, const Tensor& self, const Unread<Ord>& order) {
  const Value ord = order.value.template is<None>() ? Value(2.0) : order.value;
  norm_in_double(call, Matrix::identity(1), ord);  // rejects an unknown order
  const double p = ord.is<std::string>() ? 1 : unrounded(Scalar(ord).item(), DType::Float64).real();
  const bool is_spectral = std::fabs(p) == 2;
  const Matrices a = is_spectral ? Matrices(self) : Matrices::square(self);
  const DType dtype = real_dtype(a.dtype());
  ExpectedTensor output = allocate(dtype, a.batch());
  for (std::int64_t i = 0; self.numel() > 0 && i < a.count(); ++i) {
    const double error = a.tolerance() * a[i].norm();
    output.elements[i] =
        expect(is_spectral ? spectral_condition(a[i], p < 0, error, dtype)
                           : condition_by_inverse(call, a[i], ord, p > 0, error, dtype));
  }
  return output;
}

}  // namespace

void define_condition(Registry& registry) {
  define(registry, "linalg_norm", "self ord dim keepdim dtype", linalg_norm<std::optional<Scalar>>);
  define(registry, "linalg_norm", "self ord dim keepdim dtype", linalg_norm<std::string>);
  define(registry, "nuclear_norm", "self dim keepdim", nuclear_norm);
  define(registry, "linalg_cond", "self p", cond<std::optional<Scalar>>);
  define(registry, "linalg_cond", "self p", cond<std::string>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
