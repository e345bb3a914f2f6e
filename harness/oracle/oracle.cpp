#include "harness/oracle/oracle.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace atenfuzz {
namespace {

// clang-format off
constexpr OracleKind kOracles[] = {
    {"reference", reference_oracle, &TargetInfo::has_values},
    {"memory", memory_oracle, &TargetInfo::guards_memory},
    {"uninit", uninit_oracle, &TargetInfo::guards_memory},
    {"variant", variant_oracle},
    {"layout", layout_oracle},
    {"batch", batch_oracle},
    {"backward", backward_oracle, &TargetInfo::has_gradients},
    {"device", device_oracle},
    {"against", against_oracle},
};
// clang-format on

}  // namespace

std::vector<std::string_view> oracle_names() {
  std::vector<std::string_view> names = {"none"};
  for (const OracleKind& kind : kOracles) names.push_back(kind.name);
  return names;
}

std::vector<OracleKind> select_oracles(std::span<const std::string> names) {
  const std::vector<std::string_view> known = oracle_names();
  std::vector<OracleKind> selected;
  for (const OracleKind& kind : kOracles) {
    if (names.empty() || std::ranges::count(names, kind.name) > 0) selected.push_back(kind);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      throw Error("--oracles: '{}' is not one of {}{}", name, fmt::join(known, ", "),
                  did_you_mean(name, known));
    }
  }
  return selected;
}

void fit_oracles(std::vector<OracleKind>& oracles, bool were_named, const TargetInfo& target) {
  std::erase_if(oracles, [&](const OracleKind& oracle) {
    const bool can_judge = oracle.needs == nullptr || target.*oracle.needs;
    if (were_named && !can_judge) {
      throw Error("--oracles: '{}' cannot judge the target '{}'", oracle.name, target.name);
    }
    // A fault that it shares with eager is eager's.
    return !can_judge || (!were_named && target.mirrors_eager && oracle.bind != against_oracle);
  });
}

OracleSet::OracleSet(const Schema& schema, const OracleContext& context,
                     std::span<const OracleKind> kinds)
    : context_(context),
      reference_(find_reference(schema, context.backend)),
      is_sandbox_alone_(kinds.empty()) {
  for (const OracleKind& kind : kinds) {
    if (Oracle oracle = kind.bind(schema, context)) {
      oracles_.emplace_back(kind.name, std::move(oracle));
    }
  }
}

Verdict OracleSet::examine(const Case& test_case, const Caller& caller,
                           std::string_view only) const {
  Trial trial(test_case, context_, caller, reference_);
  trial.verdict.judged = is_sandbox_alone_;
  if (!only.empty() && only != kSandbox && std::ranges::count(oracles_, only, &Bound::first) == 0) {
    trial.skip();
  }
  for (const auto& [name, oracle] : oracles_) {
    if (!only.empty() && only != name) continue;
    const Skipped by_others = std::exchange(trial.verdict.skipped, Skipped::Nothing);
    trial.hand_to(name);
    oracle(trial);
    trial.verdict.judged |= trial.verdict.skipped != Skipped::Everything;
    trial.skip(by_others);
  }
  return std::move(trial.verdict);
}

}  // namespace atenfuzz
