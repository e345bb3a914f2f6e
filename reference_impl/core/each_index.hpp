// Lets a range-based `for` visit the indices of a space, in row-major order.
#pragma once

#include <cstdint>

#include "reference_impl/core/view.hpp"

namespace atenfuzz::reference {

/// It is its own iterator.
class EachIndex {
 public:
  struct End {};

  ATENFUZZ_HOST_DEVICE explicit EachIndex(const IndexSpace& space)
      : space_(space), remaining_(space.count()) {}

  ATENFUZZ_HOST_DEVICE EachIndex begin() const { return *this; }
  ATENFUZZ_HOST_DEVICE End end() const { return {}; }

  ATENFUZZ_HOST_DEVICE const Index& operator*() const { return at_; }
  ATENFUZZ_HOST_DEVICE bool operator!=(End /*unused*/) const { return remaining_ > 0; }
  ATENFUZZ_HOST_DEVICE void operator++() {
    space_.advance(at_);
    --remaining_;
  }

 private:
  IndexSpace space_;
  std::int64_t remaining_;
  Index at_{};
};

}  // namespace atenfuzz::reference
