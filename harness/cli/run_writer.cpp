#include "harness/cli/run_writer.hpp"

#include <unistd.h>

#include <algorithm>

#include "harness/report/overview.hpp"
#include "harness/triage/finding.hpp"
#include "harness/triage/unseen.hpp"

namespace atenfuzz::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

Json describe(const Settings& settings, const Json& more) {
  Json oracles = Json::array();
  for (const Oracle* oracle : settings.oracles) oracles.push_back(oracle->name);
  Json json = {{"target", json_of(record_of(settings.context.target))},
               {"reference", settings.context.backend == reference::Backend::Cuda ? "cuda" : "cpu"},
               {"seed", settings.seed},
               {"oracles", std::move(oracles)},
               {"strict", settings.context.strict},
               {"threads", settings.recorded.threads},
               {"tolerances", settings.context.tolerances.to_json()}};
  if (settings.context.second != nullptr)
    json["against"] = json_of(record_of(*settings.context.second));
  if (settings.baseline != nullptr) json["baseline"] = json_of(settings.baseline->record());
  if (settings.context.target.is_dynamic) json["dynamic"] = true;
  json["timeout"] = settings.limits.timeout.count();
  json["memory_mb"] = settings.limits.memory_mb;
  if (!settings.known.entries().empty()) {
    json["known"] = {{"entries", settings.known.entries().size()},
                     {"digest", settings.known.digest()}};
  }
  json["version"] = ATENFUZZ_VERSION;
  json.update(more);
  return json;
}

}  // namespace

void print_summary(const Json& summary, const Path& out) {
  fmt::print("{}", describe_summary(summary));
  if (!out.empty()) fmt::print("Reports are in {}\n", out.string());
}

Status status_of_run(const Json& summary) {
  if (summary.contains("inconclusive")) {
    throw Error("{}", printable(summary["inconclusive"].get<std::string>()));
  }
  return summary["new"] > 0 ? Status::NewFindings : Status::Clean;
}

RunWriter::RunWriter(const Settings& settings, const Path& out, std::size_t overloads,
                     const Json& more_settings)
    : settings_(settings), summary_(describe(settings, more_settings)), overloads_(overloads) {
  if (out.empty()) return;
  folder_.emplace(out);
  // A run that is killed must not leave an earlier run's summary behind.
  folder_->write_summary(summary_.to_json(false));
}

void RunWriter::add(OverloadResult result) {
  for (Finding& finding : result.findings) {
    const Finding& kept = summary_.add_finding(std::move(finding));
    if (folder_) write_finding(folder_->path(), kept);
  }
  Json counts = result.tally.to_json();
  const Schema* schema = settings_.context.catalog.find(result.op);
  counts["reference"] = schema != nullptr && find_reference(*schema, reference::Backend::Cpu);
  if (settings_.second == nullptr) counts.erase("paired");
  summary_.add_counts(counts);
  summary_.add_overload(result.op, counts);
  ++finished_;
  show_progress();
}

void RunWriter::record(const std::function<void(const OnOverload&)>& campaign) {
  const auto finish = [&](bool is_complete) {
    if (isatty(STDERR_FILENO) != 0) std::fputs(kClearLine, stderr);
    if (folder_) folder_->write_summary(summary_.to_json(is_complete));
  };
  try {
    campaign(std::bind_front(&RunWriter::add, this));
    if (!settings_.known.entries().empty()) {
      for (Json& entry : unseen_entries(settings_, summary_.to_json(true), summary_.findings())) {
        summary_.add_unseen(std::move(entry));
      }
    }
  } catch (const std::exception&) {
    finish(false);
    throw;
  }
  settings_.close();
  finish(true);
}

void RunWriter::show_progress() {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < Seconds(is_terminal ? 0.2 : 5)) return;
  last_shown_ = now;
  fmt::print(stderr, "{}{}, {}, {}, {} new{}", is_terminal ? kClearLine : "",
             stage_.value_or(fmt::format("{}/{} overloads", finished_, overloads_)),
             counted(summary_.total("cases"), "case"),
             counted(summary_.findings().size(), "finding"),
             std::ranges::count_if(summary_.findings(), &Finding::is_new), is_terminal ? "" : "\n");
}

Status RunWriter::conclude() const {
  const Json summary = summary_.to_json(true);
  print_summary(summary, folder_ ? folder_->path() : Path());
  return status_of_run(summary);
}

}  // namespace atenfuzz::cli
