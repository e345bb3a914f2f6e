// Reads the example calls of `run --seeds`.
#pragma once

#include "harness/search/settings.hpp"

namespace atenfuzz {

/// Adds each call of the stored cases that holds its own tensors to the settings' examples.
void load_examples(std::span<const Path> paths, SearchSettings& settings);

}  // namespace atenfuzz
