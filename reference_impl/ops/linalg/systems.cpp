#include "reference_impl/ops/linalg/systems.hpp"

#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

bool solves(const Factored& a, const Matrix& x, const Matrix& b, bool is_left, double tolerance) {
  return is_near(is_left ? a.product * x : x * a.product, b, tolerance * a.size * x.norm());
}

Prospect prospect_of_solving(const Factored& a, double tolerance) {
  return prospect_of_inverting(a.product, tolerance * a.size);
}

}  // namespace

Systems plan_systems(const Tensor& given, const Tensor& b, bool is_left) {
  require(given.rank() >= 2 && b.rank() >= 2, "an argument is not a matrix or a batch of them");
  require(given.shape.back() == b.shape[b.rank() - (is_left ? 2 : 1)],
          "B does not suit the matrix");
  const auto batch =
      broadcast(Sizes(given.shape).first(given.rank() - 2), Sizes(b.shape).first(b.rank() - 2));
  require(batch.has_value(), "the batch dimensions do not broadcast");
  Systems systems{Matrices::square(given).broadcast_to(*batch), Matrices(b).broadcast_to(*batch),
                  is_left};
  if (given.dtype != b.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  return systems;
}

Outputs solutions(const Systems& systems, const Telling& telling,
                  const std::function<Factored(std::int64_t number)>& matrix) {
  const Matrices& b = systems.b;
  const double tolerance = systems.given.tolerance();
  return judged_unless_failing(
      b, telling, [&](std::int64_t i) { return prospect_of_solving(matrix(i), tolerance); },
      {b.part({b.rows(), b.columns()})},
      [=, is_left = systems.is_left](std::int64_t i, Results x) {
        return flaw_unless(solves(matrix(i), x[0], b[i], is_left, tolerance),
                           "the result does not solve the system");
      });
}

Outputs inverses(const Matrices& given, const Telling& telling,
                 const std::function<Factored(std::int64_t number)>& matrix) {
  const double tolerance = given.tolerance();
  return judged_unless_failing(
      given, telling, [&](std::int64_t i) { return prospect_of_solving(matrix(i), tolerance); },
      {given.part({given.rows(), given.rows()})},
      [=](std::int64_t i, Results x) {
        // A stable method makes the residual small on one side, and either will do.
        const Factored a = matrix(i);
        const Matrix identity = Matrix::identity(given.rows());
        return flaw_unless(solves(a, x[0], identity, true, tolerance) ||
                               solves(a, x[0], identity, false, tolerance),
                           "the result is not the inverse");
      });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
