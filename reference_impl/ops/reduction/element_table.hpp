// An intermediate result, which a later kernel reads with its errors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Row-major.
using ElementTable = std::vector<Element>;

template <class Kernel>
struct ElementTableKernel {
  Kernel kernel;
  Element* table;

  ATENFUZZ_HOST_DEVICE void operator()(const Index& at, std::int64_t position) const {
    table[position] = kernel(at);
  }
};

/// A table of `Element kernel(const Index&)`.
template <class Kernel>
ElementTable tabulate_elements(Call& call, const IndexSpace& space, const Kernel& kernel) {
  if (space.count() > kMaxElements) decline("the call is too much work");
  ElementTable table(space.count());
  call.device().launch(space,
                       ElementTableKernel<Kernel>{kernel, call.device().output(std::span(table))});
  return table;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
