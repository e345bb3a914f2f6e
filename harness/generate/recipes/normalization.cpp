// Normalization layers, and activations whose arguments must fit their input.
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// A half-precision input may have float32 parameters.
DType parameter_dtype(Draft& draft) {
  const DType dtype = draft.theme.dtype;
  return is_floating(dtype) && item_size(dtype) == 2 && draft.rng.one_in(3) ? DType::Float32
                                                                            : dtype;
}

void offer_affine(Draft& draft, const Shape& shape, DType dtype) {
  draft.offer("weight", draft.tensor(shape, dtype));
  draft.offer("bias", draft.tensor(shape, dtype));
}

/// What a backward operator takes besides its forward one's arguments. Most calls ask for every
/// gradient, and so need the parameters.
void set_saved(Draft& draft, const Shape& input, const Shape& statistics, const Shape& parameters,
               DType dtype) {
  if (!draft.has("grad_out")) return;
  draft.set_tensor("grad_out", input);
  draft.set("mean", draft.tensor(statistics, dtype));
  draft.set("rstd", draft.tensor(statistics, dtype, Elements::Unit));
  if (draft.rng.one_in(4)) return;
  for (const char* name : {"weight", "bias"}) draft.set(name, draft.tensor(parameters, dtype));
  draft.set("output_mask", List(3, true));
}

void batch_norm(Draft& draft) {
  const Shape shape = draft.set_tensor("input", draft.shape(2, 5));
  const Shape channels{shape[1]};
  const DType dtype = parameter_dtype(draft);
  offer_affine(draft, channels, dtype);
  draft.set("running_mean", draft.tensor(channels, dtype));
  draft.set("running_var", draft.tensor(channels, dtype, Elements::Unit));
  const bool trains =
      draft.flag("training use_input_stats update") || draft.is("batch_norm_update_stats");
  if (trains && draft.rng.one_in(2)) {
    draft.set("running_mean", None{});
    draft.set("running_var", None{});
  }
  if (!draft.has("running_mean")) draft.set("training", true);
  if (draft.has("grad_out")) {
    draft.set_tensor("grad_out", shape);
    for (const char* name : {"save_mean", "save_var"}) {
      draft.set(name, draft.tensor(channels, dtype, Elements::Unit));
    }
  }
}

void layer_norm(Draft& draft) {
  const Shape shape = draft.set_tensor("input", draft.shape(1));
  const Shape normalized(shape.begin() + draft.dim(std::ssize(shape)), shape.end());
  draft.set("normalized_shape", normalized);
  const DType dtype = parameter_dtype(draft);
  offer_affine(draft, normalized, dtype);
  const Shape statistics =
      joined(Sizes(shape).first(shape.size() - normalized.size()), Shape(normalized.size(), 1));
  set_saved(draft, shape, statistics, normalized, dtype);
}

void group_norm(Draft& draft) {
  Shape shape = draft.shape(2);
  const std::int64_t groups = draft.rng.between(1, 3);
  shape[1] *= groups;
  draft.set_tensor("input", shape);
  const DType dtype = parameter_dtype(draft);
  offer_affine(draft, {shape[1]}, dtype);
  set_saved(draft, shape, {shape[0], groups}, {shape[1]}, dtype);
  draft.set("num_groups group", groups);
  draft.set("N", shape[0]);
  draft.set("C", shape[1]);
  draft.set("HxW", reference::numel(Sizes(shape).subspan(2)));
}

void weight_norm(Draft& draft) {
  const Shape shape = draft.set_tensor("v", draft.shape(1));
  const std::int64_t rank = std::ssize(shape);
  // The fused kernels keep only the first dim or the last.
  const std::int64_t dim =
      draft.is("*interface") ? draft.rng.pick<std::int64_t>({0, rank - 1}) : draft.dim(rank);
  draft.set_tensor("g", with_size(Shape(rank, 1), dim, shape[dim]));
  draft.set("dim", dim);
}

void prelu(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape());
  const bool per_channel = shape.size() > 1 && !draft.rng.one_in(3);
  draft.set_tensor("weight", per_channel ? Shape{shape[1]} : Shape(draft.rng.below(2), 1));
}

/// Also its forward-mode derivatives, whose arguments have the shape of the input or of its half.
void gated_linear_unit(Draft& draft) {
  const Shape half = draft.shape(1);
  const std::int64_t dim = draft.set_dim("dim", std::ssize(half));
  for (const char* name : {"self x", "dx", "grad_x"}) {
    draft.set_tensor(name, with_size(half, dim, 2 * half[dim]));
  }
  for (const char* name : {"glu grad_glu", "dgrad_glu"}) draft.set_tensor(name, half);
}

/// At least one limit must be given.
void clamp(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape());
  const char* limit = draft.rng.pick({"min", "max"});
  draft.set_tensor(limit, draft.broadcastable(shape));
  draft.set(limit, draw_number(draft.theme.dtype, draft.theme.elements, draft.rng));
}

void noisy_relu(Draft& draft) {
  draft.set_tensor("noise", draft.set_tensor("self", draft.shape()));
}

void masked_softmax(Draft& draft) {
  constexpr int kSameShape = 2;
  const Shape shape = draft.set_tensor("self", draft.shape());
  draft.set("mask", draft.tensor(shape, DType::Bool));
  draft.set("mask_type", kSameShape);
  if (shape.size() == 4 && draft.rng.one_in(2)) {
    const bool masks_keys = draft.rng.one_in(2);
    draft.set("mask", draft.tensor({shape[masks_keys ? 0 : 2], shape[3]}, DType::Bool));
    draft.set("mask_type", masks_keys ? 1 : 0);
  }
}

}  // namespace

const RecipeRows kNormalizationRecipes = {
    {"*batch_norm* instance_norm", batch_norm},
    // Unlike its forward forms, it must have a weight.
    {"batch_norm_backward", batch_norm},
    {"*layer_norm *rms_norm", layer_norm},
    {"native_layer_norm_backward", layer_norm},
    {"*group_norm", group_norm},
    {"native_group_norm_backward", group_norm},
    {"_weight_norm _weight_norm_interface norm_except_dim", weight_norm},
    {"renorm feature_*dropout", input_of_rank<2, 4>},
    {"prelu", prelu},
    {"clamp clip", clamp},
    {"glu glu_jvp glu_backward_jvp", gated_linear_unit},
    {"rrelu_with_noise*", noisy_relu},
    {"_masked_softmax", masked_softmax},
};

}  // namespace atenfuzz
