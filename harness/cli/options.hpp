// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/campaign/settings.hpp"

namespace atenfuzz::cli {

/// Refuses what is not a whole number in the range. CLI11 would wrap -1 around, and read 010 as 8.
CLI::Validator whole_number(std::uint64_t lowest, std::uint64_t highest);

void add_target_options(CLI::App& command, TargetOptions& options);

/// How cases are run and judged.
struct TrialOptions {
  TargetOptions target;
  std::string reference = "cpu";
  std::vector<std::string> oracles;
  bool strict = false;
  Path tolerance;
  std::vector<Path> known;
  double timeout = 0;
  std::int64_t memory_mb = 0;
  std::size_t jobs = 0;
  Path out;

  void add_to(CLI::App& command);
};

/// The target, loaded, and the settings that refer to it.
struct Setup {
  /// Reads the options' files first, so that a mistake in one does not wait for a download.
  explicit Setup(const TrialOptions& options);

  std::unique_ptr<Target> target;
  std::optional<Settings> settings;
};

}  // namespace atenfuzz::cli
