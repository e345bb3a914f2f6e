// Turns a worker's death into a fault.
#pragma once

#include "harness/case/outcome.hpp"
#include "harness/oracle/fault.hpp"
#include "harness/sandbox/symbolizer.hpp"
#include "harness/sandbox/worker.hpp"

namespace atenfuzz {

/// The site of a death that comes after the damage was done.
inline constexpr std::string_view kDamagedHeap = "a damaged heap";

/// The caller adds the case and the oracle.
Fault fault_of(const Death& death, std::span<const Frame> stack);
/// The same, from the worker's own stack, or from that of the peer that it died for.
Fault fault_of(const Death& death, Symbolizer& symbolizer);

/// Ends a worker whose call has crashed on the device, so that it is handled as any crash is.
[[noreturn]] void die_of_device_fault(const Failure& failure, const Schema& schema);

/// Whether a fault of this sort costs a worker.
bool is_fatal(const Fault& fault);

}  // namespace atenfuzz
