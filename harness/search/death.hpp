// Turns a worker's death into a violation.
#pragma once

#include "harness/case/observation.hpp"
#include "harness/execute/sandbox/symbolizer.hpp"
#include "harness/execute/sandbox/worker.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {

/// The caller adds the case and the oracle.
Violation violation_of(const Death& death, std::span<const Frame> stack);
/// The same, from the worker's own stack, or from that of the peer whose death ended it.
Violation violation_of(const Death& death, Symbolizer& symbolizer);

/// Ends a worker whose call has crashed on the device, so that it is handled as any crash is.
[[noreturn]] void die_of_device_fault(const Failure& failure, const Schema& schema);

/// Whether a fault of this sort kills a worker.
bool is_fatal(const Violation& violation);

}  // namespace atenfuzz
