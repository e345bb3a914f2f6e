// The reference's backends agree on the generator's cases, of every overload that has a reference.
//
// These tests load a release for its schemas, so they are hidden: `harness_tests [release]` runs
// them, on the release that ATENFUZZ_TORCH names or else the default one.
#include <cstdlib>
#include <memory>

#include "harness/generate/generator.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/oracle/reference_call.hpp"
#include "harness/tests/support.hpp"
#include "reference_impl/tests/agreement.hpp"

namespace atenfuzz::testing {
namespace {

using reference::Backend;

constexpr std::uint64_t kCasesPerOverload = 100;

const Target& release_under_test() {
  const char* torch = std::getenv("ATENFUZZ_TORCH");  // NOLINT(concurrency-mt-unsafe)
  static const auto target = open_target({.torch = torch == nullptr ? "" : torch});
  return *target;
}

/// What a correct target would do. The real one is never called, since it may crash.
Observation outcome_of(const reference::Answer& answer) {
  const auto* expected = std::get_if<reference::Outputs>(&answer);
  if (expected == nullptr) return fails(Failure::Kind::Rejection);
  Observation outcome;
  for (const reference::ExpectedTensor& each : expected->tensors) {
    Tensor output = Tensor::zeros(each.dtype, each.shape);
    for (std::int64_t i = 0; i < output.numel(); ++i) output.set(i, each.elements[i].value);
    outcome.outputs.emplace_back(std::move(output));
  }
  return outcome;
}

void compare_with_cpu(Backend backend) {
  const Target& target = release_under_test();
  const Release release = target.info().release;
  const auto probe = [&](const Case& call) {
    const auto overload = find_reference(call.schema(), Backend::Cpu);
    return overload ? outcome_of(ReferenceCall(overload, call.last(), release).answer())
                    : fails(Failure::Kind::Unsupported);
  };
  const GeneratorContext context{target.catalog(), target.info(), 512, probe};

  std::uint64_t cases = 0;
  std::uint64_t computed = 0;
  for (const Schema* schema : target.catalog().select({})) {
    const auto on_cpu = find_reference(*schema, Backend::Cpu);
    if (!on_cpu || why_skipped(*schema, target.catalog())) continue;
    const auto on_other = find_reference(*schema, backend);
    const auto stats = std::make_unique<OverloadStats>();
    const auto accepted = std::make_unique<AcceptedCalls>();
    Generator generator(*schema, context, 0, *stats, *accepted);
    for (std::uint64_t index = 0; index < kCasesPerOverload; ++index, ++cases) {
      const Case made = generator.make(index);
      const ReferenceCall first(on_cpu, made.last(), release);
      const ReferenceCall second(on_other, made.last(), release);
      if (const auto what = reference::testing::disagreement(first.answer(), second.answer())) {
        FAIL_CHECK("the answers differ in " << *what << ": " << text_of(made));
        break;
      }
      const Observation outcome = outcome_of(first.answer());
      computed += outcome.accepted() ? 1 : 0;
      generator.learn(made, outcome);
    }
  }
  CHECK(computed > cases / 3);
}

}  // namespace

TEST_CASE("the CPU backend repeats its answers to generated cases", "[.][release]") {
  compare_with_cpu(Backend::Cpu);
}

TEST_CASE("the CUDA backend agrees with the CPU one on generated cases", "[.][release][cuda]") {
  if (const auto reason = why_unavailable(Backend::Cuda)) SKIP(*reason);
  compare_with_cpu(Backend::Cuda);
}

}  // namespace atenfuzz::testing
