// Follows one fault through several releases.
#pragma once

#include <span>

#include "harness/campaign/setup.hpp"
#include "harness/triage/finding.hpp"

namespace atenfuzz {

/// docs/triage.md describes the verdicts.
struct ReleaseVerdict {
  std::string release;
  std::string path;  // if the release was given as one
  std::string verdict;
  std::string note;

  static void fields(auto& self, auto&& field) {
    field("release", self.release);
    field("verdict", self.verdict);
    field("note", self.note);
    field("path", self.path, Presence::Optional);
  }
};

/// What `bisect --json` prints.
struct Bisection {
  std::optional<std::string> title;
  std::optional<std::string> first_bad;
  std::optional<std::string> oldest_bad;
  std::optional<std::string> first_fixed;
  std::vector<ReleaseVerdict> releases;

  static void fields(auto& self, auto&& field) {
    field("title", self.title);
    field("first_bad", self.first_bad);
    field("oldest_bad", self.oldest_bad);
    field("first_fixed", self.first_fixed);
    field("releases", self.releases);
  }
};

/// `stored` is a case, and `finding` the one that it is of, if any. Each of `releases` is as
/// `--torch` takes it. No LibTorch may be loaded in this process.
Bisection bisect(const Field& stored, std::optional<Finding> finding,
                 std::span<const std::string> releases, const TestOptions& options);

}  // namespace atenfuzz
