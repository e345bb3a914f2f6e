// The settings that bear on a verdict, as a finding records them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/support/json.hpp"

namespace atenfuzz {

using Environment = std::map<std::string, std::string>;

inline constexpr int kMostThreads = 1024;
inline constexpr double kShortestTimeout = 0.1;
inline constexpr double kLongestTimeout = 86400;
inline constexpr std::int64_t kLeastMemoryMb = 16;
inline constexpr std::int64_t kMostMemoryMb = 1 << 24;

/// A member that is empty or zero was left to its default.
struct RecordedSettings {
  std::string reference = "cpu";
  bool strict = false;
  int threads = 1;
  std::vector<std::string> oracles;
  Json tolerances = Json::array();  // the entries of a tolerance file
  double timeout = 0;
  std::int64_t memory_mb = 0;
  std::string against_path;  // the installation of the second implementation
  Environment environment;
};

/// The variables of this process that choose among a library's kernels.
Environment environment_to_record();

Json to_json(const RecordedSettings& settings);

/// A finding's. It may come from anywhere, so it cannot set any other variable than those above.
RecordedSettings settings_of(const Field& finding);

/// Gives a finding that has no `settings` those that its numbers, and the summary of the run that
/// `file` lies in, tell of.
void infer_missing_settings(Json& finding, const Path& file);

}  // namespace atenfuzz
