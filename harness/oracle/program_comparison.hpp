// Compares what a compiled program has left with what it leaves in eager mode.
#pragma once

#include "harness/oracle/eager_run.hpp"

namespace atenfuzz {

/// At most one each for the results, for the storage that they share and for their strides. The
/// exemptions that it uses are counted in the verdict.
std::vector<Violation> compare_programs(EagerRun& eager, const Observation& compiled,
                                        Verdict& verdict);

}  // namespace atenfuzz
