// For the results of linear algebra that are unique, and so have a bound for each element.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/ops/linalg/matrices.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The result for one matrix. An infinite error stands for one that rounding could make anything.
struct Approximation {
  Matrix value;
  double error;
};

inline ExpectedTensor approximated(const OutputPart& part,
                                   const std::function<Approximation(std::int64_t)>& result) {
  Shape shape = part.batch;
  shape.insert(shape.end(), part.own.begin(), part.own.end());
  ExpectedTensor output = allocate(part.dtype, shape);
  for (auto next = output.elements.begin(); next != output.elements.end();) {
    const auto [value, error] = result((next - output.elements.begin()) / numel(part.own));
    for (std::int64_t i = 0; i < numel(part.own); ++i) {
      const Complex each = value(i / value.columns(), i % value.columns());
      *next++ = expect(!std::isfinite(error) ? unspecified(part.dtype, Exemption::IllConditioned)
                       : is_integral(part.dtype) ? cast(exact(DType::Float64, each), part.dtype)
                                                 : rounded(part.dtype, each, error, 1));
    }
  }
  return output;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
