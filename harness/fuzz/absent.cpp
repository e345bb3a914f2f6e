// Takes the place of this folder in a build that lacks what it needs.
#include "harness/fuzz/fuzz.hpp"

namespace atenfuzz {

void require_fuzzing() {
  throw Error(
      "this build cannot fuzz or reduce a corpus: it was made without libFuzzer or Capstone (see "
      "docs/building.md)");
}

void fuzz(Settings /*settings*/, const FuzzPlan& /*plan*/,
          std::span<const Schema* const> /*overloads*/, const OnOverload& /*on_overload*/,
          const OnProgress& /*on_progress*/) {
  require_fuzzing();
}

Reduction reduce_corpus(const Settings& /*settings*/, const Path& /*path*/, bool /*is_in_place*/) {
  require_fuzzing();
  return {};
}

}  // namespace atenfuzz
