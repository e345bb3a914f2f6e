#include "harness/report/inconclusive.hpp"

#include <algorithm>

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

}  // namespace

std::optional<std::string> why_inconclusive(const Json& summary) {
  constexpr std::uint64_t kSomeCases = 20;
  constexpr std::uint64_t kManyCases = 100;
  Yield all;
  Yield with_reference;
  for (const auto& [op, counts] : summary["ops"].items()) {
    all.add(op, counts);
    if (counts.value("reference", false)) with_reference.add(op, counts);
  }
  const bool found_nothing = summary["causes"].empty();
  // Stored cases may all be meant to be rejected.
  if (!summary.contains("max_elements")) {
    if (!found_nothing || !all.is_next_to_none(all.supported, kSomeCases)) return std::nullopt;
    return all.explain("the target supports", all.supported);
  }
  // An overload or two may be broken, which their findings say. Without a reference, a whole
  // family may want tensors that a case cannot hold.
  for (const auto& [yield, enough_overloads] : {std::pair(with_reference, 3U), {all, 50U}}) {
    if (yield.overloads >= enough_overloads && yield.is_next_to_none(yield.accepted, kManyCases)) {
      return yield.explain("the target returned a result for", yield.accepted);
    }
  }
  const std::uint64_t judged = std::max(with_reference.accepted, with_reference.compared);
  const bool asks_reference =
      std::ranges::count(summary.value("oracles", Json::array()), "reference") > 0;
  if (found_nothing && asks_reference && with_reference.is_next_to_none(judged, kSomeCases)) {
    return with_reference.explain("the reference could judge", with_reference.compared);
  }
  return std::nullopt;
}

}  // namespace atenfuzz
