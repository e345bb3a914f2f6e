// The calls that the generator makes for their outputs, which may kill a worker as any call may.
#pragma once

#include <optional>

#include "harness/generate/overload_stats.hpp"
#include "harness/search/worker_session.hpp"

namespace atenfuzz {

/// Makes the call, unless it is too like those that have killed. `luck` is from 0 to 1.
inline std::optional<Observation> probe_if_safe(const Case& call, WorkerSession& session,
                                                CrashBackoff& backoff, double luck) {
  if (luck >= backoff.allowance(call)) return std::nullopt;
  Observation outcome = session.probe(call);
  backoff.add(call, false);
  return outcome;
}

}  // namespace atenfuzz
