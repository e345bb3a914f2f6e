// Quantization, real and fake, and products of low-precision matrices.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

Tensor scales(Draft& draft, const Shape& shape) {
  return draft.tensor(shape, DType::Float32, Elements::Unit);
}

DType zero_point_dtype(const Draft& draft) {
  if (draft.is("*learnable*")) return DType::Float32;
  const bool is_narrow =
      draft.is("*fake_q* *_fq_*") && draft.context.target.release >= Release{1, 10, 0};
  return is_narrow ? DType::Int32 : DType::Int64;
}

/// A scale and a zero point for the whole tensor, or for each channel.
void affine(Draft& draft) {
  const bool per_channel = draft.has("axis") || draft.flag("per_row_fake_quant");
  const Shape shape = draft.set_tensor("self", draft.shape(!per_channel        ? 0
                                                           : draft.has("axis") ? 1
                                                                               : 2));
  const std::int64_t axis = draft.has("ch_axis") ? 0 : draft.dim(std::ssize(shape));
  const Shape channels{per_channel ? shape[axis] : 1};
  draft.set("size", shape);
  draft.set("axis ch_axis", axis);
  draft.set("scale scales", scales(draft, channels));
  draft.set("zero_point zero_points", draft.integers(channels, 0, 3, zero_point_dtype(draft)));
  draft.set("running_min", Draft::filled(channels, -1, DType::Float32));
  draft.set("running_max", Draft::filled(channels, 1, DType::Float32));
  for (const char* name : {"fake_quant_enabled fake_quant_on", "observer_on"}) {
    draft.set(name, draft.integers({1}, 0, 1));
  }
}

void optimized_parameters(Draft& draft) {
  draft.set("numel", draft.set_tensor("input", draft.shape(1, 1))[0]);
}

void prune_rows(Draft& draft) {
  draft.set("mask", draft.tensor({draft.set_tensor("weight", draft.shape(2, 2))[0]}, DType::Bool));
  draft.set("compressed_indices_dtype", draft.index_dtype());
}

void int8_product(Draft& draft) {
  const auto [m, k, n] = draft.sizes<3>();
  const bool weight_only = draft.has("scales");
  draft.set("self", draft.tensor({m, k}, weight_only ? draft.theme.dtype : DType::Int8));
  draft.set("mat2", draft.tensor(weight_only ? Shape{n, k} : Shape{k, n}, DType::Int8));
  draft.set_tensor("scales", {n});
}

/// Two weights share a byte, and a group of them shares a scale.
void int4_product(Draft& draft) {
  constexpr std::int64_t kGroup = 32;
  constexpr std::int64_t kRows = 16;
  const auto [m, groups] = draft.sizes<2>();
  const std::int64_t k = kGroup * std::min<std::int64_t>(groups, 2);
  draft.set("self", draft.has("mat2") ? draft.tensor({m, k})
                                      : draft.integers({kRows, k}, 0, 15, DType::Int32));
  draft.set("mat2", draft.integers({kRows, k / 2}, 0, 255, DType::UInt8));
  draft.set("qGroupSize", kGroup);
  draft.set_tensor("qScaleAndZeros", {k / kGroup, kRows, 2});
}

void dynamic_int4_product(Draft& draft) {
  const auto [m, pairs, out] = draft.sizes<3>();
  const std::int64_t in = 2 * pairs;
  const Tensor weights = draft.integers({out, pairs}, 0, 255, DType::UInt8);
  const Tensor row_scales = scales(draft, {out});
  draft.set("weights", weights);
  draft.set("scales_zeros", row_scales);
  draft.offer("bias", draft.tensor({out}, DType::Float32));
  draft.set_tensor("inp", {m, in});
  for (const char* name : {"block_size", "in_features"}) draft.set(name, in);
  draft.set("out_features", out);
  if (!draft.has("packed_weights")) return;
  for (const Value& packed : draft.call("aten::_dyn_quant_pack_4bit_weight",
                                        {weights, row_scales, None{}, in, in, out})) {
    draft.set("packed_weights", packed);
  }
}

void float8_product(Draft& draft) {
  const auto [m, k, n] = draft.sizes<3>();
  const DType dtype = draft.rng.pick({DType::Float8E4M3FN, DType::Float8E5M2});
  draft.set("self", draft.tensor({m, k}, dtype));
  draft.set("mat2", draft.tensor({k, n}, dtype));
  for (const char* name : {"scale_a", "scale_b"}) {
    const Tensor scale = scales(draft, {1});
    draft.set(name, scale);
    draft.set(name, List{scale});
  }
  // Zero asks for one scale for the whole tensor, and for no swizzling.
  for (const char* name : {"recipe_a", "recipe_b", "swizzle_a", "swizzle_b"}) {
    draft.set(name, Shape{0});
  }
  draft.set("contraction_dim", Shape{});
  draft.offer("bias", draft.tensor({n}));
  draft.offer("scale_result", scales(draft, {1}));
  draft.set("out_dtype", draft.theme.dtype);
}

}  // namespace

const RecipeRows kQuantizationRecipes = {
    {"*fake_quantize_* *fused_moving_avg_obs_* quantize_per_* _make_per_* _empty_*_quantized",
     affine},
    {"choose_qparams_optimized", optimized_parameters},
    {"_rowwise_prune", prune_rows},
    {"_saturate_weight_to_fp16 fbgemm_linear_quantize_weight", input_of_rank<2, 2>},
    {"_int_mm _weight_int8pack_mm", int8_product},
    {"_weight_int4pack_mm_for_cpu _convert_weight_to_int4pack_for_cpu", int4_product},
    {"_dyn_quant_*", dynamic_int4_product},
    {"_scaled_mm _scaled_mm_v2", float8_product},
};

}  // namespace atenfuzz
