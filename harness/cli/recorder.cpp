#include "harness/cli/recorder.hpp"

#include <unistd.h>

#include <algorithm>

#include "harness/report/text.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

Json describe(const Settings& settings, const Json& more) {
  Json oracles = Json::array();
  for (const OracleKind& oracle : settings.oracles) oracles.push_back(oracle.name);
  Json json = {{"target", to_json(settings.bench.target)},
               {"reference", settings.bench.backend == reference::Backend::Cuda ? "cuda" : "cpu"},
               {"seed", settings.seed},
               {"oracles", std::move(oracles)},
               {"strict", settings.bench.strict},
               {"tolerances", settings.bench.tolerances.to_json()}};
  json.update(more);
  return json;
}

}  // namespace

Recorder::Recorder(const Settings& settings, const Path& out, std::size_t overloads,
                   const Json& more_settings)
    : summary_(describe(settings, more_settings)), overloads_(overloads) {
  if (out.empty()) return;
  folder_.emplace(out);
  // A run that is killed must not leave an earlier run's summary behind.
  folder_->write_summary(summary_.to_json(false));
}

void Recorder::record(const std::function<void(const OnOverload&)>& campaign) {
  const auto finish = [&](bool is_complete) {
    if (isatty(STDERR_FILENO) != 0) std::fputs(kClearLine, stderr);
    if (folder_) folder_->write_summary(summary_.to_json(is_complete));
  };
  try {
    campaign([&](Json result) {
      for (const Json& finding : result["findings"]) {
        if (folder_) write_finding(folder_->path(), finding);
      }
      summary_.add(std::move(result));
      ++finished_;
      show_progress();
    });
  } catch (const Error&) {
    finish(false);
    throw;
  }
  finish(true);
}

void Recorder::show_progress() {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < Seconds(is_terminal ? 0.2 : 5)) return;
  last_shown_ = now;
  fmt::print(stderr, "{}{}, {}, {}, {} new{}", is_terminal ? kClearLine : "",
             stage_.value_or(fmt::format("{}/{} overloads", finished_, overloads_)),
             counted(summary_.total("cases"), "case"),
             counted(summary_.findings().size(), "finding"),
             std::ranges::count_if(summary_.findings(), is_new), is_terminal ? "" : "\n");
}

Status Recorder::conclude() const {
  fmt::print("{}", describe_summary(summary_.to_json(true)));
  if (folder_) fmt::print("Reports are in {}\n", folder_->path().string());
  return std::ranges::any_of(summary_.findings(), is_new) ? Status::NewFindings : Status::Clean;
}

}  // namespace atenfuzz::cli
