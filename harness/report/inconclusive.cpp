#include "harness/report/inconclusive.hpp"

#include <algorithm>

#include "harness/report/kind_of_run.hpp"
#include "harness/report/untested.hpp"

namespace atenfuzz {
namespace {

/// The counts of some overloads together.
struct Yield {
  std::uint64_t overloads = 0, cases = 0, accepted = 0, compared = 0, supported = 0;
  std::string rejection;

  void add(const std::string& op, const Json& counts) {
    const auto count = [&](const char* name) { return counts.value(name, std::uint64_t{0}); };
    ++overloads;
    cases += count("cases");
    accepted += count("accepted");
    compared += count("compared");
    supported += count("cases") - std::min(count("cases"), count("unsupported"));
    const std::string message = counts.value("rejection", "");
    if (rejection.empty() && !message.empty()) rejection = fmt::format("; {}: {}", op, message);
  }

  /// Whether the part is under 2% of the cases, and there are so many that this is no accident.
  bool is_next_to_none(std::uint64_t part, std::uint64_t enough_cases) const {
    return cases >= enough_cases && part * 50 < cases;
  }

  std::string explain(std::string_view what, std::uint64_t part) const {
    return fmt::format("almost nothing was compared: {} {} of {}, in {}{}", what, part,
                       counted(cases, "case"), counted(overloads, "overload"), rejection);
  }
};

std::optional<std::string> why_nothing_was_tested(const Json& summary) {
  const Untested untested = untested_overloads(summary);
  for (const auto& op : summary["ops"].items()) {
    if (!untested.contains(op.key())) return std::nullopt;
  }
  if (untested.empty()) return std::nullopt;
  const auto& [op, why] = *untested.begin();
  return fmt::format("nothing was tested, of {}; {}: {}", counted(untested.size(), "overload"), op,
                     why);
}

}  // namespace

std::optional<std::string> why_inconclusive(const Json& summary) {
  constexpr std::uint64_t kSomeCases = 20;
  constexpr std::uint64_t kManyCases = 100;
  // Only PyTorch itself is meant to have every overload.
  const bool may_lack_overloads =
      !is_one_of(summary["target"]["name"].get<std::string>(), {"libtorch", "python"});
  Yield all;
  Yield expected;
  Yield with_reference;
  for (const auto& [op, counts] : summary["ops"].items()) {
    all.add(op, counts);
    if (may_lack_overloads && counts["unsupported"] >= counts["cases"]) continue;
    expected.add(op, counts);
    if (counts.value("reference", false)) with_reference.add(op, counts);
  }
  const auto asks = [&](const char* oracle) {
    return std::ranges::count(summary.value("oracles", Json::array()), oracle) > 0;
  };
  // A new finding fails the job anyway. A known one says nothing of the other cases.
  const bool found_nothing = summary["new"] == 0;
  // The few overloads that a peer has may all be in other shards.
  const bool is_shard = shard_count(summary) > 1;
  if (!is_shard && all.cases >= kSomeCases) {
    if (all.supported == 0) return all.explain("the target supports", 0);
    if (found_nothing && asks("against") && summary.value("paired", Json()) == 0) {
      return all.explain("both implementations answered", 0);
    }
  }
  // Stored cases may all be meant to be rejected.
  if (!has_generated_cases(summary)) {
    if (!found_nothing) return {};
    if (!expected.is_next_to_none(expected.supported, kSomeCases))
      return why_nothing_was_tested(summary);
    return expected.explain("the target supports", expected.supported);
  }
  // An overload or two may be broken, which their findings say. Without a reference, a whole
  // family may want tensors that a case cannot hold.
  for (const auto& [yield, enough_overloads] : {std::pair(with_reference, 3U), {expected, 50U}}) {
    if (yield.overloads >= enough_overloads && yield.is_next_to_none(yield.accepted, kManyCases)) {
      return yield.explain("the target returned a result for", yield.accepted);
    }
  }
  const std::uint64_t judged = std::max(with_reference.accepted, with_reference.compared);
  if (found_nothing && asks("reference") && with_reference.is_next_to_none(judged, kSomeCases)) {
    return with_reference.explain("the reference could judge", with_reference.compared);
  }
  return found_nothing && !is_shard ? why_nothing_was_tested(summary) : std::nullopt;
}

}  // namespace atenfuzz
