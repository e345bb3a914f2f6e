// Pooling and unpooling.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// Sets an input, which may lack its batch dim, and returns its shape.
Shape set_input(Draft& draft) {
  return draft.set_tensor("self", draft.shape(draft.spatial_rank() + 1, draft.spatial_rank() + 2));
}

Sizes image_of(const Draft& draft, const Shape& input) {
  return Sizes(input).last(draft.spatial_rank());
}

void sliding(Draft& draft) {
  const Shape input = set_input(draft);
  Shape kernel;
  Shape padding;
  Shape dilation;
  for (const std::int64_t size : image_of(draft, input)) {
    kernel.push_back(draft.rng.between(1, std::min<std::int64_t>(size, 3)));
    padding.push_back(draft.rng.between(0, kernel.back() / 2));
    const bool has_room = (2 * kernel.back()) - 1 <= size + (2 * padding.back());
    dilation.push_back(has_room && draft.rng.one_in(3) ? 2 : 1);
  }
  draft.set("kernel_size", kernel);
  // With no stride, the windows lie side by side.
  draft.set("stride", draft.rng.one_in(4) ? Shape{} : draft.numbers(std::ssize(kernel), 1, 3));
  draft.set("padding", padding);
  draft.set("dilation", dilation);
}

void adaptive(Draft& draft) {
  set_input(draft);
  const std::int64_t least = draft.theme.extent == Extent::Empty ? 0 : 1;
  draft.set("output_size", draft.numbers(draft.spatial_rank(), least, draft.rng.pick({1, 4, 4})));
}

void fractional(Draft& draft) {
  const std::int64_t spatial = draft.spatial_rank();
  Shape input = draft.shape(spatial + 1, spatial + 2);
  Shape kernel;
  Shape output;
  for (std::int64_t& size : std::span(input).last(spatial)) {
    kernel.push_back(draft.rng.between(1, std::min<std::int64_t>(size, 2)));
    output.push_back(draft.rng.between(1, size - kernel.back() + 1));
    if (spatial == 3 && size > 0) ++size;  // the 3-D form wants room to spare
  }
  const std::int64_t batch = std::ssize(input) == spatial + 2 ? input[0] : 1;
  const std::int64_t channels = input[input.size() - spatial - 1];
  draft.set_tensor("self", input);
  draft.set("kernel_size", kernel);
  draft.set("output_size", output);
  draft.set("random_samples",
            draft.tensor({batch, channels, spatial}, draft.theme.dtype, Elements::Unit));
}

void unpool(Draft& draft) {
  const Shape input = set_input(draft);
  const Sizes image = image_of(draft, input);
  Shape output(image.begin(), image.end());
  for (std::int64_t& size : output) size += draft.rng.below(2);
  // Two elements of one plane must not land on each other.
  Shape indices;
  while (std::ssize(indices) < reference::numel(input)) {
    const Shape places = draft.permutation(reference::numel(output));
    indices.insert(indices.end(), places.begin(), places.begin() + reference::numel(image));
  }
  draft.set("indices", Draft::shaped(input, indices));
  draft.set("output_size", output);
}

}  // namespace

const RecipeRows kPoolingRecipes = {
    {"avg_pool?d max_pool?d max_pool?d_with_indices", sliding},
    {"*adaptive_*_pool?d", adaptive},
    {"fractional_max_pool?d", fractional},
    {"max_unpool?d", unpool},
};

}  // namespace atenfuzz
