// What `torch.func` and autograd can make of a program, for the oracles that need Python.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

inline constexpr std::int64_t kNoBatch = -1;
inline constexpr double kUsualTurn = 0.7;

struct Transform {
  enum class Kind : std::uint8_t {
    Vmap,
    /// The derivative of the floating results along `direction_of`, taken `order` times.
    Forward,
    /// The gradient of a weighted sum of squares of those. In the second order, the gradient of
    /// its product with `direction_of`, which is the first one's derivative along that.
    Reverse,
  };

  Kind kind = Kind::Vmap;
  /// What runs. A derivative is with respect to the tensors that require a gradient.
  Case program;
  std::vector<std::int64_t> in_dims;  // for each tensor, the dimension of its batch, or `kNoBatch`
  int order = 0;
};

inline auto names_of(Transform::Kind /*kind*/) {
  return std::to_array<std::string_view>({"vmap", "forward", "reverse"});
}

/// For an element of the `input`th tensor that requires a gradient. A real one takes the real part.
/// Without the square, the direction of a matrix would have a rank of two.
inline Number direction_of(std::size_t input, std::int64_t element, double turn) {
  const double angle = static_cast<double>((element * element) + input + 1) * turn;
  return {.real = std::cos(angle), .imag = std::sin(angle)};
}

}  // namespace atenfuzz
