#include "reference_impl/ops/linalg/systems.hpp"

#include "reference_impl/ops/undocumented.hpp"

#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// What underflows on the way is then multiplied by a factor.
bool solves(const Factored& a, const Matrix& x, const Matrix& b, bool is_left,
            const Matrices& given) {
  const double underflow = (1 + a.reach) * smallest_normal(given.dtype());
  return is_near(is_left ? a.product * x : x * a.product, b,
                 given.tolerance() * ((a.size * x.norm()) + underflow));
}

/// It is doubtful too if the matrix is so near to singular that a substitution may overflow.
Prospect prospect_of_solving(const Factored& a, double norm_of_b, const Matrices& given) {
  const double overflow = (1 + norm_of_b) * (1 + a.reach) / float_format(given.dtype()).largest;
  return prospect_of_inverting(a.product, std::max(given.tolerance() * a.size, overflow));
}

}  // namespace

Systems plan_systems(const Tensor& given, const Tensor& b, bool is_left, Call* call) {
  require(given.rank() >= 2 && b.rank() >= 2, "an argument is not a matrix or a batch of them");
  require(given.shape.back() == b.shape[b.rank() - (is_left ? 2 : 1)],
          "B does not suit the matrix");
  const auto batch =
      broadcast(Sizes(given.shape).first(given.rank() - 2), Sizes(b.shape).first(b.rank() - 2));
  require(batch.has_value(), "the batch dimensions do not broadcast");
  if (call == nullptr && given.dtype != b.dtype)
    leave_unspecified(Exemption::UndocumentedPromotion);
  Systems systems{
      Matrices::square(given, call).broadcast_to(*batch),
      Matrices(call != nullptr ? alongside(*call, b, given.dtype) : b, call).broadcast_to(*batch),
      is_left};
  for (std::int64_t i = 0; i < systems.b.count(); ++i) {
    if (const auto excuse = systems.given.excuse_of(i)) systems.b.excuse(i, *excuse);
  }
  return systems;
}

Outputs solutions(const Systems& systems, const Telling& telling,
                  const std::function<Factored(std::int64_t number)>& matrix) {
  const Matrices& b = systems.b;
  return judged_unless_failing(
      b, telling,
      [&](std::int64_t i) { return prospect_of_solving(matrix(i), b[i].norm(), systems.given); },
      {b.part({b.rows(), b.columns()})},
      [=](std::int64_t i, Results x) {
        return flaw_unless(solves(matrix(i), x[0], systems.b[i], systems.is_left, systems.given),
                           "the result does not solve the system");
      });
}

Outputs inverses(const Matrices& given, const Telling& telling,
                 const std::function<Factored(std::int64_t number)>& matrix) {
  return judged_unless_failing(
      given, telling, [&](std::int64_t i) { return prospect_of_solving(matrix(i), 1, given); },
      {given.part({given.rows(), given.rows()})},
      [=](std::int64_t i, Results x) {
        // A stable method makes the residual small on one side, and either will do.
        const Factored a = matrix(i);
        const Matrix identity = Matrix::identity(given.rows());
        return flaw_unless(
            solves(a, x[0], identity, true, given) || solves(a, x[0], identity, false, given),
            "the result is not the inverse");
      });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
