// The discrete Fourier transform over any dimensions, straight from the sum that defines it.
#pragma once

#include <cstdint>
#include <vector>

#include "reference_impl/ops/call.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

struct Fourier {
  enum class Direction : std::uint8_t { Forward, Inverse };

  /// Which side of a transform is real. Of the other, Hermitian, side, only half of the last
  /// transformed dimension is stored.
  enum class RealSide : std::uint8_t { Neither, Input, Output };

  /// What the sum is divided by, in the order of the numbers that the `_fft_` operators take.
  enum class Divisor : std::uint8_t { One, RootOfPoints, Points };

  /// The input is trimmed, or padded with zeros, to suit the number of points.
  struct Axis {
    int dim;
    std::int64_t points;
  };

  Direction direction;
  RealSide real_side;
  Divisor divisor;
  std::vector<Axis> axes;  // distinct, and at least one if a side is real
};

ExpectedTensor fourier_transform(Call& call, const Tensor& self, const Fourier& fourier);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
