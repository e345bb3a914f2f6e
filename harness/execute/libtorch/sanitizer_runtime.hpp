// Lets libraries that were built with AddressSanitizer be loaded into a program that was not.
#pragma once

#include <span>

#include "harness/support/files.hpp"

namespace atenfuzz {

/// The sanitizer's runtime must be the first library of a process. So if one of these needs it,
/// this starts the program again with it, and does not return.
void provide_sanitizer_runtime(std::span<const Path> libraries);

}  // namespace atenfuzz
