// The `backward` oracle's rules, on functions of one variable whose gradients are made up.
#include <cmath>
#include <complex>

#include "harness/tests/fake_target.hpp"

namespace atenfuzz::testing {
namespace {

using Function = std::function<std::complex<double>(std::complex<double>, DType)>;

/// `derivative` gives the gradient for an output whose own is 1.
FakeTarget differentiable(const Function& function, const Function& derivative) {
  return {[=](const Case& called, const CallOptions& options) {
    const auto map = [&](const Function& apply, double weight) {
      Tensor tensor = with_plain_layout(first_tensor(called));
      const auto value = weight * apply({tensor.at(0).real, tensor.at(0).imag}, tensor.dtype);
      tensor.set(0, {.real = value.real(), .imag = value.imag()});
      return tensor;
    };
    Observation observed = returns(map(function, 1));
    if (options.backward) observed.backward = {.gradients = {map(derivative, output_weight(0))}};
    return observed;
  }};
}

std::string judge_at(FakeTarget target, Number point, DType dtype = DType::Float64,
                     std::string_view op = "custom::unary") {
  Tensor self = Tensor::zeros(dtype, {1});
  self.set(0, point);
  return target.symptoms("backward", make_case(op, {std::move(self)}));
}

FakeTarget square_with(const Function& derivative) {
  return differentiable([](auto z, DType) { return z * z; }, derivative);
}

}  // namespace

TEST_CASE("backward: the gradient agrees with finite differences") {
  CHECK(judge_at(square_with([](auto z, DType) { return 2.0 * z; }), {.real = 3}) == "quiet");
  CHECK(judge_at(square_with([](auto z, DType) { return z; }), {.real = 3}) == "gradient");
}

TEST_CASE("backward: a complex gradient is conjugated") {
  const Number point{.real = 1, .imag = 2};
  const Function right = [](auto z, DType) { return 2.0 * std::conj(z); };
  const Function wrong = [](auto z, DType) { return 2.0 * z; };
  CHECK(judge_at(square_with(right), point, DType::Complex128) == "quiet");
  CHECK(judge_at(square_with(wrong), point, DType::Complex128) == "gradient");
}

TEST_CASE("backward: a gradient that is wrong in one dtype alone is found") {
  const DType dtype = GENERATE(DType::Float32, DType::Float16, DType::BFloat16);
  const auto wrong_in = [](DType faulty) {
    return square_with([=](auto z, DType own) { return own == faulty ? z : 2.0 * z; });
  };
  CHECK(judge_at(wrong_in(dtype), {.real = 3}, dtype) == "gradient");
  CHECK(judge_at(wrong_in(DType::Complex64), {.real = 3}, dtype) == "quiet");
}

TEST_CASE("backward: a gradient must be right at zero, unless the function has a kink there") {
  const Function zero_at_zero = [](auto z, DType) { return z.real() > 0 ? 1.0 : 0.0; };
  const Function but_at_zero = [](auto z, DType) { return z.real() != 0 ? 1.0 : 0.0; };
  const Function ramp = [](auto z, DType) { return std::max(z.real(), 0.0); };
  CHECK(judge_at(differentiable([](auto z, DType) { return z; }, but_at_zero), {}) == "gradient");
  CHECK(judge_at(differentiable(ramp, zero_at_zero), {}) == "quiet");
}

TEST_CASE("backward: at a kink, a convex function has the gradient of least norm") {
  const auto judge = [](double at_the_kink, double point) {
    const Function slope = [=](auto z, DType) {
      return z.real() == 0 ? at_the_kink : z.real() > 0;
    };
    const Function ramp = [](auto z, DType) { return std::max(z.real(), 0.0); };
    return judge_at(differentiable(ramp, slope), {.real = point}, DType::Float64, "_add_relu");
  };
  CHECK(judge(0, 0) == "quiet");
  CHECK(judge(1, 0) == "gradient");
  CHECK(judge(0, 1e-12) == "quiet");
}

TEST_CASE("backward: at a huge input, a gradient that its dtype can hold is finite") {
  const auto judge = [](const Function& derivative, DType dtype, double point) {
    const Function root = [](auto z, DType) { return std::sqrt(z); };
    return judge_at(differentiable(root, derivative), {.real = point}, dtype, "_add_relu");
  };
  const Function right = [](auto z, DType) { return 0.5 / std::sqrt(z); };
  const Function overflows = [&](auto z, DType dtype) {
    return std::pow(z.real(), 2) > float_format(dtype).largest ? NAN : right(z, dtype).real();
  };
  for (const auto& [dtype, point] : {std::pair{DType::Float32, 1e30}, {DType::Float64, 1e200}}) {
    CHECK(judge(right, dtype, point) == "quiet");
    CHECK(judge(overflows, dtype, point) == "gradient");
  }
}

TEST_CASE("backward: a gradient may overflow where its dtype cannot hold the true one") {
  const auto judge = [](double slope) {
    const Function derivative = [=](auto, DType dtype) {
      return dtype == DType::Float16 ? INFINITY : slope;
    };
    const Function line = [=](auto z, DType) { return slope * (z - 1.0); };
    return judge_at(differentiable(line, derivative), {.real = 1}, DType::Float16, "_add_relu");
  };
  CHECK(judge(1e6) == "quiet");
  CHECK(judge(1e3) == "gradient");
}

TEST_CASE("backward: a wrong forward is not blamed on the gradient") {
  const FakeTarget doubles =
      differentiable([](auto z, DType) { return -2.0 * z; }, [](auto, DType) { return -1.0; });
  CHECK(judge_at(doubles, {.real = 3}, DType::Float64, "neg") == "quiet");
  CHECK(judge_at(doubles, {.real = 3}) == "gradient");
}

TEST_CASE("backward: it may fail only by saying that there is no derivative") {
  const auto judge = [](std::string message) {
    Observation observed = returns(floats({1}, {1}));
    observed.backward = {.failure = Failure{.message = std::move(message)}};
    return judge_at(always(observed), {.real = 1});
  };
  CHECK(judge("the derivative for 'unary' is not implemented") == "quiet");
  CHECK(judge("Found dtype Double but expected Float") == "backward-fails");
}

}  // namespace atenfuzz::testing
