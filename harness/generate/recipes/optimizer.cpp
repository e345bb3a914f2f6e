// Fused optimizer steps, gradient scaling, and the _foreach_ forms that take a lone tensor.
#include "harness/generate/fill.hpp"
#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

Tensor single(double value) { return Draft::filled({}, value, DType::Float32); }

void fused_step(Draft& draft) {
  const std::vector<Shape> shapes{draft.shape(), {draft.size()}};
  const std::int64_t count = draft.rng.between(1, 2);
  const auto set_list = [&](const char* name, Elements elements) {
    List tensors;
    for (std::int64_t i = 0; i < count; ++i) {
      tensors.emplace_back(draft.tensor(shapes[i], draft.theme.dtype, elements));
    }
    draft.set(name, tensors);
  };
  for (const char* name : {"self", "grads", "exp_avgs momentum_buffer_list"}) {
    set_list(name, draft.theme.elements);
  }
  for (const char* name : {"exp_avg_sqs state_sums", "max_exp_avg_sqs"}) {
    set_list(name, Elements::Unit);
  }
  if (!draft.flag("amsgrad")) draft.set("max_exp_avg_sqs", List{});
  const double momentum = draft.rng.pick({0.0, 0.9});
  draft.set("momentum", momentum);
  if (momentum == 0) draft.set("momentum_buffer_list", List{});
  draft.set("state_steps", List(count, single(draft.rng.pick({1.0, 2.0, 10.0}))));
  draft.set("lr", single(0.1));
  draft.set("lr", draft.rng.pick({1e-3, 0.1, 1.0}));
  draft.set("beta2", draft.rng.pick({0.5, 0.999}));
  for (const char* name : {"weight_decay", "lr_decay"}) draft.set(name, draft.rng.pick({0.0, 0.1}));
  draft.offer("grad_scale", single(2));
  draft.offer("found_inf", single(draft.rng.pick({0.0, 0.0, 1.0})));
}

void unscale(Draft& draft) {
  draft.set("self", List{draft.tensor(draft.shape()), draft.tensor({draft.size()})});
  draft.set("found_inf", single(0));
  draft.set("inv_scale", single(draft.rng.pick({1.0, 0.5})));
}

void update_scale(Draft& draft) {
  draft.set_tensor("self", {});
  draft.set("growth_tracker", draft.integers({}, 0, 2, DType::Int32));
  draft.set("found_inf", single(draft.rng.pick({0.0, 1.0})));
}

/// Where `other` is one tensor it is zero-dim; where `scalars` is, it has an element for each item.
void foreach_with_tensor(Draft& draft) {
  const Parameter* self = draft.parameter("self");
  if (self == nullptr) return;
  const Value tensors = draw_argument(draft, *self);
  draft.set("self", tensors);
  draft.set_tensor("other", {});
  draft.set_tensor("scalars", {std::ssize(tensors_in(tensors))});
}

}  // namespace

const RecipeRows kOptimizerRecipes = {
    {"_fused_adam _fused_adamw _fused_adagrad _fused_sgd", fused_step},
    {"_amp_foreach_non_finite_check_and_unscale", unscale},
    {"_amp_update_scale", update_scale},
    {"_foreach_add _foreach_mul _foreach_div _foreach_addcmul _foreach_addcdiv",
     foreach_with_tensor},
};

}  // namespace atenfuzz
