// Other inputs for a program that has been compiled. They depend on the program alone.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace atenfuzz {

/// With ties and zeros, with NaNs and infinities, and with the ends of each dtype's range.
std::vector<Case> with_other_values(const Case& program);

/// With `size` in place of one of its sizes over 1, for each of those that it has.
std::vector<Case> with_other_size(const Case& program, std::int64_t size);

}  // namespace atenfuzz
