// The operators that move elements between the channels of images and their pixels.
#include <cstdint>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The dimension of the channels. The rows and the columns follow it.
int channel_dim(const Tensor& self, std::int64_t factor) {
  require(self.rank() >= 3, "self has fewer than three dimensions");
  require(factor > 0, "the factor is not positive");
  if (factor > kMaxVolume) decline("a shape is too large");
  return self.rank() - 3;
}

/// Each `factor`² channels become a square of pixels in one.
ExpectedTensor pixel_shuffle(Call& call, const Tensor& self, std::int64_t factor) {
  const int c = channel_dim(self, factor);
  require(self.shape[c] % (factor * factor) == 0,
          "the factor's square does not divide the channels");
  Shape shape = self.shape;
  shape[c] /= factor * factor;
  shape[c + 1] *= factor;
  shape[c + 2] *= factor;
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(Index at) {
        at[c] = (((at[c] * factor) + (at[c + 1] % factor)) * factor) + (at[c + 2] % factor);
        at[c + 1] /= factor;
        at[c + 2] /= factor;
        return input[at];
      });
}

ExpectedTensor pixel_unshuffle(Call& call, const Tensor& self, std::int64_t factor) {
  const int c = channel_dim(self, factor);
  require(self.shape[c + 1] % factor == 0 && self.shape[c + 2] % factor == 0,
          "the factor does not divide the height and the width");
  Shape shape = self.shape;
  shape[c] = numel(Shape{shape[c], factor, factor});
  shape[c + 1] /= factor;
  shape[c + 2] /= factor;
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, shape), ATENFUZZ_KERNEL(Index at) {
        at[c + 1] = (at[c + 1] * factor) + (at[c] / factor % factor);
        at[c + 2] = (at[c + 2] * factor) + (at[c] % factor);
        at[c] /= factor * factor;
        return input[at];
      });
}

/// Takes a channel from each group in turn.
ExpectedTensor channel_shuffle(Call& call, const Tensor& self, std::int64_t groups) {
  require(self.rank() >= 3, "self has fewer than three dimensions");
  require(groups > 0, "groups is not positive");
  require(self.shape[1] % groups == 0, "groups does not divide the channels");
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(Index at) {
        at[1] = (at[1] % groups * (input.sizes[1] / groups)) + (at[1] / groups);
        return input[at];
      });
}

}  // namespace

void define_shuffle(Registry& registry) {
  define(registry, "pixel_shuffle", "self upscale_factor", pixel_shuffle);
  define(registry, "pixel_unshuffle", "self downscale_factor", pixel_unshuffle);
  define(registry, "channel_shuffle", "self groups", channel_shuffle);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
