// The PyTorch release whose documentation a rule follows.
#pragma once

#include <compare>

namespace atenfuzz::reference {

struct Release {
  int major = 0;
  int minor = 0;
  int patch = 0;

  friend auto operator<=>(const Release&, const Release&) = default;
};

}  // namespace atenfuzz::reference
