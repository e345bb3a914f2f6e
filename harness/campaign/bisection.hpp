// Follows one fault through several releases.
#pragma once

#include <span>
#include <string>

#include "harness/campaign/setup.hpp"

namespace atenfuzz {

/// `document` is a finding or a case, from `source`, and each of `releases` is as `--torch` takes
/// it. The result is what `bisect --json` prints. No LibTorch may be loaded in this process.
Json bisect(const Json& document, const std::string& source, std::span<const std::string> releases,
            const TestOptions& options);

}  // namespace atenfuzz
