// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "harness/campaign/setup.hpp"
#include "harness/report/reproducer/shortest.hpp"

namespace atenfuzz::cli {

inline constexpr const char* kLatestRun = "reports/latest";

/// Refuses what is not a whole number in the range. CLI11 would wrap -1 around, and read 010 as 8.
CLI::Validator whole_number(std::uint64_t lowest, std::uint64_t highest);

/// `usage` is as the help shows it: `--out DIR`, or `--ops GLOB,...` for a list with commas. An
/// option that may be repeated takes one word each time.
template <class T>
CLI::Option* add_option(CLI::App& command, const std::string& usage, T& value,
                        const std::string& help) {
  const std::size_t space = usage.find(' ');
  CLI::Option* option =
      command.add_option(usage.substr(0, space), value, help)->type_name(usage.substr(space + 1));
  if (usage.ends_with(",...")) option->delimiter(',');
  return usage.starts_with("--") ? option->allow_extra_args(false) : option;
}

void add_target_options(CLI::App& command, TargetOptions& options);

/// For the commands that write reproducers.
void add_trial_options(CLI::App& command, TrialOptions& options);

void add_test_options(CLI::App& command, TestOptions& options);

}  // namespace atenfuzz::cli
