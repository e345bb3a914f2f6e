// Edits that mean to keep a call valid. Kernels branch on sizes, strides, values and options, so
// each of these may lead a call that got in down another path.
#include <algorithm>
#include <cmath>

#include "harness/case/storage.hpp"
#include "harness/generate/edit.hpp"
#include "harness/generate/stress.hpp"

namespace atenfuzz {
namespace {

/// Loops are unrolled and vectorised, with a path for each length of the tail.
bool stretch_shared_dim(Call& call, Draft& draft) {
  return resize_shared_dim(call, draft, [](const Tensor& tensor, std::int64_t dim, Draft& tools) {
    const std::int64_t others = volume_of(with_size(tensor.shape, dim, 1));
    const std::int64_t volume = std::min<std::int64_t>(
        tools.context.max_elements, tools.rng.pick({96, 96, 320, 320, 320, 1200}));
    const std::int64_t room = volume / others;
    return room < 8 || tools.rng.one_in(3) ? tools.rng.between(1, 8) : vector_size(room, tools.rng);
  });
}

bool add_shared_batch(Call& call, Draft& draft) {
  const Tensor* chosen = pick_tensor(call, draft, any);
  if (chosen == nullptr) return false;
  const Shape old_shape = chosen->shape;
  const Shape shape = joined({draft.rng.between(1, 3)}, old_shape);
  for_each_tensor(call.args, [&](Tensor& tensor) {
    if (tensor.shape == old_shape) tensor = with_shape(tensor, shape);
  });
  return true;
}

/// A loop has a path for each operand that stays the same.
void broadcast(Tensor& tensor, Draft& draft) {
  Shape shape = tensor.shape;
  if (draft.rng.one_in(2)) {
    shape.clear();
  } else {
    shape[draft.rng.below(tensor.rank())] = 1;
  }
  tensor = with_shape(tensor, std::move(shape));
}

bool match_shapes(Call& call, Draft& draft) {
  const Tensor* model = pick_tensor(call, draft, has_dims);
  if (model == nullptr) return false;
  const auto differs = [&](const Tensor& other) { return other.shape != model->shape; };
  Tensor* other = pick_tensor(call, draft, differs);
  if (other != nullptr) *other = with_shape(*other, model->shape);
  return other != nullptr;
}

Arrangement any_arrangement(Rng& rng) {
  return rng.pick({Arrangement::Plain, Arrangement::Permuted, Arrangement::ChannelsLast,
                   Arrangement::Sliced, Arrangement::Expanded, rng.pick(kUnusualArrangements)});
}

void arrange_one(Tensor& tensor, Draft& draft) {
  arrange(tensor, any_arrangement(draft.rng), draft.rng);
}

bool arrange_all(Call& call, Draft& draft) {
  const Arrangement arrangement = any_arrangement(draft.rng);
  for_each_tensor(call.args, [&](Tensor& tensor) { arrange(tensor, arrangement, draft.rng); });
  return arrangement != Arrangement::Expanded;
}

void refill(Tensor& tensor, Draft& draft) {
  fill_elements(
      tensor,
      draft.rng.pick({Elements::Special, Elements::Whole, Elements::Fractions, Elements::Unit}),
      draft.rng);
  settle_overlap(tensor);
}

template <class Change>
void change_elements(Tensor& tensor, const Change& change) {
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) {
    const Number old = tensor.at(i);
    Number changed = number_of(tensor.dtype, change(real_part(tensor.dtype, old), i));
    changed.imag = is_complex(tensor.dtype) ? change(old.imag, i) : 0;
    tensor.set(i, changed);
  }
  settle_overlap(tensor);
}

/// Special functions have a formula for each range of their argument.
void scale_elements(Tensor& tensor, Draft& draft) {
  const double factor = draft.rng.pick({-1.0, 0.5, 0.01, 1e-5, 2.0, 4.0, 10.0, 100.0});
  change_elements(tensor, [&](double value, std::int64_t) { return value * factor; });
}

void make_constant(Tensor& tensor, Draft& draft) {
  const Tensor one =
      draft.tensor({}, tensor.dtype, draft.rng.pick({Elements::Whole, Elements::Special}));
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i) tensor.set(i, one.at(0));
}

void make_ramp(Tensor& tensor, Draft& draft) {
  const double step = draft.rng.pick({1.0, -1.0, 0.25});
  change_elements(tensor,
                  [&](double, std::int64_t i) { return step * static_cast<double>(i % 100); });
}

void plant_element(Tensor& tensor, Draft& draft) {
  const Tensor one = draft.tensor({}, tensor.dtype, Elements::Special);
  tensor.set(draft.rng.below(tensor.numel()), one.at(0));
  settle_overlap(tensor);
}

/// The argument itself, or one item of a list.
Value& one_item(Value& value, Rng& rng) {
  auto* list = value.get_if<List>();
  return list != nullptr && !list->empty() ? (*list)[rng.below(std::ssize(*list))] : value;
}

bool takes_integers(const Parameter& parameter, const Value& value) {
  return parameter.type.kind == Type::Kind::Int && !value.is<None>();
}

void step_integer(const Parameter& /*parameter*/, Value& value, Draft& draft) {
  auto* integer = one_item(value, draft.rng).get_if<std::int64_t>();
  if (integer == nullptr) return;
  const std::int64_t old = std::clamp<std::int64_t>(*integer, -256, 256);
  *integer = draft.rng.pick({old + 1, old + 1, old - 1, old - 1, old * 2, draft.rng.between(0, 9),
                             vector_size(64, draft.rng)});
}

bool takes_any_integer(const Parameter& parameter, const Value& value) {
  return takes_integers(parameter, value) ||
         (parameter.type.kind == Type::Kind::Scalar && value.is<std::int64_t>());
}

void mutate_integer(const Parameter& /*parameter*/, Value& value, Draft& draft) {
  auto* integer = one_item(value, draft.rng).get_if<std::int64_t>();
  if (integer != nullptr && draft.context.mutate_integer != nullptr) {
    *integer = draft.context.mutate_integer(*integer);
  }
}

bool takes_reals(const Parameter& parameter, const Value& value) {
  const Type::Kind kind = parameter.type.kind;
  return (kind == Type::Kind::Float || kind == Type::Kind::Scalar) && value != Value(List());
}

/// Exponents, orders of norms and factors have a path for each usual value.
void use_round_number(const Parameter& parameter, Value& value, Draft& draft) {
  if (parameter.type.list && !value.is<List>()) return;
  const auto number = draft.rng.pick<double>(
      {0, 1, 2, 3, -1, -2, 0.5, -0.5, 0.25, 1.5, 4, 7, 30, INFINITY, -INFINITY});
  const bool as_integer = parameter.type.kind == Type::Kind::Scalar && std::isfinite(number) &&
                          number == std::trunc(number) && draft.rng.one_in(2);
  one_item(value, draft.rng) = as_integer ? Value(static_cast<std::int64_t>(number)) : number;
}

bool change_usual_dtype(Call& call, Draft& draft) {
  Tensor* chosen = pick_tensor(call, draft, any);
  if (chosen == nullptr) return false;
  const DType dtype = reference::kAllDTypes.at(draft.rng.below(reference::kComputedDTypeCount));
  if (draft.rng.one_in(2)) {
    *chosen = with_dtype(*chosen, dtype);
  } else {
    replace_dtype(call, chosen->dtype, dtype);
  }
  return true;
}

/// A backward computes only the gradients that are asked for.
void toggle_gradient(Tensor& tensor, Draft& /*draft*/) {
  tensor.requires_grad = !tensor.requires_grad;
}

bool is_differentiable(const Tensor& tensor) {
  return !is_integral(tensor.dtype) &&
         static_cast<int>(tensor.dtype) < reference::kComputedDTypeCount;
}

bool choose_gradients(Call& call, Draft& draft) {
  return !call.schema->writes() && edit_one<is_differentiable, toggle_gradient>(call, draft);
}

constexpr EditRow kVariations[] = {
    {stretch_shared_dim, 12},
    {add_shared_batch, 2},
    {edit_one<has_dims, broadcast>, 3},
    {match_shapes, 2},
    {edit_one<any, arrange_one>, 5},
    {arrange_all, 3},
    {edit_one<has_elements, refill>, 4},
    {edit_one<has_elements, scale_elements>, 2},
    {edit_one<has_elements, make_constant>, 2},
    {edit_one<has_elements, make_ramp>, 1},
    {edit_one<has_elements, plant_element>, 2},
    {edit_one<takes_integers, step_integer>, 6},
    {edit_one<takes_any_integer, mutate_integer>, 1},
    {edit_one<takes_reals, use_round_number>, 3},
    {redraw_option, 6},
    {change_usual_dtype, 4},
    {choose_gradients, 1},
    {any_twist, 5},
};

}  // namespace

std::span<const EditRow> variations() { return kVariations; }

}  // namespace atenfuzz
