// What the operators that make a new tensor share.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

enum class MemoryFormat : std::uint8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

template <>
struct Reader<MemoryFormat> {
  static constexpr std::string_view kTypes = "MemoryFormat";
  static constexpr bool kIsOptional = false;
  static MemoryFormat read(const Value& value);
};

using OptionalDType = std::optional<DType>;
using OptionalFormat = std::optional<MemoryFormat>;

/// A memory format changes no value, but those with channels are each for one rank.
void check_format(const OptionalFormat& format, Sizes shape);

/// The dtype and shape of a tensor that is yet to be filled.
struct Blank {
  DType dtype;
  Shape shape;

  /// Of the given sizes.
  Blank(Shape sizes, DType dtype);

  /// Like `self`, but for what is given.
  explicit Blank(const Tensor& self, const OptionalDType& dtype = {},
                 const OptionalFormat& format = {});
};

/// A tensor with the same expectation for each element.
ExpectedTensor uniformly(const Blank& blank, const Expectation& expectation);

inline double as_real(const Element& number) { return cast(number, DType::Float64).real(); }

inline bool is_whole_number(const Element& number) {
  return as_real(number) == std::floor(as_real(number));
}

/// An exact element, as a copy to the dtype stores it. Only what rounds twice may come out two
/// ways.
ATENFUZZ_HOST_DEVICE inline Element stored(const Element& element, DType dtype) {
  const bool may_round_twice =
      is_floating(dtype) && item_size(dtype) == 2 && real_dtype(element.dtype) != DType::Float32;
  return may_round_twice ? convert(element, dtype) : cast(element, dtype);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
