#include "harness/case/release.hpp"

#include <fmt/format.h>

#include <charconv>

namespace atenfuzz {

std::optional<Release> parse_release(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  Release release;
  for (int* part : {&release.major, &release.minor, &release.patch}) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *part);
    if (error != std::errc() || *part < 0) break;
    text.remove_prefix(end - text.data());
    if (text.empty() && part != &release.major) return release;
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return std::nullopt;
}

std::string to_string(Release release) {
  return fmt::format("{}.{}.{}", release.major, release.minor, release.patch);
}

}  // namespace atenfuzz
