// Attention, and the transformer layers that fuse it.
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

void dot_product_attention(Draft& draft) {
  const auto [samples, heads, queries, keys, features] = draft.sizes<5>();
  const bool is_fused = draft.is("*flash*");
  const std::int64_t sharing = draft.flag("enable_gqa") ? 2 : 1;
  const Shape batch = !is_fused && draft.rng.one_in(4) ? Shape{} : Shape{samples};
  const std::int64_t values = !is_fused && draft.rng.one_in(4) ? draft.size() : features;
  draft.set_tensor("query", joined(batch, {heads * sharing, queries, features}));
  draft.set_tensor("key", joined(batch, {heads, keys, features}));
  draft.set_tensor("value", joined(batch, {heads, keys, values}));
  draft.set("attn_mask", None{});
  draft.set("dropout_mask", None{});
  if (is_fused) draft.set("dropout_p", 0.0);
  if (!draft.flag("is_causal")) {
    const Shape each_head = draft.rng.one_in(2) ? joined(batch, {heads * sharing}) : Shape{};
    const DType dtype = !is_fused && draft.rng.one_in(2) ? DType::Bool : draft.theme.dtype;
    draft.offer("attn_mask", draft.tensor(joined(each_head, {queries, keys}), dtype));
  }
}

void multi_head_layer(Draft& draft) {
  const auto [batch, length, head_features, hidden] = draft.sizes<4>();
  const std::int64_t heads = draft.rng.between(1, 2);
  const std::int64_t features = heads * head_features;
  for (const char* name : {"query src", "key", "value"}) {
    draft.set_tensor(name, {batch, length, features});
  }
  draft.set_tensor("qkv", {batch, length, 3 * features});
  draft.set("embed_dim", features);
  draft.set("num_head num_heads", heads);
  draft.set_tensor("qkv_weight", {3 * features, features});
  draft.set_tensor("qkv_bias", {3 * features});
  draft.set_tensor("proj_weight", {features, features});
  draft.set_tensor("ffn_weight_1", {hidden, features});
  draft.set_tensor("ffn_bias_1", {hidden});
  draft.set_tensor("ffn_weight_2", {features, hidden});
  for (const char* name : {"proj_bias", "norm_weight_1", "norm_bias_1", "norm_weight_2",
                           "norm_bias_2", "ffn_bias_2"}) {
    draft.set_tensor(name, {features});
  }
  const std::array<Shape, 3> masks{
      {{length, length}, {batch, length}, {batch, heads, length, length}}};
  const std::int64_t mask_type = draft.rng.below(std::ssize(masks));
  draft.offer("mask", draft.tensor(masks.at(mask_type), DType::Bool));
  draft.set("mask_type", mask_type);
}

}  // namespace

const RecipeRows kAttentionRecipes = {
    {"*scaled_dot_product_* _fused_sdp_choice", dot_product_attention},
    {"_native_multi_head_attention _transformer_encoder_layer_fwd _transform_bias_rescale_qkv",
     multi_head_layer},
};

}  // namespace atenfuzz
