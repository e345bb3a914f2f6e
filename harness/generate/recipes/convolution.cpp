// Convolutions, and the operators that gather and spread their patches.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// How a kernel slides over each spatial dim.
struct Geometry {
  Shape kernel;
  Shape stride;
  Shape padding;
  Shape dilation;
  Shape output_padding;
  Shape output;
};

/// Sets a geometry that fits the input's spatial sizes, unless one of them is zero.
Geometry set_geometry(Draft& draft, Sizes input, bool transposed) {
  const Parameter* padding_parameter = draft.parameter("padding");
  const bool is_named =
      padding_parameter != nullptr && padding_parameter->type.kind == Type::Kind::String;
  Geometry geometry;
  for (const std::int64_t size : input) {
    const std::int64_t stride = is_named ? 1 : draft.rng.pick({1, 1, 2});
    const std::int64_t dilation = draft.has("dilation") ? draft.rng.pick({1, 1, 2}) : 1;
    std::int64_t padding = is_named ? 0 : draft.rng.pick({0, 0, 1});
    const std::int64_t widest = transposed ? 3 : 1 + ((size + (2 * padding) - 1) / dilation);
    const std::int64_t kernel = draft.rng.between(1, std::min<std::int64_t>(widest, 3));
    const std::int64_t span = (dilation * (kernel - 1)) + 1;
    const std::int64_t extra = transposed ? draft.rng.below(std::max(stride, dilation)) : 0;
    const std::int64_t spread = ((size - 1) * stride) + span + extra;
    if (transposed && spread <= 2 * padding) padding = 0;
    const std::int64_t output =
        transposed ? spread - (2 * padding) : (size + (2 * padding) - span + stride) / stride;
    geometry.kernel.push_back(kernel);
    geometry.stride.push_back(stride);
    geometry.padding.push_back(padding);
    geometry.dilation.push_back(dilation);
    geometry.output_padding.push_back(extra);
    geometry.output.push_back(std::max<std::int64_t>(output, 0));
  }
  draft.set("kernel_size", geometry.kernel);
  draft.set("stride", geometry.stride);
  draft.set("padding", geometry.padding);
  draft.set("dilation", geometry.dilation);
  draft.set("output_padding", geometry.output_padding);
  return geometry;
}

void convolution(Draft& draft) {
  const std::int64_t named = draft.is("_nnpack*") ? 2 : draft.spatial_rank();
  const std::int64_t spatial =
      named > 0 ? named : draft.rng.between(draft.is("mkldnn*") ? 2 : 1, 3);
  const Shape sizes = draft.shape(spatial + 3, spatial + 3);
  const Sizes image = Sizes(sizes).subspan(3);
  const bool is_batched = !draft.is("conv?d conv_transpose?d slow_conv_*") || !draft.rng.one_in(4);
  const Shape batch = is_batched ? Shape{sizes[0]} : Shape{};
  const std::int64_t groups = draft.has("groups") ? draft.rng.pick({1, 1, 2, 3}) : 1;
  // Grouped convolutions get fewer channels in each group, to stay small.
  const std::int64_t in = groups > 1 ? std::min<std::int64_t>(sizes[1], 2) : sizes[1];
  const std::int64_t out = groups > 1 ? std::min<std::int64_t>(sizes[2], 2) : sizes[2];
  const bool transposed = draft.is("*transpose*") || draft.flag("transposed");
  const Geometry geometry = set_geometry(draft, image, transposed);

  const Shape input = joined(joined(batch, {in * groups}), image);
  Shape weight =
      joined(transposed ? Shape{in * groups, out} : Shape{out * groups, in}, geometry.kernel);
  if (draft.is("_slow_conv2d* thnn_conv2d* slow_conv3d*") && draft.rng.one_in(4)) {
    weight = {out, in * reference::numel(geometry.kernel)};
  }
  draft.set_tensor("input self", input);
  draft.set_tensor("weight", weight);
  draft.offer("bias ggb", draft.tensor({out * groups}));
  draft.set("groups", groups);
  draft.set_tensor("gO grad_output", joined(joined(batch, {out * groups}), geometry.output));
  draft.set("bias_sizes", Shape{out * groups});
  if (!draft.rng.one_in(4)) draft.set("output_mask", List(3, true));
  if (draft.has("gO")) {
    draft.offer("ggI", draft.tensor(input));
    draft.offer("ggW", draft.tensor(weight));
  }
}

void time_first_convolution(Draft& draft) {
  const auto [time, batch, in, out] = draft.sizes<4>();
  draft.set_tensor("self", {time, batch, in});
  draft.set_tensor("weight", {draft.rng.between(1, std::min<std::int64_t>(time, 3)), in, out});
  draft.set_tensor("bias", {out});
  draft.set("pad", draft.rng.below(3));
}

void patches(Draft& draft) {
  const auto [batch, channels, height, width] = draft.batched<3>(1);
  const Shape image{height, width};
  const Geometry geometry = set_geometry(draft, image, false);
  const Shape columns{channels * reference::numel(geometry.kernel),
                      reference::numel(geometry.output)};
  draft.set_tensor("self", joined(batch, draft.is("col2im") ? columns : joined({channels}, image)));
  draft.set("output_size", image);
}

}  // namespace

const RecipeRows kConvolutionRecipes = {
    {"conv?d conv_transpose?d *convolution _convolution_* *slow_conv* thnn_conv*", convolution},
    {"convolution_backward _convolution_double_backward", convolution},
    {"conv_tbc", time_first_convolution},
    {"im2col col2im", patches},
};

}  // namespace atenfuzz
