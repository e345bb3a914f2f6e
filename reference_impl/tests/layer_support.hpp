// What the tests of the layers share.
#pragma once

#include <cmath>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

/// Calls an operator with its usual arguments, some of which are replaced or added to.
inline Answer call_changing(const std::string& name, std::vector<Named> usual,
                            const std::vector<Named>& changes, Release release = kLatest) {
  for (const Named& change : changes) {
    std::erase_if(usual, [&](const Named& argument) { return argument.name == change.name; });
    usual.push_back(change);
  }
  return call(name, usual, release);
}

/// Doubles from -1 to 1 that follow no pattern.
inline Tensor irregular(const Shape& shape, int seed) {
  Values data(numel(shape));
  for (std::size_t i = 0; i < data.size(); ++i)
    data[i] = std::sin(static_cast<double>(i * i) + seed);
  return tensor(DType::Float64, shape, data);
}

/// The inner product of an output with a contiguous tensor. A linear map and its gradient give the
/// same one.
inline double paired(const ExpectedTensor& output, const Tensor& other) {
  double sum = 0;
  for (std::size_t i = 0; i < output.elements.size(); ++i) {
    sum += output.elements[i].value.real *
           load_real(other.dtype, other.data.get() + (i * item_size(other.dtype)));
  }
  return sum;
}

inline Value every_gradient() { return list({true, true, true}); }

}  // namespace atenfuzz::reference::testing
