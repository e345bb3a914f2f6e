// Opens a target, and turns a user's choices into a campaign's settings.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/triage/recorded_settings.hpp"
#include "harness/triage/settings.hpp"

namespace atenfuzz {

struct BaselineOptions {
  std::string target;  // if empty, there is none
  std::string device = "cpu";
  std::vector<Path> libraries;
};

/// How cases are run and judged. A zero stands for the default.
struct TestOptions {
  TargetOptions target;
  SecondOptions against;
  BaselineOptions baseline;
  std::string reference = "cpu";
  std::vector<std::string> oracles;
  bool strict = false;
  Path tolerance;
  Json tolerance_entries = Json::array();  // in place of that file
  Environment environment;                 // for the variables that the user has not set
  std::vector<Path> known;
  double timeout = 0;
  std::int64_t memory_mb = 0;
  std::size_t jobs = 0;
  Path out;
  /// What the command maps besides the target, which `ulimit -v` must allow.
  std::int64_t mapped_mb = 3072;
};

/// The target, loaded, and the settings that refer to it.
struct Setup {
  /// Reads the options' files first, so that a mistake in one does not wait for a download.
  explicit Setup(const TestOptions& options);

  std::unique_ptr<Baseline> baseline;
  std::unique_ptr<Implementation> second;
  std::unique_ptr<Target> target;
  std::optional<Settings> settings;
};

}  // namespace atenfuzz
