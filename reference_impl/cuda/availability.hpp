// Whether the CUDA backend can run.
#pragma once

#include <optional>
#include <string>

namespace atenfuzz::reference::cuda {

std::optional<std::string> why_unavailable();

}  // namespace atenfuzz::reference::cuda
