// linalg_qr, and its check of the factors.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer qr(const Tensor& a, const std::string& mode) {
  return call("linalg_qr", {{"A", a}, {"mode", mode}});
}

std::string_view verdict(const Outputs& expected, const Tensor& q, const Tensor& r) {
  const auto violation = expected.check(std::vector{q, r});
  return violation ? violation->rule : "right";
}

}  // namespace

TEST_CASE("the mode of a QR decomposition decides its shapes") {
  const Tensor a = floats({2, 1}, {3, 4});
  CHECK(text(qr(a, "reduced")) == "float32[2,1] * *; float32[1,1] *");
  CHECK(text(qr(a, "complete")) == "float32[2,2] * * * *; float32[2,1] * *");
  CHECK(text(qr(a, "r")) == "float32[0]; float32[1,1] *");
  CHECK(rule(qr(a, "raw")) == "mode is unknown");
  CHECK(rule(qr(floats({2}), "r")) == "an argument is not a matrix or a batch of them");
}

TEST_CASE("QR factors may have either sign, but must be orthonormal and multiply to A") {
  const Tensor a = floats({2, 1}, {3, 4});
  const Outputs expected = outputs(qr(a, "reduced"));
  CHECK(verdict(expected, floats({2, 1}, {0.6, 0.8}), floats({1, 1}, {5})) == "right");
  CHECK(verdict(expected, floats({2, 1}, {-0.6, -0.8}), floats({1, 1}, {-5})) == "right");
  CHECK(verdict(expected, floats({2, 1}, {0.8, 0.6}), floats({1, 1}, {5})) == "Q times R is not A");
  CHECK(verdict(expected, floats({2, 1}, {0.6, kNan}), floats({1, 1}, {5})) ==
        "Q times R is not A");
  CHECK(verdict(expected, a, floats({1, 1}, {1})) == "Q is not orthonormal");
  CHECK(verdict(outputs(qr(a, "complete")), floats({2, 2}, {1, 0, 0, 1}), a) ==
        "R is not upper triangular");
}

TEST_CASE("R alone is checked against the Gram matrix of A") {
  const Tensor a = floats({2, 1}, {3, 4});
  const Outputs expected = outputs(qr(a, "r"));
  CHECK(verdict(expected, floats({0}), floats({1, 1}, {-5})) == "right");
  CHECK(verdict(expected, floats({0}), floats({1, 1}, {5.01})) == "R is not a factor of A");
}

TEST_CASE("the complete Q of a matrix with no columns is still orthonormal") {
  const Tensor a = floats({2, 0});
  const Outputs expected = outputs(qr(a, "complete"));
  CHECK(verdict(expected, floats({2, 2}, {1, 0, 0, 1}), a) == "right");
  CHECK(verdict(expected, floats({2, 2}), a) == "Q is not orthonormal");
}

TEST_CASE("nothing is promised of the QR factors of dependent columns") {
  const Tensor a = floats({2, 2}, {1, 2, 1, 2});
  CHECK(verdict(outputs(qr(a, "reduced")), a, a) == "right");
}

TEST_CASE("nothing is promised of factorising a matrix that is not finite") {
  CHECK(outputs(qr(floats({1, 1}, {kNan}), "r")).may_reject == Exemption::NonFiniteLinearAlgebra);
}

}  // namespace atenfuzz::reference::testing
