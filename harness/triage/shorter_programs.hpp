// The minimizer's steps for the structure of a program.
#pragma once

#include <vector>

#include "harness/triage/minimize.hpp"

namespace atenfuzz {

/// Changes that each give the program fewer calls, the largest change first. The last call stays.
std::vector<Case> shorter_programs(const Case& program, const Observe& observe);

}  // namespace atenfuzz
