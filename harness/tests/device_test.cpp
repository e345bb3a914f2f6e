// The `device` oracle, which no test on a real release can reach without a GPU.
#include <cmath>

#include "harness/tests/fake_target.hpp"

namespace atenfuzz::testing {
namespace {

FakeTarget two_devices(const Outcome& on_gpu, const Outcome& on_cpu) {
  return {[=](const Case&, const CallOptions& options) { return options.on_cpu ? on_cpu : on_gpu; },
          "cuda"};
}

Case device_case() { return make_case("custom::unary", {floats({2}, {1, 2})}); }

std::string compare_devices(const Outcome& on_gpu, const Outcome& on_cpu) {
  return two_devices(on_gpu, on_cpu).symptoms("device", device_case());
}

}  // namespace

TEST_CASE("device: each sort of disagreement with the CPU is a mismatch") {
  const Outcome right = returns(floats({2}, {1, 2}));
  const Outcome rejected = fails(Failure::Kind::Rejection);
  CHECK(compare_devices(returns(floats({2}, {1, 3})), right) == "value");
  CHECK(compare_devices(returns(floats({2}, {1, NAN})), right) == "value");
  CHECK(compare_devices(returns(floats({1, 2}, {1, 2})), right) == "shape");
  CHECK(compare_devices(returns(Tensor::zeros(DType::Float64, {2})), right) == "dtype");
  CHECK(compare_devices(rejected, right) == "rejects-valid");
  CHECK(compare_devices(right, rejected) == "accepts-invalid");
}

TEST_CASE("device: a finding expects what the CPU gave") {
  const Verdict verdict = two_devices(returns(floats({}, {1})), returns(floats({}, {2})))
                              .examine("device", device_case());
  const Fault& fault = verdict.faults.at(0);
  CHECK(fault.oracle == "device");
  CHECK(fault.actual["outputs"][0]["data"][0] == 1);
  CHECK(fault.expected["outputs"][0]["data"][0] == 2);
}

TEST_CASE("device: agreement, rounding and an unsupported dtype are no fault") {
  const Outcome right = returns(floats({2}, {1, NAN}));
  const Outcome rejected = fails(Failure::Kind::Rejection);
  CHECK(compare_devices(right, right) == "quiet");
  CHECK(compare_devices(returns(floats({2}, {1.000001, -NAN})), right) == "quiet");
  CHECK(compare_devices(rejected, rejected) == "quiet");
  CHECK(compare_devices(fails(Failure::Kind::Unsupported), right) == "quiet");
  CHECK(compare_devices(right, fails(Failure::Kind::Unsupported)) == "quiet");
}

TEST_CASE("device: a difference that rounding the input would explain is no fault") {
  FakeTarget ill_conditioned{[](const Case& called, const CallOptions& options) {
                               const double error = options.on_cpu ? 0 : 1e-7;
                               const double x = first_tensor(called).at(0).real;
                               return returns(floats({}, {(x - 1 + error) * 1e6}));
                             },
                             "cuda"};
  CHECK(ill_conditioned.symptoms("device", device_case()) == "quiet");
}

TEST_CASE("device: after a device-side assert the process makes no other call") {
  Outcome spoilt = fails(Failure::Kind::Rejection);
  spoilt.spoils_process = true;
  FakeTarget target = two_devices(spoilt, fails(Failure::Kind::Rejection));
  const Verdict verdict = target.examine("device", device_case());
  CHECK(target.calls == 1);
  CHECK(verdict.outcome.spoils_process);
  CHECK(verdict.faults.empty());
}

TEST_CASE("device: the CPU is not compared with itself") {
  FakeTarget target = two_devices(returns(floats({}, {1})), returns(floats({}, {2})));
  target.device = "cpu";
  CHECK(target.symptoms("device", device_case()) == "quiet");
  CHECK(target.calls == 1);
}

}  // namespace atenfuzz::testing
