// The three sums that tie an image, a weight and their features together. A convolution goes from
// the image to the features and a transposed one goes back, so each is the other's gradient.
#pragma once

#include <cstdint>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/convolution/window.hpp"
#include "reference_impl/ops/product/factor.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The image is `[batch, channel, pixel...]`, the features are `[batch, feature, position...]` and
/// the weight is `[feature, channel of its group, tap...]`.
struct Filter {
  Window window;
  IndexSpace taps;
  std::int64_t channels_in_group;
  std::int64_t features_in_group;

  ATENFUZZ_OUT_OF_LINE void gather(Sum& sum, const View& image, const View& weight,
                                   const Index& feature) const {
    const std::int64_t first_channel = feature[1] / features_in_group * channels_in_group;
    for (const Index& tap : EachIndex(taps)) {
      Index pixel = feature;
      const bool is_inside = window.to_pixel(pixel, tap);
      for (std::int64_t channel = 0; channel < channels_in_group; ++channel) {
        pixel[1] = first_channel + channel;
        const Element factor = weight[{feature[1], channel, tap[0], tap[1], tap[2]}];
        sum.include(is_inside ? times(factor, image[pixel]) : times_padding(factor));
      }
    }
  }

  ATENFUZZ_OUT_OF_LINE void spread(Sum& sum, const View& features, const View& weight,
                                   const Index& pixel) const {
    const std::int64_t first_feature = pixel[1] / channels_in_group * features_in_group;
    const std::int64_t channel = pixel[1] % channels_in_group;
    for (const Index& tap : EachIndex(taps)) {
      Index feature = pixel;
      const bool is_reached = window.to_position(feature, tap);
      for (std::int64_t i = 0; i < features_in_group; ++i) {
        feature[1] = first_feature + i;
        const Element factor = weight[{feature[1], channel, tap[0], tap[1], tap[2]}];
        sum.include(is_reached ? stored_product(factor, features[feature]) : times_padding(factor));
      }
    }
  }

  /// The gradient of the weight. `samples` is the features' space, with one feature.
  ATENFUZZ_OUT_OF_LINE void correlate(Sum& sum, const View& image, const View& features,
                                      const IndexSpace& samples, const Index& at) const {
    for (Index feature : EachIndex(samples)) {
      feature[1] = at[0];
      Index pixel = feature;
      pixel[1] = (at[0] / features_in_group * channels_in_group) + at[1];
      const bool is_inside = window.to_pixel(pixel, {at[2], at[3], at[4]});
      sum.include(is_inside ? stored_product(features[feature], image[pixel])
                            : times_padding(features[feature]));
    }
  }

  ATENFUZZ_HOST_DEVICE static Element times(const Element& a, const Element& b) {
    // Gauss's three real convolutions add the parts of a complex number before they multiply.
    if (is_complex(a.dtype) &&
        2 * std::max(a.magnitude(), b.magnitude()) > float_format(a.dtype).largest) {
      return unspecified(a.dtype, a.is_finite() && b.is_finite() ? Exemption::IntermediateOverflow
                                                                 : Exemption::ComplexNonFinite);
    }
    return as_factor(a) * as_factor(b);
  }

  /// Going back, a product may be stored in a column of the dtype before it is added to the rest.
  ATENFUZZ_HOST_DEVICE static Element stored_product(const Element& a, const Element& b) {
    return is_complex(a.dtype) ? times(a, b) : as_factor(a * b);
  }

  /// Padding may be skipped, or multiplied by as zeros.
  ATENFUZZ_HOST_DEVICE static Element times_padding(const Element& factor) {
    return factor.is_finite() ? times(factor, whole(factor.dtype, 0))
                              : unspecified(factor.dtype, Exemption::EvaluationOrder);
  }
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
