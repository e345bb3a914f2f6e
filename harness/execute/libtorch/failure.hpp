// Tells LibTorch's errors apart. Older releases give only the text to go by.
#pragma once

#include <string>

#include "harness/case/observation.hpp"

namespace atenfuzz {

/// The site of an error in the planning that all Fourier transforms share.
inline constexpr std::string_view kMklRefuses = "MKL refuses the transform";

Failure classify_failure(std::string type, std::string message);

/// Whether the failure leaves the process's device unusable.
bool spoils_process(const Failure& failure);

}  // namespace atenfuzz
