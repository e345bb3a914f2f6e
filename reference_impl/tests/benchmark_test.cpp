// Times the backends against each other on large shapes: `reference_tests [benchmark]`.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "reference_impl/tests/agreement.hpp"
#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

struct Workload {
  const char* label;
  Signature signature;
  std::vector<Value> arguments;
};

Tensor wave(const Shape& shape) {
  Values data(numel(shape));
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = std::sin(static_cast<double>(i));
  return floats(shape, data);
}

std::vector<Workload> workloads() {
  const Parameter self{"self", "Tensor"};
  const Parameter dim{"dim", "int"};
  const Tensor large = wave({1024, 2048});
  const Tensor square = wave({384, 384});
  return {
      {"mul [1024, 2048]", {"mul", {self, {"other", "Tensor"}}}, {large, large}},
      {"erf [1024, 2048]", {"erf", {self}}, {large}},
      {"sum [1024, 2048]", {"sum", {self, dim}}, {large, integer(0)}},
      {"cumsum [384, 384]", {"cumsum", {self, dim}}, {square, integer(1)}},
      {"mm [384, 384]", {"mm", {self, {"mat2", "Tensor"}}}, {square, square}},
      {"fft [384, 384]", {"fft_fft", {self, dim}}, {square, integer(1)}},
  };
}

struct Timed {
  Answer answer;
  double milliseconds = kInfinity;
};

/// The best of two, since the first call on a GPU also starts CUDA and loads the kernel.
Timed timed(const Workload& workload, Backend backend) {
  const Overload overload = find_overload(workload.signature, backend);
  Timed best;
  for (int repeat = 0; repeat < 2; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    best.answer = overload(workload.arguments, kLatest);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    best.milliseconds = std::min(best.milliseconds, took.count());
  }
  return best;
}

}  // namespace

TEST_CASE("the backends agree on large shapes, and take this long", "[.][benchmark]") {
  const auto no_gpu = why_unavailable(Backend::Cuda);
  for (const Workload& workload : workloads()) {
    CAPTURE(workload.label);
    const Timed cpu = timed(workload, Backend::Cpu);
    CHECK(std::holds_alternative<Outputs>(cpu.answer));
    std::printf("%-20s CPU %8.1f ms", workload.label, cpu.milliseconds);
    if (!no_gpu) {
      const Timed cuda = timed(workload, Backend::Cuda);
      CHECK(disagreement(cpu.answer, cuda.answer).value_or("").empty());
      std::printf("   CUDA %8.1f ms   ratio %6.1f", cuda.milliseconds,
                  cpu.milliseconds / cuda.milliseconds);
    }
    std::printf("\n");
  }
  if (no_gpu) SKIP(*no_gpu);
}

}  // namespace atenfuzz::reference::testing
