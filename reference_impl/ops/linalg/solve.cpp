// The solvers that are given the matrix itself, and its inverse.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/systems.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

Outputs invert(Call& call, const Tensor& input, bool raises, bool has_info) {
  const Matrices a = Matrices::square(input, &call);
  const Telling telling{raises, has_info ? std::optional(a.batch()) : std::nullopt};
  return inverses(a, telling, [=](std::int64_t i) { return Factored(a[i]); });
}

Outputs inv(Call& call, const Tensor& a) { return invert(call, a, true, false); }

Outputs inv_ex(Call& call, const Tensor& a, bool check_errors) {
  return invert(call, a, check_errors, true);
}

/// B is taken for vectors if it is one, or if it has one for each matrix.
Outputs solve_square(Call& call, const Tensor& input, const Tensor& b, bool left, bool raises,
                     bool has_info) {
  require(input.rank() >= 2, "an argument is not a matrix or a batch of them");
  const bool are_vectors =
      b.rank() == 1 || std::ranges::equal(b.shape, Sizes(input.shape).first(input.rank() - 1));
  // ATen's linalg_solve_ex has a check against vectors on the right.
  require(left || !are_vectors, "B is of vectors, and left is false");
  const Systems systems =
      plan_systems(input, are_vectors ? strided::unsqueeze(b, b.rank()) : b, left, &call);
  // A singular matrix may be noticed even where there is nothing to solve for, or may not.
  const Matrices own(input, &call);
  const bool must_raise = raises && b.numel() > 0;
  for (const std::int64_t i : raises && !must_raise ? own.unexcused() : Integers()) {
    if (prospect_of_inverting(own[i], own.tolerance() * own[i].norm()) != Prospect::Succeeds) {
      call.may_reject(Exemption::IllConditioned);
    }
  }
  const Telling telling{must_raise, has_info ? std::optional(own.batch()) : std::nullopt};
  Outputs outputs =
      solutions(systems, telling, [a = systems.given](std::int64_t i) { return Factored(a[i]); });
  if (!are_vectors) return outputs;
  outputs.tensors[0].shape.pop_back();
  outputs.check = [check = std::move(outputs.check)](std::span<const Tensor> actual) {
    Tensors columns(actual.begin(), actual.end());
    columns[0] = strided::unsqueeze(columns[0], columns[0].rank());
    return check(columns);
  };
  return outputs;
}

Outputs solve(Call& call, const Tensor& a, const Tensor& b, std::optional<bool> left) {
  return solve_square(call, a, b, left.value_or(true), true, false);
}

Outputs solve_ex(Call& call, const Tensor& a, const Tensor& b, bool left, bool check_errors) {
  return solve_square(call, a, b, left, check_errors, true);
}

Outputs solve_triangular(Call& call, const Tensor& input, const Tensor& b, bool upper, bool left,
                         bool unitriangular) {
  const Systems systems = plan_systems(input, b, left, &call);
  const Triangle half = upper ? Triangle::Upper : Triangle::Lower;
  return solutions(systems, {}, [=, a = systems.given](std::int64_t i) {
    return Factored(unitriangular ? a[i].unit_triangle(half) : a[i].triangle(half));
  });
}

}  // namespace

void define_solve(Registry& registry) {
  define(registry, "linalg_inv", "A|self", inv);
  define(registry, "linalg_inv_ex", "A|self check_errors", inv_ex);
  define(registry, "linalg_solve", "A|input B|other left", solve);
  define(registry, "linalg_solve_ex", "A B left check_errors", solve_ex);
  define(registry, "linalg_solve_triangular", "self B upper left unitriangular", solve_triangular);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
