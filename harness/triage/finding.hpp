// A fault as it is reported: with its id, its cause and what became of it.
#pragma once

#include <cstdint>
#include <string>

#include "harness/execute/target.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

struct Finding {
  Violation fault;
  bool confirmed = false;
  bool minimized = false;
  std::uint64_t hits = 1;
  std::string source;  // the stored case that it came from, if any
};

/// The fault's site, with the edge class of its case if it is a mismatch.
std::string site_of(const Violation& fault);

/// Hashes the overload, the kind, the symptom and the site.
std::string id_of(const Violation& fault);

/// Shared by the findings that have one root.
std::string cause_of(const Violation& fault);

Json to_json(const TargetInfo& target);

/// In the format of docs/reports.md, as a finding that is not known.
Json to_json(const Finding& finding, const TargetInfo& target);

/// Whether a stored finding fails a job.
bool is_new(const Json& finding);

/// A stored finding's title, without the overload that begins it.
std::string what_happens(const Json& finding);

}  // namespace atenfuzz
