// Checks the options of a convolution, and gives the shape of its output.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "reference_impl/ops/convolution/filter.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// Padding is given in pixels, or as "valid" or "same".
using ConvolutionPadding = std::variant<Integers, std::string>;

template <>
struct Reader<ConvolutionPadding> {
  static constexpr std::string_view kTypes = "int[]|str";
  static constexpr bool kIsOptional = false;
  static ConvolutionPadding read(const Value& value) {
    if (value.is<std::string>()) return value.as<std::string>();
    return Reader<Integers>::read(value);
  }
};

struct ConvolutionOptions {
  Integers stride;
  ConvolutionPadding padding;
  Integers dilation;
  bool transposed;
  Integers output_padding;
  std::int64_t groups;
};

struct Convolution {
  Filter filter;
  Shape output;
};

Convolution plan_convolution(Call& call, const Tensor& input, const Tensor& weight,
                             const ConvolutionOptions& options);

/// The features of an image, or if `spreads` the image of features.
ExpectedTensor apply_filter(Call& call, const Filter& filter, bool spreads, const Tensor& source,
                            const Tensor& weight, const OptionalTensor& bias, Shape shape);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
