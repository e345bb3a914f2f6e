// Takes a campaign's results as they come: writes the reports, shows progress and sums up.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "harness/campaign/campaign.hpp"
#include "harness/cli/commands.hpp"
#include "harness/report/run_folder.hpp"
#include "harness/report/summary.hpp"

namespace atenfuzz::cli {

/// `out` is where its reports are, if it has any.
void print_summary(const Json& summary, const Path& out);

/// Throws if the run tested next to nothing.
Status status_of_run(const Json& summary);

class RunWriter {
 public:
  /// With no `out`, no file is written. `more_settings` are the command's own, for the summary.
  RunWriter(const Settings& settings, const Path& out, std::size_t overloads,
            const Json& more_settings = Json::object());

  void add(OverloadResult result);
  /// Runs the campaign. If that fails or is interrupted, what it found so far is kept.
  void record(const std::function<void(const OnOverload&)>& campaign);

  Summary& summary() { return summary_; }

  /// What the line of progress begins with, in place of the count of overloads.
  void set_stage(std::string stage) { stage_ = std::move(stage); }

  /// Prints the summary.
  Status conclude() const;

 private:
  void show_progress();

  const Settings& settings_;
  std::optional<RunFolder> folder_;
  Summary summary_;

  std::size_t overloads_;
  std::size_t finished_ = 0;
  std::optional<std::string> stage_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace atenfuzz::cli
