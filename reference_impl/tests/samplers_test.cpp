// The samplers behind Gamma, Dirichlet and Binomial.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

bool can_be_drawn(const Answer& answer, const Values& draw) {
  return !outputs(answer).check(std::vector{floats({std::ssize(draw)}, draw)});
}

}  // namespace

TEST_CASE("a gamma draw is not negative, and is near a large mean") {
  const Tensor alphas = floats({2}, {1, 10000});
  const Answer gamma = call("_standard_gamma", {{"self", alphas}});
  CHECK(can_be_drawn(gamma, {0.1, 10100}));
  CHECK(!can_be_drawn(gamma, {-0.1, 10100}));
  CHECK(!can_be_drawn(gamma, {0.1, 1}));
}

TEST_CASE("a Dirichlet draw is a point of the simplex") {
  const Tensor alphas = floats({2}, {1, 2});
  const Answer dirichlet = call("_sample_dirichlet", {{"self", alphas}});
  CHECK(can_be_drawn(dirichlet, {0.25, 0.75}));
  CHECK(!can_be_drawn(dirichlet, {0.5, 0.75}));
  CHECK(!can_be_drawn(dirichlet, {-0.5, 1.5}));
}

TEST_CASE("a binomial draw is a count, and is certain at a probability of one") {
  const Tensor count = floats({2}, {3, 3});
  const Tensor prob = floats({2}, {0.5, 1});
  const Answer binomial = call("binomial", {{"count", count}, {"prob", prob}});
  CHECK(can_be_drawn(binomial, {2, 3}));
  CHECK(!can_be_drawn(binomial, {1.5, 3}));
  CHECK(!can_be_drawn(binomial, {2, 2}));
}

}  // namespace atenfuzz::reference::testing
