// Loss functions.
#include <algorithm>

#include "harness/generate/recipe.hpp"

namespace atenfuzz {
namespace {

/// Labels of 1 and -1.
Tensor signs(Draft& draft, const Shape& shape) {
  Shape labels(reference::numel(shape));
  for (std::int64_t& label : labels) label = draft.rng.pick({-1, 1});
  return Draft::shaped(shape, labels, draft.theme.dtype);
}

void elementwise(Draft& draft) {
  const Shape shape = draft.shape();
  const Elements elements =
      draft.is("binary_cross_entropy") ? Elements::Unit : draft.theme.elements;
  for (const char* name : {"self input input1 anchor", "input2 positive", "target negative"}) {
    draft.set(name, draft.tensor(shape, draft.theme.dtype, elements));
  }
  if (draft.is("hinge_embedding_loss")) draft.set("target", signs(draft, shape));
  if (draft.has("anchor") && !draft.rng.one_in(4)) {
    draft.set("p", draft.rng.pick({1.0, 2.0, 3.0}));
  }
  if (draft.is("kl_div") && !draft.flag("log_target")) {
    draft.set("target", draft.tensor(shape, draft.theme.dtype, Elements::Unit));
  }
  for (const char* name : {"weight", "pos_weight"}) {
    draft.offer(name, draft.tensor(draft.broadcastable(shape)));
  }
}

void cosine_embedding(Draft& draft) {
  const auto [batch, features] = draft.batched<1>(1);
  draft.set_tensor("input1", joined(batch, {features}));
  draft.set_tensor("input2", joined(batch, {features}));
  draft.set("target", signs(draft, batch));
}

/// Scores for each class, and the right class of each sample.
void classification(Draft& draft) {
  const Shape shape = draft.is("nll_loss2d*")                      ? draft.shape(4, 4)
                      : draft.is("nll_loss_nd cross_entropy_loss") ? draft.shape(1, 5)
                                                                   : draft.shape(1, 2);
  const std::int64_t class_dim = shape.size() > 1 ? 1 : 0;
  const std::int64_t classes = shape[class_dim];
  draft.set_tensor("self", shape);
  draft.set("target", draft.integers(without_dim(shape, class_dim), 0, classes - 1));
  draft.offer("weight", draft.tensor({classes}));
  draft.set("ignore_index", draft.rng.one_in(3) ? draft.rng.below(classes) : -100);
  if (draft.has("label_smoothing") && draft.rng.one_in(3)) {
    draft.set("target", draft.tensor(shape, draft.theme.dtype, Elements::Unit));
    draft.set("ignore_index", -100);
  }
}

void multilabel(Draft& draft) {
  const Shape shape = draft.set_tensor("self", draft.shape(0, 2));
  // A label of -1 ends a sample's list.
  draft.set("target", draft.integers(shape, -1, shape.empty() ? 0 : shape.back() - 1));
}

void connectionist_temporal(Draft& draft) {
  const auto [time, batch, labels, longest] = draft.sizes<4>();
  const std::int64_t classes = labels > 0 ? labels + 1 : 0;
  const bool blank_is_last = draft.rng.one_in(3);
  const Shape input_lengths = draft.numbers(batch, std::min<std::int64_t>(time, 1), time);
  const Shape target_lengths = draft.numbers(batch, 0, longest);
  const bool is_unbatched = batch == 1 && draft.is("ctc_loss") && draft.rng.one_in(2);
  const bool is_concatenated = is_unbatched || draft.rng.one_in(2);
  const Shape targets =
      is_concatenated ? Shape{offsets_of(target_lengths).back()} : Shape{batch, longest};
  const std::int64_t first_label = blank_is_last ? 0 : 1;
  const DType dtype = draft.index_dtype();
  draft.set_tensor("log_probs", is_unbatched ? Shape{time, classes} : Shape{time, batch, classes});
  draft.set("targets", draft.integers(targets, first_label, first_label + labels - 1, dtype));
  draft.set_integers("input_lengths", input_lengths, dtype);
  draft.set_integers("target_lengths", target_lengths, dtype);
  draft.set("blank", blank_is_last ? labels : 0);
}

}  // namespace

const RecipeRows kLossRecipes = {
    {"mse_loss *l1_loss huber_loss soft_margin_loss hinge_embedding_loss margin_ranking_loss "
     "triplet_margin_loss poisson_nll_loss kl_div binary_cross_entropy*",
     elementwise},
    {"cosine_embedding_loss", cosine_embedding},
    {"nll_loss* cross_entropy_loss multi_margin_loss", classification},
    {"multilabel_margin_loss*", multilabel},
    {"ctc_loss _ctc_loss", connectionist_temporal},
};

}  // namespace atenfuzz
