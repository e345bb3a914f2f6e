#include "harness/report/merge.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "harness/report/kind_of_run.hpp"
#include "harness/report/run_folder.hpp"
#include "harness/report/summary.hpp"
#include "harness/report/terminal.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {
namespace {

/// What decides a run's findings, as places in its summary.
constexpr const char* kSharedSettings[] = {"/version",
                                           "/target/name",
                                           "/target/release",
                                           "/target/device",
                                           "/target/build",
                                           "/target/libraries",
                                           "/against/name",
                                           "/against/release",
                                           "/against/device",
                                           "/against/build",
                                           "/reference",
                                           "/oracles",
                                           "/strict",
                                           "/tolerances",
                                           "/known",
                                           "/timeout",
                                           "/memory_mb",
                                           "/cases_per_overload",
                                           "/max_elements",
                                           "/valid_only",
                                           "/shard/count",
                                           "/shard/ops",
                                           "/threads",
                                           "/dynamic",
                                           "/against/libraries",
                                           "/max_calls",
                                           "/dtypes",
                                           "/baseline/name",
                                           "/baseline/release",
                                           "/baseline/device",
                                           "/baseline/build",
                                           "/baseline/libraries",
                                           "/seeds"};

Json setting_of(const StoredRun& part, const char* place) {
  return part.summary.value(Json::json_pointer(place), Json());
}

std::string name_of_part(const StoredRun& part) {
  if (shard_count(part.summary) == 1) return part.path;
  return fmt::format("shard {}/{} in {}", shard_index(part.summary), shard_count(part.summary),
                     part.path.string());
}

/// How the first part that is at odds with most of the others differs.
std::optional<std::string> difference_in(std::span<const StoredRun> parts, const char* place) {
  std::map<std::string, std::size_t> votes;
  const auto shown = [&](const StoredRun& part) { return compact(setting_of(part, place)); };
  for (const StoredRun& part : parts) ++votes[shown(part)];
  if (votes.size() == 1) return std::nullopt;
  const StoredRun& usual =
      *std::ranges::max_element(parts, {}, [&](const auto& part) { return votes[shown(part)]; });
  const StoredRun& odd =
      *std::ranges::find_if(parts, [&](const auto& part) { return shown(part) != shown(usual); });
  std::string setting = place + 1;
  std::ranges::replace(setting, '/', '.');
  return fmt::format("{} has {} {}, but {} has {}", name_of_part(odd), setting,
                     first_line(shown(odd)), name_of_part(usual), first_line(shown(usual)));
}

void require_one_run(std::span<const StoredRun> parts) {
  std::vector<const char*> places(std::begin(kSharedSettings), std::end(kSharedSettings));
  if (is_sweep(parts.front().summary)) places.push_back("/seed");
  for (const char* place : places) {
    if (const auto difference = difference_in(parts, place)) {
      throw Error("these are not parts of one run: {}", *difference);
    }
  }
  const auto repeated = std::ranges::adjacent_find(parts, [](const auto& one, const auto& next) {
    return is_sweep(one.summary) ? shard_index(one.summary) == shard_index(next.summary)
                                 : one.summary == next.summary;
  });
  if (repeated != parts.end()) {
    throw Error("{} is repeated in {}", name_of_part(*repeated), repeated[1].path.string());
  }
  // A cluster may well mix processors, and each finding names its own.
  if (const auto difference = difference_in(parts, "/target/cpu_capability")) {
    fmt::print(stderr, "atenfuzz: {}\n", inert(*difference));
  }
}

std::vector<std::string> gaps_in(std::span<const StoredRun> parts) {
  constexpr std::size_t kMostNamed = 100;
  std::vector<std::string> gaps;
  std::set<std::size_t> given;
  for (const StoredRun& part : parts) {
    given.insert(shard_index(part.summary));
    if (!part.summary.value("complete", true)) {
      gaps.push_back(name_of_part(part) + " is incomplete: it was cut short, or is still going");
    } else if (part.summary["findings"] > part.findings.size()) {
      gaps.push_back(fmt::format("{} is incomplete: it holds {} of its {}", name_of_part(part),
                                 part.findings.size(),
                                 counted(part.summary["findings"], "finding")));
    }
  }
  const std::size_t count = shard_count(parts.front().summary);
  for (std::size_t index = 0; index < count && gaps.size() < kMostNamed; ++index) {
    if (!given.contains(index)) gaps.push_back(fmt::format("shard {}/{} is missing", index, count));
  }
  return gaps;
}

/// Blocks are only counted, so those of several campaigns cannot be joined: the most are kept.
Json settings_of_whole(std::span<const StoredRun> parts) {
  Json settings = std::ranges::max_element(parts, {}, [](const StoredRun& part) {
                    return part.summary.value("blocks", std::uint64_t{0});
                  })->summary;
  for (const char* name : {"inconclusive", "unseen", "untested"}) settings.erase(name);
  if (settings.contains("shard")) settings["shard"].update({{"index", 0}, {"count", 1}});
  return settings;
}

/// A known entry is stale if, for each overload that it names, no part that ran it saw it.
void add_unseen_entries(std::span<const StoredRun> parts, Summary& summary) {
  for (const StoredRun& part : parts) {
    const auto peers = std::ranges::count_if(parts, [&](const StoredRun& other) {
      return shard_index(other.summary) == shard_index(part.summary);
    });
    for (const char* list : {"stale", "unseen"}) {
      for (Json entry : part.summary.value(list, Json::array())) {
        entry["share"] = entry.value("share", 1.0) / static_cast<double>(peers);
        summary.add_unseen(std::move(entry));
      }
    }
  }
}

}  // namespace

MergedRun merge_runs(std::vector<StoredRun> parts) {
  std::ranges::sort(parts, {}, [](const StoredRun& part) {
    return std::tuple(shard_index(part.summary), part.summary["seed"], part.summary["cpu_seconds"],
                      part.summary["calls"], part.path);
  });
  require_one_run(parts);
  return join_runs(parts);
}

MergedRun join_runs(std::span<const StoredRun> parts) {
  MergedRun merged{.gaps = gaps_in(parts)};
  Summary summary(settings_of_whole(parts));
  double seconds = 0;
  for (const StoredRun& part : parts) {
    summary.add_counts(part.summary);
    for (const auto& [op, counts] : part.summary["ops"].items()) summary.add_overload(op, counts);
    for (const auto& [op, why] : untested_overloads(part.summary)) summary.leave_out(op, why);
    for (const Finding& finding : part.findings) {
      if (!is_finding_id(finding.id))
        throw Error("{}: '{:.60}' is not the id of a finding", part.path.string(),
                    inert(finding.id));
      summary.add_finding(finding);
    }
    seconds += part.summary["cpu_seconds"].get<double>();
  }
  merged.findings = summary.findings();
  std::ranges::sort(merged.findings, {}, &Finding::id);
  add_unseen_entries(parts, summary);
  merged.summary = summary.to_json(merged.gaps.empty());
  merged.summary["cpu_seconds"] = std::round(seconds * 1000) / 1000;
  return merged;
}

}  // namespace atenfuzz
