// The stages of softmax, which cross entropy and attention share.
#pragma once

#include <cstdint>

#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

enum class Softmax : std::uint8_t {
  Plain,
  Log,
  Safe,  // a line that is all minus infinity gives zeros, not NaNs
};

Staged softmax_of(Workspace& work, Softmax kind, const Staged& x, const Partition& lines);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
