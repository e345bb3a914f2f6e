// Release numbers as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reference_impl/core/release.hpp"

namespace atenfuzz {

using reference::Release;

inline constexpr Release kDefaultRelease{2, 14, 1};

/// Reads `2.1.0`, `v2.1.0` or `2.1`.
std::optional<Release> parse_release(std::string_view text);
std::string to_string(Release release);

}  // namespace atenfuzz
