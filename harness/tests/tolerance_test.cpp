// Distances between elements, and tolerance files.
#include "harness/oracle/tolerance.hpp"

#include <cmath>

#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

Tolerances tolerances_with(std::string_view entry) {
  return Tolerances(TemporaryFile(fmt::format(R"({{"entries": [{}]}})", entry)).path());
}

}  // namespace

TEST_CASE("NaNs equal each other and nothing else, and the two zeros are equal") {
  const auto apart = [](double a, double b) {
    return distance(DType::Float32, {.real = a}, {.real = b});
  };
  CHECK(apart(NAN, -NAN) == 0);
  CHECK(apart(0.0, -0.0) == 0);
  CHECK(apart(INFINITY, INFINITY) == 0);
  CHECK(std::isinf(apart(NAN, 1)));
  CHECK(std::isinf(apart(INFINITY, -INFINITY)));
}

TEST_CASE("integers that one double stands for still differ") {
  CHECK(distance(DType::Int64, {.integer = INT64_MAX}, {.integer = INT64_MAX - 1}) > 0);
}

TEST_CASE("a tolerance applies to its operators and dtype, and never narrows") {
  const Tolerances tolerances =
      tolerances_with(R"({"ops": ["ne*"], "dtype": "half", "rtol": 0.5, "atol": 0.01})");
  const auto widened = [&](const char* op, DType dtype) {
    const Closeness closeness = tolerances.widen({0.1, 0.1}, *catalog().find(op), dtype);
    return std::vector{closeness.rtol, closeness.atol};
  };
  CHECK(widened("neg.out", DType::Float16) == std::vector{0.5, 0.1});
  CHECK(widened("neg", DType::Float32) == std::vector{0.1, 0.1});
  CHECK(widened("cat", DType::Float16) == std::vector{0.1, 0.1});
}

TEST_CASE("no tolerance applies to integers") {
  const Tolerances tolerances = tolerances_with(R"({"ops": "*", "atol": 5})");
  CHECK(tolerances.widen({}, *catalog().find("neg"), DType::Float64).atol == 5);
  CHECK(tolerances.widen({}, *catalog().find("neg"), DType::Int64).atol == 0);
}

TEST_CASE("a bad tolerance is refused with its place and cause") {
  const auto [entry, message] = GENERATE(table<const char*, const char*>({
      {R"({"rtol": 1})", "entries[0]: 'ops' is missing"},
      {R"({"ops": "neg", "rtol": -1})", "entries[0].rtol: expected zero or more"},
      {R"({"ops": "neg", "atoll": 1})", "did you mean 'atol'?"},
  }));
  CHECK_THROWS_MATCHES(tolerances_with(entry), Error, says(message));
}

}  // namespace atenfuzz::testing
