// The `uninit` oracle: the result does not change with the byte that fresh memory holds.
#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

/// As a float it is a NaN, which even a multiplication by zero does not hide.
constexpr std::byte kOtherFill{0xff};

/// All NaNs are equal, and there is no tolerance.
bool differ(const Value& a, const Value& b) {
  const auto* x = a.get_if<Tensor>();
  const auto* y = b.get_if<Tensor>();
  if (a == b || x == nullptr || y == nullptr || x->shape != y->shape || x->dtype != y->dtype) {
    return a != b;
  }
  for (std::int64_t i = 0; i < x->numel(); ++i) {
    if (distance(x->dtype, x->at(i), y->at(i)) != 0) return true;
  }
  return false;
}

/// The first output that differs, workspaces aside.
std::optional<std::size_t> first_difference(const Schema& schema, const Observation& a,
                                            const Observation& b) {
  for (std::size_t i = 0;
       i + workspace_outputs(schema) < std::min(a.outputs.size(), b.outputs.size()); ++i) {
    if (differ(a.outputs[i], b.outputs[i])) return i;
  }
  return std::nullopt;
}

/// What differs between two equal calls, such as an address, says nothing about the fill.
bool is_repeatable(Trial& trial, const Observation& other) {
  const auto repeats = [&](const Observation& outcome, const CallOptions& options) {
    const Observation again = trial.run(trial.test_case, options);
    return again.accepted() && !first_difference(trial.schema(), outcome, again);
  };
  if (trial.context.target.device == "cpu") return repeats(trial.outcome(), {});
  // A device sums in no fixed order. With only two possible results, one repeat would often agree.
  constexpr int kRepeatsOnDevice = 8;
  for (int i = 0; i < kRepeatsOnDevice; ++i) {
    if (!repeats(trial.outcome(), {}) || !repeats(other, {.fill = kOtherFill})) return false;
  }
  return true;
}

void check_fill(Trial& trial) {
  const Observation& first = trial.outcome();
  if (!first.accepted()) return;
  if (first.damage) return trial.skip();
  const Observation other = trial.run(trial.test_case, {.fill = kOtherFill});
  if (!other.accepted()) return trial.skip();
  const auto output = first_difference(trial.schema(), first, other);
  if (!output) return;
  if (!is_repeatable(trial, other)) return trial.skip();
  if (const auto exemption = why_crash_is_allowed(trial.test_case)) return trial.exempt(*exemption);
  Json expected = to_json(other);
  expected["fill"] = kOtherFill;
  expected["output"] = *output;
  Json actual = to_json(first);
  actual["fill"] = CallOptions{}.fill;
  trial.report(
      {.symptom = "uninitialised",
       .site = "the result does not depend on unwritten memory",
       .detail = fmt::format("output {} changes with the byte that fresh memory holds", *output),
       .expected = std::move(expected),
       .actual = std::move(actual)});
}

}  // namespace

Oracle uninit_oracle(const Schema& schema, const OracleContext& /*context*/) {
  return leaves_contents_unspecified(schema) ? Oracle() : check_fill;
}

}  // namespace atenfuzz
