// Stored findings, grouped by their root, with those that matter most first.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/triage/severity.hpp"

namespace atenfuzz {

/// Who meets a fault, and what it does to them. The most important come first.
enum class Importance : std::uint8_t {
  EverydayWrongResult,
  FailsOnValid,
  UnusualWrongResult,
  LacksCheck,
  PrivateValid,
  PrivateMeaningless,
};

std::string_view description_of(Importance importance);

struct Root {
  std::string name;
  // The worst of its findings, each by itself.
  Importance importance{};
  Severity severity{};
  Violation::Kind kind{};
  Reach reach{};
  std::size_t fresh = 0;  // how many of them are new
  std::set<std::string> ops;
  /// The first is the one to look at: new before known, and then the most important.
  std::vector<const Finding*> findings;
};

/// The roots of the confirmed findings, which must outlive them. Among equally important ones,
/// those that need the least unusual inputs come first. `key` may be `cause`, to group by that.
std::vector<Root> rank_roots(std::span<const Finding> findings,
                             std::string Finding::* key = &Finding::root);

/// The same, but those with a new finding come before the rest.
std::vector<Root> rank_new_roots_first(std::span<const Finding> findings,
                                       std::string Finding::* key = &Finding::root);

/// As a summary holds it, with its name in the member `key`.
Json to_json(const Root& root, const char* key = "root");

}  // namespace atenfuzz
