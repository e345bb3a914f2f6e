// The hot loop, which runs inside a worker: generating, calling and judging.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/campaign/settings.hpp"
#include "harness/generate/experience.hpp"

namespace atenfuzz {

/// What a worker and the process that forked it share. Zeroed, it is ready for an overload.
struct Ledger {
  Tally tally;
  std::uint64_t next_index;
  bool probe_died;  // while the next case was made, so it must be made without any
  Experience experience;
};

/// A case, and the oracle that it is run for: a request, and also the description of a step.
struct Errand {
  std::string oracle;
  Case test_case;
};

/// The oracle named in a call that the generator makes for its outputs.
inline constexpr std::string_view kProbe = "probe";

/// Asks for the rest of an overload's cases.
std::string sweep_request(const Schema& schema);
/// Asks for one case to be examined; by every oracle, unless it names one.
std::string errand_request(std::string_view oracle, const Case& test_case);
Errand read_errand(std::string_view bytes, const Catalog& catalog);

/// A reply is a fault, or empty to say that the worker can do no more and must be replaced.
Fault read_fault(std::string_view reply, const Catalog& catalog);

class Attendant {
 public:
  Attendant(const Settings& settings, Ledger& ledger) : settings_(settings), ledger_(ledger) {}

  void operator()(std::string_view request, const Worker::Session& session);

 private:
  void sweep(const Schema& schema, const Caller& caller, const Worker::Session& session);
  Verdict examine(const Case& test_case, std::string_view oracle, const Caller& caller,
                  const Worker::Session& session);

  const Settings& settings_;
  Ledger& ledger_;
  const Schema* examined_ = nullptr;
  std::shared_ptr<Examiner> examiner_;
  std::string step_;
};

}  // namespace atenfuzz
