// The `device` oracle, and how the errors of a GPU are told apart.
#include <unistd.h>

#include <cmath>

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/execute/libtorch/failure.hpp"
#include "harness/tests/fake_target.hpp"

namespace atenfuzz::testing {
namespace {

FakeTarget two_devices(const Observation& on_gpu, const Observation& on_cpu) {
  return {[=](const Case&, const CallOptions& options) { return options.on_cpu ? on_cpu : on_gpu; },
          "cuda"};
}

Case device_case() { return make_case("custom::unary", {floats({2}, {1, 2})}); }

std::string compare_devices(const Observation& on_gpu, const Observation& on_cpu) {
  return two_devices(on_gpu, on_cpu).symptoms("device", device_case());
}

Failure failure_of(const std::string& message) { return classify_failure("RuntimeError", message); }

}  // namespace

TEST_CASE("device: each sort of disagreement with the CPU is a mismatch") {
  const Observation right = returns(floats({2}, {1, 2}));
  const Observation rejected = fails(Failure::Kind::Rejection);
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
  const Violation& fault = verdict.hits.at(0);
  CHECK(fault.oracle == "device");
  CHECK(json_of(fault.actual)["outputs"][0]["data"][0] == 1);
  CHECK(json_of(fault.expected)["outputs"][0]["data"][0] == 2);
}

TEST_CASE("device: agreement, rounding and an unsupported dtype are no fault") {
  const Observation right = returns(floats({2}, {1, NAN}));
  const Observation rejected = fails(Failure::Kind::Rejection);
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

TEST_CASE("device: a solver may choose its vectors' signs, but not their shape") {
  const Case svd = make_case("aten::_linalg_svd", {floats({1, 1}, {2})});
  const Observation on_cpu = returns(floats({1, 1}, {1}));
  CHECK(two_devices(returns(floats({1, 1}, {-1})), on_cpu).symptoms("device", svd) == "quiet");
  CHECK(two_devices(returns(floats({1}, {1})), on_cpu).symptoms("device", svd) == "shape");
}

TEST_CASE("device: the state of an attention's dropout may be unwritten, but not its output") {
  const auto symptoms_if_unwritten = [](std::size_t output) {
    FakeTarget target{[&](const Case&, const CallOptions& options) {
                        Observation outcome{.outputs = List(4, floats({}, {1}))};
                        outcome.outputs[output] =
                            floats({}, {std::to_integer<int>(options.fill) * 1.0});
                        return outcome;
                      },
                      "cuda"};
    return target.symptoms("uninit",
                           make_case("aten::_efficient_attention_forward", {floats({1}, {1})}));
  };
  CHECK(symptoms_if_unwritten(2) == "quiet");
  CHECK(symptoms_if_unwritten(1) == "uninitialised");
}

TEST_CASE("device: the order of a sum is not taken for unwritten memory, but a last bit can be") {
  const auto symptoms = [](const std::function<bool(int, std::byte)>& is_off) {
    int call = 0;
    FakeTarget target{[&](const Case&, const CallOptions& options) {
                        return returns(floats({}, {is_off(call++, options.fill) ? 1.0000002 : 1}));
                      },
                      "cuda"};
    return target.symptoms("uninit", device_case());
  };
  CHECK(symptoms([](int call, std::byte) { return call == 1 || call == 3; }) == "quiet");
  CHECK(symptoms([](int, std::byte fill) { return fill != CallOptions{}.fill; }) ==
        "uninitialised");
}

TEST_CASE("device: a call that needs a tensor on the CPU is unsupported, and no other is") {
  const auto kind_of_rejection = [](const std::string& message) {
    Observation outcome{.failure = failure_of(message)};
    excuse_need_of_the_cpu(outcome);
    return outcome.failure.value().kind;
  };
  CHECK(kind_of_rejection("only dense CPU tensors can be pinned") == Failure::Kind::Unsupported);
  CHECK(kind_of_rejection("Expected a 'cpu' device type for generator") ==
        Failure::Kind::Unsupported);
  CHECK(kind_of_rejection("Expected a 'cuda' device type for generator") ==
        Failure::Kind::Rejection);
}

TEST_CASE("device: after a device-side assert only the CPU is called, and it decides") {
  Observation spoilt = fails(Failure::Kind::Rejection);
  spoilt.spoils_process = true;
  int calls_on_gpu = 0;
  Observation on_cpu = fails(Failure::Kind::Rejection);
  FakeTarget target{[&](const Case&, const CallOptions& options) {
                      calls_on_gpu += options.on_cpu ? 0 : 1;
                      return options.on_cpu ? on_cpu : spoilt;
                    },
                    "cuda"};
  const Verdict verdict = target.examine("device", device_case());
  CHECK(verdict.observed.spoils_process);
  CHECK(verdict.hits.empty());

  on_cpu = returns(floats({2}, {1, 2}));
  CHECK(target.symptoms("device", device_case()) == "rejects-valid");
  CHECK(calls_on_gpu == 2);
}

TEST_CASE("device: an error of the second implementation's device is a finding against it") {
  const TargetInfo info = target_on("cuda");
  const OracleContext context{.catalog = catalog(), .target = info, .second = &info};
  const std::string oracle = "against";
  const Case test_case = device_case();
  const Verdict verdict =
      Examiner(context, select_oracles({&oracle, 1}))
          .examine(test_case, [](const Case&, const CallOptions& options, std::string_view) {
            return options.on_second ? fails(Failure::Kind::DeviceError) : returns(floats({}, {1}));
          });
  REQUIRE(verdict.hits.size() == 1);
  CHECK(verdict.hits[0].symptom == "device-error");
  CHECK(verdict.hits[0].wrong == Blame::Against);
}

TEST_CASE("device: errors are told apart by their first line") {
  using Kind = Failure::Kind;
  struct Expected {
    const char* line;
    Kind kind;
    bool is_sticky;
    const char* site;
  };
  const Expected errors[] = {
      {"CUDA error: an illegal memory access was encountered", Kind::DeviceError, true,
       "an illegal memory access"},
      {"CUDA error: unspecified launch failure", Kind::DeviceError, true,
       "unspecified launch failure"},
      {"CUDA error: operation not supported on global/shared address space", Kind::DeviceError,
       true, "operation not supported on global/shared address space"},
      {"cuda runtime error (9) : invalid configuration argument at a.cu:7", Kind::DeviceError,
       false, "invalid configuration argument"},
      {"parallel_for failed: cudaErrorMisalignedAddress: misaligned address", Kind::DeviceError,
       true, "misaligned address"},
      {"CUDA driver error: invalid argument", Kind::DeviceError, false, "invalid argument"},
      {"CUDA error: invalid resource handle", Kind::DeviceError, false, "an error of the runtime"},
      {"cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", Kind::DeviceError, false,
       "CUDNN_STATUS_EXECUTION_FAILED"},
      {"CUDA error: CUBLAS_STATUS_INVALID_VALUE when calling `cublasSgemm`", Kind::Rejection, false,
       "cuBLAS refuses the call"},
      {"CUDA error: device-side assert triggered", Kind::Rejection, true, ""},
      {"CUDA out of memory. Tried to allocate 2.00 MiB", Kind::Unsupported, false, ""},
      {"cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR, when calling `cusolverDnCreate(handle)`",
       Kind::Unsupported, false, ""},
      {"cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR, when calling `cusolverDnSgetrf`",
       Kind::DeviceError, false, "CUSOLVER_STATUS_INTERNAL_ERROR"},
      {"CUDA error: no CUDA-capable device is detected", Kind::Unsupported, false, ""},
      {"expected a CUDA tensor, but got an invalid argument", Kind::Rejection, false, ""},
      {"misaligned address", Kind::Rejection, false, ""},
  };
  for (const auto& [line, kind, is_sticky, site] : errors) {
    INFO(line);
    const Failure failure = failure_of(std::string(line) + "\nCUDA error: misaligned address");
    CHECK(failure.kind == kind);
    CHECK(spoils_process(failure) == is_sticky);
    CHECK(failure.site == site);
  }
}

TEST_CASE("device: a step on the CPU keeps the CPU's limits") {
  const TemporaryFolder scratch;
  const auto handler = [](std::string_view request, const Worker::Session& session) {
    const Worker::Step step(session, request,
                            request == "cpu" ? Worker::Place::Cpu : Worker::Place::Device);
    std::byte* block = guarded_memory::allocate(std::size_t{64} << 20, 1);
    session.reply(block != nullptr ? "allocated" : "refused");
    guarded_memory::release(block);
    while (request == "cpu") pause();
  };
  const Limits limits{
      .timeout = Seconds(600), .memory_mb = 256, .cpu_timeout = Seconds(0.1), .cpu_memory_mb = 16};
  Worker worker(handler, limits, scratch.path());
  std::string reply;
  const auto keep = [&](std::string_view given) { reply = given; };
  CHECK_FALSE(worker.ask("device", keep));
  CHECK(reply == "allocated");
  CHECK(worker.ask("cpu", keep).value().kind == Death::Kind::Timeout);
  CHECK(reply == "refused");
}

TEST_CASE("device: the CPU is not compared with itself") {
  FakeTarget target = two_devices(returns(floats({}, {1})), returns(floats({}, {2})));
  target.device = "cpu";
  CHECK(target.symptoms("device", device_case()) == "quiet");
  CHECK(target.calls == 1);
}

}  // namespace atenfuzz::testing
