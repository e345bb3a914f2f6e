#include "harness/report/summary.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "harness/report/inconclusive.hpp"
#include "harness/report/kind_of_run.hpp"
#include "harness/triage/finding.hpp"
#include "harness/triage/ranking.hpp"

namespace atenfuzz {
namespace {

constexpr const char* kCounts[] = {"cases",    "calls",          "accepted",  "compared",
                                   "paired",   "unsupported",    "fallbacks", "deaths",
                                   "elements", "exempt_elements"};

double cpu_seconds(decltype(RUSAGE_SELF) who) {
  rusage usage{};
  getrusage(who, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

Json grouped_by(std::string Finding::* key, const char* name, std::span<const Finding> findings) {
  Json groups = Json::array();
  for (const Root& root : rank_new_roots_first(findings, key))
    groups.push_back(to_json(root, name));
  return groups;
}

void add_each_count(Json& totals, const Json& counts) {
  for (const auto& [name, count] : counts.items()) {
    Json& total = totals[name];
    total = (total.is_null() ? 0 : total.get<std::uint64_t>()) + count.get<std::uint64_t>();
  }
}

}  // namespace

Summary::Summary(Json settings)
    : settings_(std::move(settings)), earlier_child_seconds_(cpu_seconds(RUSAGE_CHILDREN)) {}

void Summary::add_counts(const Json& counts) {
  for (const char* count : kCounts) totals_[count] += counts.value(count, std::uint64_t{0});
  const Json exemptions = counts.value("exemptions", Json::object());
  for (const auto& [name, uses] : exemptions.items()) {
    exemptions_[name] += uses.get<std::uint64_t>();
  }
  peak_worker_mb_ = std::max(peak_worker_mb_, counts.value("peak_worker_mb", std::uint64_t{0}));
}

void Summary::add_overload(const std::string& name, const Json& counts) {
  Json& op = ops_.try_emplace(name, Json::object()).first->second;
  for (const char* count : {"cases", "accepted", "compared", "unsupported"}) {
    op[count] = op.value(count, std::uint64_t{0}) + counts.value(count, std::uint64_t{0});
  }
  for (const char* count : {"judged", "paired"}) {
    if (counts.contains(count)) add_each_count(op, {{count, counts[count]}});
  }
  if (counts.contains("edges")) add_each_count(op["edges"], counts["edges"]);
  for (const char* member : {"reference", "rejection"}) {
    if (counts.contains(member)) op[member] = counts[member];
  }
  if (op["accepted"] > 0) op.erase("rejection");
}

void Summary::add_unseen(Json entry) {
  const auto [position, is_first] = unseen_.try_emplace(compact(entry["entry"]), entry);
  if (is_first) return;
  Json& earlier = position->second;
  earlier["share"] = earlier["share"].get<double>() + entry["share"].get<double>();
  if (entry["retried"] == true) earlier["retried"] = true;
}

std::uint64_t Summary::total(const std::string& count) const {
  return totals_.contains(count) ? totals_.at(count) : 0;
}

Json Summary::to_json(bool is_complete) const {
  const double seconds =
      cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN) - earlier_child_seconds_;
  Json json = {{"format", kFormat}};
  json.update(settings_);
  json["complete"] = is_complete;
  json["cpu_seconds"] = std::round(seconds * 1000) / 1000;
  json["peak_worker_mb"] = peak_worker_mb_;
  for (const char* count : kCounts) json[count] = total(count);
  if (!json.contains("against")) json.erase("paired");
  if (!compiles(json["target"]["name"].get<std::string>())) json.erase("fallbacks");
  json["findings"] = findings().size();
  json["new"] = std::ranges::count_if(findings(), &Finding::is_new);
  json["unconfirmed"] = std::ranges::count(findings(), false, &Finding::confirmed);
  if (json.contains("baseline"))
    json["inherited"] = std::ranges::count_if(findings(), &Finding::inherited);
  json["roots"] = grouped_by(&Finding::root, "root", findings());
  json["causes"] = grouped_by(&Finding::cause, "cause", findings());
  json["stale"] = Json::array();
  const bool is_shard = shard_count(json) > 1;
  for (auto [text, entry] : unseen_) {
    if (entry["share"] > 1 - 1e-9) {
      entry.erase("share");
      json["stale"].push_back(std::move(entry));
    } else if (is_shard) {
      json["unseen"].push_back(std::move(entry));
    }
  }
  json["exemptions"] = exemptions_;
  json["ops"] = ops_;
  Untested untested = untested_overloads(json);
  for (const auto& [op, why] : left_out_) {
    if (!ops_.contains(op)) untested.emplace(op, why);
  }
  json["untested"] = untested;
  if (const auto why = why_inconclusive(json); why && is_complete) json["inconclusive"] = *why;
  return json;
}

}  // namespace atenfuzz
