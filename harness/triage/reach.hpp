// Whether a user who keeps to PyTorch's documented functions can make a case's calls.
#pragma once

#include <array>

#include "harness/case/stored_case.hpp"

namespace atenfuzz {

enum class Reach : std::uint8_t { Public, Private };

inline auto names_of(Reach /*reach*/) {
  return std::to_array<std::string_view>({"public", "private"});
}

/// An operator outside ATen is its author's own interface, and so counts as public.
Reach reach_of(const StoredCase& stored);

}  // namespace atenfuzz
