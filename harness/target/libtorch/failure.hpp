// Tells LibTorch's errors apart. Older releases give only the text to go by.
#pragma once

#include <string>

#include "harness/case/outcome.hpp"

namespace atenfuzz {

Failure classify_failure(std::string type, std::string message);

}  // namespace atenfuzz
