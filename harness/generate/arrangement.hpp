// The ways in which a generated tensor's elements may lie in storage.
#pragma once

#include <array>
#include <cstdint>

#include "harness/case/tensor.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

enum class Arrangement : std::uint8_t {
  Plain,
  NumPy,         // a new array
  NumPyView,     // a slice, a broadcast, a new axis or Fortran order
  Permuted,      // `x.permute(...)`
  ChannelsLast,  // `x.contiguous(memory_format=torch.channels_last)`
  Sliced,        // `x[1:, ::2]`
  Expanded,      // `x.expand(...)`
  Lazy,          // `x.conj()` or `x.conj().imag`
};

inline constexpr std::array kUnusualArrangements = {
    Arrangement::NumPy,  Arrangement::NumPyView, Arrangement::Permuted, Arrangement::ChannelsLast,
    Arrangement::Sliced, Arrangement::Expanded,  Arrangement::Lazy};

/// Lays the tensor out anew, as far as its dtype and rank allow. Its values stay, except that
/// elements which now share storage become equal.
void arrange(Tensor& tensor, Arrangement arrangement, Rng& rng);

}  // namespace atenfuzz
