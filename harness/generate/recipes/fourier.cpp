// Fourier transforms, whole and short-time.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

void transform(Draft& draft) {
  const bool is_planar = draft.is("*2");
  const std::int64_t rank = std::ssize(draft.set_tensor("self", draft.shape(is_planar ? 2 : 1)));
  const std::int64_t count = is_planar ? 2 : draft.rng.between(1, rank);
  draft.offer("dim", draft.dims(rank, count));
  draft.set_dim("dim", rank);
  draft.offer("s", draft.numbers(count, 2, 5));
  draft.offer("n", draft.rng.between(1, 8));
}

/// The kernels behind the transforms take only dims that count from the front.
void transform_kernel(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(1));
  Shape dims = draft.permutation(std::ssize(shape));
  dims.resize(draft.rng.between(1, std::ssize(shape)));
  draft.set("dim", dims);
  // Both an even and an odd length have this many coefficients.
  const std::int64_t length = (2 * (shape[dims.back()] - 1)) + draft.rng.below(2);
  draft.set("last_dim_size", std::max<std::int64_t>(length, 1));
}

void short_time(Draft& draft) {
  const auto [batch, frames, half] = draft.batched<2>(1);
  const std::int64_t size = (2 * half) + (half > 0 ? draft.rng.below(2) : 0);
  const std::int64_t window = draft.rng.one_in(3) ? draft.rng.between(half, size) : size;
  const std::int64_t hop = draft.rng.between(1, window / 2);
  const bool is_inverse = draft.is("istft");
  const bool is_complex_signal =
      is_inverse ? draft.flag("return_complex") : is_complex(draft.theme.dtype);
  const bool onesided = !is_complex_signal && !draft.rng.one_in(3);
  const Shape spectrum{onesided ? half + 1 : size, frames > 0 ? frames + 1 : 0};
  draft.set_tensor("self", joined(batch, is_inverse ? spectrum : Shape{frames * size}));
  draft.set("n_fft", size);
  draft.set("hop_length", hop);
  draft.set("win_length", window);
  draft.offer("window", draft.tensor({window}, real_dtype(draft.theme.dtype), Elements::Unit));
  draft.set("onesided", onesided);
  draft.offer("length", (hop * frames) + draft.rng.pick({0, 0, -1, 7}));
  if (!is_inverse) draft.flag("return_complex");
  if (draft.flag("center")) draft.set("align_to_window", None{});
}

}  // namespace

const RecipeRows kFourierRecipes = {
    {"fft_*fft fft_*fft2 fft_*fftn", transform},
    {"_fft_*", transform_kernel},
    {"stft istft", short_time},
};

}  // namespace atenfuzz
