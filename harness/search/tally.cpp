#include "harness/search/tally.hpp"

#include "reference_impl/core/exemption.hpp"

namespace atenfuzz {

bool would_have_shown(const Tally& tally, std::string_view symptom) {
  const bool is_in_values =
      is_one_of(symptom, {"value", "gradient", "lost-update", "uninitialised"});
  return tally.skipped < (is_in_values ? Skipped::Values : Skipped::Everything);
}

Json result_of(const Schema& schema, const Tally& tally, Json findings) {
  Json exemptions = Json::object();
  for (const reference::ExemptionInfo& info : reference::exemptions()) {
    if (const auto uses = tally.exemptions.at(static_cast<std::size_t>(info.exemption))) {
      exemptions[info.name] = uses;
    }
  }
  Json edges = Json::object();
  for (const EdgeClass edge : kEdgeClasses) {
    edges[name(edge)] = tally.edges.at(static_cast<std::size_t>(edge));
  }
  Json result = {{"op", schema.op},
                 {"cases", tally.cases},
                 {"calls", tally.calls},
                 {"accepted", tally.accepted},
                 {"compared", tally.compared},
                 {"paired", tally.paired},
                 {"judged", tally.judged},
                 {"unsupported", tally.unsupported},
                 {"deaths", tally.deaths},
                 {"peak_worker_mb", tally.peak_kilobytes / 1024},
                 {"edges", std::move(edges)},
                 {"exemptions", std::move(exemptions)},
                 {"findings", std::move(findings)}};
  if (tally.accepted == 0) result["rejection"] = tally.rejection.data();
  return result;
}

}  // namespace atenfuzz
