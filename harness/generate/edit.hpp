// Changes one thing in a case. A valid call with one thing changed is the strongest input.
#pragma once

#include <span>

#include "harness/generate/draft.hpp"

namespace atenfuzz {

/// False if the case has nothing that this edit changes. The draft, which is for the case's
/// overload, gives the random numbers and helpers. Choices are taken in turn, so that none is left
/// to luck.
using Edit = bool (*)(Call&, Draft&);

struct EditRow {
  Edit edit;
  int weight;  // how many turns it gets in each round
};

/// A tensor that suits, or null.
template <class Predicate>
Tensor* pick_tensor(Call& call, Draft& draft, Predicate suits) {
  std::vector<Tensor*> tensors = tensors_in(call.args);
  std::erase_if(tensors, [&](const Tensor* tensor) { return !suits(*tensor); });
  return tensors.empty() ? nullptr : draft.rng.pick_in_turn(tensors);
}

inline bool any(const Tensor& /*tensor*/) { return true; }
inline bool has_dims(const Tensor& tensor) { return !tensor.shape.empty(); }
inline bool has_elements(const Tensor& tensor) { return !tensor.data.empty(); }

/// An edit of one tensor, among those that suit it.
template <bool (*Suits)(const Tensor&), void (*Change)(Tensor&, Draft&)>
bool edit_one(Call& call, Draft& draft) {
  Tensor* tensor = pick_tensor(call, draft, Suits);
  if (tensor != nullptr) Change(*tensor, draft);
  return tensor != nullptr;
}

/// The position of an argument that suits, if there is one.
template <class Predicate>
std::optional<std::size_t> pick_argument(const Call& call, Draft& draft, Predicate suits) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (suits(call.schema->parameters[i], call.args[i])) positions.push_back(i);
  }
  return positions.empty() ? std::nullopt : std::optional(draft.rng.pick_in_turn(positions));
}

/// An edit of one argument, among those that suit it.
template <bool (*Suits)(const Parameter&, const Value&),
          void (*Change)(const Parameter&, Value&, Draft&)>
bool edit_one(Call& call, Draft& draft) {
  const auto position = pick_argument(call, draft, Suits);
  if (!position) return false;
  // What is drawn must fit the other arguments.
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (i != *position) draft[i] = call.args[i];
  }
  Change(call.schema->parameters[*position], call.args[*position], draft);
  return true;
}

/// Changes the size of one tensor's dimension wherever it occurs, so that the tensors which share
/// that dimension still fit.
bool resize_shared_dim(Call& call, Draft& draft,
                       std::int64_t (*new_size)(const Tensor&, std::int64_t dim, Draft&));

/// Draws an argument other than a required tensor anew.
bool redraw_option(Call& call, Draft& draft);

/// These two seek the edges: empty, zero-dim, out of range and ill-fitting arguments.
std::span<const EditRow> tensor_edits();
std::span<const EditRow> argument_edits();
/// These mean to keep a call valid, and to lead it down another path of its kernel.
std::span<const EditRow> variations();

}  // namespace atenfuzz
