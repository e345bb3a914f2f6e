#include "harness/search/tally.hpp"

#include <algorithm>
#include <bit>

#include "harness/oracle/oracle.hpp"
#include "reference_impl/core/exemption.hpp"

namespace atenfuzz {

void Tally::add_case(const Case& test_case) {
  ++cases;
  ++edges.at(static_cast<std::size_t>(edge_class(test_case)));
}

void Tally::add_verdict(const Verdict& verdict) {
  compared += verdict.compared ? 1 : 0;
  paired += verdict.paired ? 1 : 0;
  judged += verdict.judged ? 1 : 0;
  elements += verdict.elements;
  skipped = std::max(skipped, verdict.skipped);
  for (std::uint64_t rest = verdict.exemptions; rest != 0; rest &= rest - 1)
    ++exemptions.at(std::countr_zero(rest));
  const auto& failure = verdict.observed.failure;
  if (!failure) return;
  const bool is_unsupported = failure->kind == Failure::Kind::Unsupported || verdict.ended_at;
  unsupported += is_unsupported ? 1 : 0;
  fallbacks += failure->is_fallback() ? 1 : 0;
  if (accepted == 0 && (rejection[0] == '\0' || (cases < 3 && !is_unsupported))) {
    const std::string place =
        verdict.ended_at ? fmt::format("the program ends at calls[{}]: ", *verdict.ended_at) : "";
    rejection[(place + first_line(failure->message)).copy(rejection.data(), rejection.size() - 1)] =
        '\0';
  }
}

void Tally::operator+=(const Tally& more) {
  for (const auto count :
       {&Tally::cases, &Tally::calls, &Tally::accepted, &Tally::compared, &Tally::paired,
        &Tally::judged, &Tally::unsupported, &Tally::fallbacks, &Tally::new_lines, &Tally::deaths})
    this->*count += more.*count;
  peak_kilobytes = std::max(peak_kilobytes, more.peak_kilobytes);
  elements += more.elements;
  skipped = std::max(skipped, more.skipped);
  std::ranges::transform(edges, more.edges, edges.begin(), std::plus());
  std::ranges::transform(exemptions, more.exemptions, exemptions.begin(), std::plus());
  if (rejection[0] == '\0') rejection = more.rejection;
}

bool Tally::would_have_shown(const Violation& violation) const {
  return skipped < (symptom_of(violation).is_in_values ? Skipped::Values : Skipped::Everything);
}

Json Tally::to_json() const {
  Json counts = {{"cases", cases},
                 {"calls", calls},
                 {"accepted", accepted},
                 {"compared", compared},
                 {"paired", paired},
                 {"judged", judged},
                 {"unsupported", unsupported},
                 {"fallbacks", fallbacks},
                 {"deaths", deaths},
                 {"elements", elements.all},
                 {"exempt_elements", elements.exempt},
                 {"peak_worker_mb", peak_kilobytes / 1024}};
  for (const EdgeClass edge : kEdgeClasses)
    counts["edges"][name(edge)] = edges.at(static_cast<std::size_t>(edge));
  for (const reference::ExemptionInfo& info : reference::exemptions()) {
    const std::uint64_t uses = exemptions.at(static_cast<std::size_t>(info.exemption));
    if (uses > 0) counts["exemptions"][info.name] = uses;
  }
  if (accepted == 0 && rejection[0] != '\0') counts["rejection"] = rejection.data();
  return counts;
}

}  // namespace atenfuzz
