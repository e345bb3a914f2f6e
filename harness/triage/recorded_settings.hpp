// The settings that bear on a verdict, as a finding records them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/support/fields.hpp"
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
  bool is_dynamic = false;
  std::vector<std::string> oracles;
  Json tolerances = Json::array();  // the entries of a tolerance file
  double timeout = 0;
  std::int64_t memory_mb = 0;
  std::string against_path;  // the installation of the second implementation
  Environment environment;

  /// A finding may come from anywhere, so it cannot set any variable that is not recorded.
  static RecordedSettings from_json(const Field& stored);

  static void fields(auto& self, auto&& field) {
    field("reference", self.reference, Presence::Defaulted);
    field("strict", self.strict, Presence::Defaulted);
    field("threads", self.threads, Presence::Defaulted);
    field("dynamic", self.is_dynamic, Presence::Optional);
    field("oracles", self.oracles, Presence::Optional);
    field("tolerances", self.tolerances, Presence::Optional);
    field("timeout", self.timeout, Presence::Optional);
    field("memory_mb", self.memory_mb, Presence::Optional);
    field("against_path", self.against_path, Presence::Optional);
    field("environment", self.environment, Presence::Optional);
  }
};

/// The variables of this process that choose among a library's kernels.
Environment environment_to_record();

}  // namespace atenfuzz
