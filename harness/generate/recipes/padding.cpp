// Padding and resampling of images: upsampling and grid sampling.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// A pair of amounts for each of the last `count` dims, the last dim first. A negative one crops.
Shape amounts(Draft& draft, const Shape& shape, std::int64_t count, bool stays_within) {
  Shape pairs;
  for (auto size = shape.rbegin(); size != shape.rbegin() + count; ++size) {
    const std::int64_t least = *size > 2 && draft.rng.one_in(4) ? -1 : 0;
    const std::int64_t most = stays_within ? std::min<std::int64_t>(*size - 1, 2) : 2;
    pairs = joined(pairs, draft.numbers(2, least, most));
  }
  return pairs;
}

void pad(Draft& draft) {
  // In the order of `_pad_enum`'s numbers for them.
  constexpr std::array kModes = {"reflect", "replicate", "circular", "constant"};
  const std::int64_t mode = draft.rng.below(std::ssize(kModes));
  const bool is_constant = draft.has("mode") ? mode == 3 : draft.is("constant_pad_nd");
  const std::int64_t named = draft.spatial_rank();
  const std::int64_t spatial = named > 0 ? named : draft.rng.between(1, 3);
  const Shape shape =
      draft.set_tensor("self", is_constant ? draft.shape() : draft.shape(spatial + 1, spatial + 2));
  const std::int64_t count = is_constant ? draft.rng.between(0, std::ssize(shape)) : spatial;
  draft.set("pad padding", amounts(draft, shape, count, !is_constant && !draft.is("replication*")));
  draft.set("mode", mode);
  draft.set("mode", kModes.at(mode));
  if (!is_constant) draft.set("value", None{});
}

void upsample(Draft& draft) {
  const std::int64_t spatial = draft.spatial_rank();
  const Shape input = draft.set_tensor("self input", draft.shape(spatial + 2, spatial + 2));
  const Shape output = draft.numbers(spatial, 1, spatial == 3 ? 3 : 6);
  draft.set("output_size", output);
  // A scale only refines the ratio of the sizes: rounded down, it must give the same output.
  constexpr std::array kScales = {"scales_d", "scales_h", "scales_w scales"};
  for (std::int64_t i = 0; i < spatial; ++i) {
    const double size = static_cast<double>(output[i]) + draft.rng.pick({0.0, 0.5});
    draft.offer(kScales.at(3 - spatial + i),
                size / std::max(static_cast<double>(input[2 + i]), 1.0));
  }
  draft.set("scale_factors", None{});
  if (draft.has("scale_factors") && draft.rng.one_in(2)) {
    List factors(spatial);
    for (Value& factor : factors) factor = draft.rng.pick({0.5, 1.0, 1.5, 2.0, 2.0});
    draft.set("scale_factors", factors);
    draft.set("output_size", None{});
  }
}

void grid_sample(Draft& draft) {
  const std::int64_t named = draft.spatial_rank();
  const std::int64_t spatial = named > 0 ? named : draft.rng.between(2, 3);
  // The last size is the grid's width.
  Shape shape = draft.shape(spatial + 3, spatial + 3);
  const Shape points = joined(draft.numbers(spatial - 1, 1, 2), {shape.back(), spatial});
  shape.pop_back();
  draft.set_tensor("input", shape);
  draft.set_tensor("grid", joined({shape[0]}, points));
  // Only images have the bicubic mode.
  draft.set("interpolation_mode", draft.rng.below(spatial == 2 ? 3 : 2));
}

void affine_grid(Draft& draft) {
  const Shape size = draft.shape(4, 5);
  const std::int64_t spatial = std::ssize(size) - 2;
  draft.set_tensor("theta", {size[0], spatial, spatial + 1});
  draft.set("size", size);
}

}  // namespace

const RecipeRows kPaddingRecipes = {
    {"pad _pad_circular _pad_enum constant_pad_nd reflection_pad?d replication_pad?d", pad},
    {"upsample_* _upsample_*", upsample},
    {"grid_sampler* _grid_sampler*", grid_sample},
    {"affine_grid_generator", affine_grid},
};

}  // namespace atenfuzz
