#include "harness/report/summary.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/oracle/fault.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

constexpr const char* kCounts[] = {"cases",    "calls",       "accepted",
                                   "compared", "unsupported", "deaths"};

double cpu_seconds(decltype(RUSAGE_SELF) who) {
  rusage usage{};
  getrusage(who, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// The confirmed findings by cause: new ones first, then the worst kind, then the most widespread.
Json causes_of(std::vector<const Json*> findings) {
  struct Cause {
    std::size_t kind = kFaultKinds.size();
    std::size_t fresh = 0;
    std::set<std::string> ops;
    std::vector<std::string> ids;
  };
  std::ranges::sort(findings, {}, [](const Json* f) {
    return std::tuple(!is_new(*f), f->at("op"), f->at("id"));
  });
  std::map<std::string, Cause> by_name;
  for (const Json* finding : findings) {
    Cause& cause = by_name[finding->at("cause")];
    cause.kind = std::min<std::size_t>(
        cause.kind, std::ranges::find(kFaultKinds, finding->at("kind").get<std::string>()) -
                        kFaultKinds.begin());
    cause.fresh += is_new(*finding) ? 1 : 0;
    cause.ops.insert(finding->at("op"));
    cause.ids.push_back(finding->at("id"));
  }
  std::vector<std::pair<std::string, Cause>> ranked(by_name.begin(), by_name.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    const Cause& cause = entry.second;
    return std::tuple(cause.fresh == 0, cause.kind, -std::ssize(cause.ops));
  });
  Json causes = Json::array();
  for (const auto& [name, cause] : ranked) {
    causes.push_back({{"cause", name},
                      {"kind", kFaultKinds.at(cause.kind)},
                      {"new", cause.fresh},
                      {"ops", cause.ops},
                      {"ids", cause.ids}});
  }
  return causes;
}

}  // namespace

Summary::Summary(Json settings)
    : settings_(std::move(settings)), earlier_child_seconds_(cpu_seconds(RUSAGE_CHILDREN)) {}

void Summary::add(Json result) {
  Json& op = ops_[result["op"]];
  for (const char* count : kCounts) totals_[count] += result.value(count, std::uint64_t{0});
  if (op.is_null()) op = Json::object();
  for (const char* count : {"cases", "accepted", "compared", "unsupported"}) {
    op[count] = op.value(count, std::uint64_t{0}) + result.value(count, std::uint64_t{0});
  }
  for (const auto& [edge, cases] : result["edges"].items()) {
    Json& total = op["edges"][edge];
    total = (total.is_null() ? 0 : total.get<std::uint64_t>()) + cases.get<std::uint64_t>();
  }
  if (result.contains("rejection")) op["rejection"] = result["rejection"];
  if (op["accepted"] > 0) op.erase("rejection");
  for (const auto& [name, uses] : result["exemptions"].items()) {
    exemptions_[name] += uses.get<std::uint64_t>();
  }
  peak_worker_mb_ = std::max(peak_worker_mb_, result.value("peak_worker_mb", std::uint64_t{0}));
  for (Json& finding : result["findings"]) {
    const auto [position, is_first] = positions_.try_emplace(finding["id"], findings_.size());
    (is_first ? findings_.emplace_back() : findings_[position->second]) = std::move(finding);
  }
}

std::uint64_t Summary::total(const std::string& count) const {
  return totals_.contains(count) ? totals_.at(count) : 0;
}

Json Summary::to_json(bool is_complete) const {
  std::vector<const Json*> confirmed;
  for (const Json& finding : findings_) {
    if (finding["confirmed"] == true) confirmed.push_back(&finding);
  }
  const double seconds =
      cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN) - earlier_child_seconds_;
  Json json = {{"format", kFormat}};
  json.update(settings_);
  json["complete"] = is_complete;
  json["cpu_seconds"] = std::round(seconds * 1000) / 1000;
  json["peak_worker_mb"] = peak_worker_mb_;
  for (const char* count : kCounts) json[count] = total(count);
  json["findings"] = findings_.size();
  json["new"] = std::ranges::count_if(findings_, is_new);
  json["unconfirmed"] = findings_.size() - confirmed.size();
  json["causes"] = causes_of(std::move(confirmed));
  json["exemptions"] = exemptions_;
  json["ops"] = ops_;
  return json;
}

}  // namespace atenfuzz
