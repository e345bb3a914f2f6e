// Edits of a case's tensors: their shapes, dtypes, arrangements and values.
#include <algorithm>

#include "harness/case/storage.hpp"
#include "harness/generate/edit.hpp"

namespace atenfuzz {
namespace {

void reshape(Tensor& tensor, Shape shape, Draft& draft) {
  const bool had_elements = has_elements(tensor);
  tensor = with_shape(tensor, std::move(shape));
  if (had_elements && !has_elements(tensor) && draft.rng.one_in(3)) {
    arrange(tensor, Arrangement::NumPy, draft.rng);
  }
}

void empty_one_dim(Tensor& tensor, Draft& draft) {
  Shape shape = tensor.shape;
  shape[draft.rng.in_turn(tensor.rank())] = 0;
  reshape(tensor, std::move(shape), draft);
}

void make_smallest(Tensor& tensor, Draft& draft) {
  reshape(tensor, draft.rng.pick_in_turn({Shape{0}, Shape{}, Shape{1}}), draft);
}

void resize_one_dim(Tensor& tensor, Draft& draft) {
  Shape shape = tensor.shape;
  std::int64_t& size = shape[draft.rng.in_turn(tensor.rank())];
  size = size <= 1 ? size + 1 : draft.rng.pick_in_turn<std::int64_t>({size - 1, size + 1, 1});
  reshape(tensor, std::move(shape), draft);
}

void add_dim(Tensor& tensor, Draft& draft) {
  Shape shape = tensor.shape;
  const auto size = draft.rng.pick_in_turn<std::int64_t>({0, 1, 2});
  shape.insert(draft.rng.in_turn(2) == 0 ? shape.end() : shape.begin(), size);
  reshape(tensor, std::move(shape), draft);
}

void drop_dim(Tensor& tensor, Draft& draft) {
  Shape shape = tensor.shape;
  shape.erase(shape.begin() + draft.rng.in_turn(tensor.rank()));
  reshape(tensor, std::move(shape), draft);
}

DType other_dtype(DType dtype, Draft& draft) {
  const auto& dtypes = draft.context.target.dtypes;
  // Mostly a common one, and seldom one whose bits mean nothing to most operators.
  const std::int64_t count = draft.rng.one_in(8)   ? std::ssize(dtypes)
                             : draft.rng.one_in(3) ? draft.context.target.interpreted_dtype_count()
                                                   : reference::kComputedDTypeCount;
  const DType other = dtypes[draft.rng.in_turn(count)];
  return other != dtype ? other : dtypes[draft.rng.below(count)];
}

void change_dtype(Tensor& tensor, Draft& draft) {
  tensor = with_dtype(tensor, other_dtype(tensor.dtype, draft));
}

void rearrange(Tensor& tensor, Draft& draft) {
  arrange(tensor, draft.rng.pick_in_turn(kUnusualArrangements), draft.rng);
}

void redraw_elements(Tensor& tensor, Draft& draft) {
  const Elements elements =
      draft.rng.pick_in_turn({Elements::Special, Elements::Whole, Elements::Fractions});
  fill_elements(tensor, elements, draft.rng);
  settle_overlap(tensor);
}

/// An index or a length just outside its range, or far outside.
void set_one_element(Tensor& tensor, Draft& draft) {
  const double value = draft.rng.pick_in_turn({-1.0, 6.0, 0.0, 120.0, -120.0, 1e9});
  tensor.set(draft.rng.one_in(2) ? tensor.numel() - 1 : draft.rng.below(tensor.numel()),
             number_of(tensor.dtype, value));
  settle_overlap(tensor);
}

bool holds_integers(const Tensor& tensor) {
  return has_elements(tensor) && category(tensor.dtype) == Category::Integer;
}

bool empty_shared_dim(Call& call, Draft& draft) {
  return resize_shared_dim(call, draft, [](const Tensor& tensor, std::int64_t dim, Draft& tools) {
    return std::int64_t{tensor.shape[dim] == 0 || tools.rng.one_in(6) ? 1 : 0};
  });
}

/// Gives one dimension more, or one less, to every tensor of the same rank as a chosen one.
bool change_shared_rank(Call& call, Draft& draft) {
  const Tensor* chosen = pick_tensor(call, draft, has_dims);
  if (chosen == nullptr) return false;
  const std::int64_t rank = chosen->rank();
  const std::int64_t way = draft.rng.in_turn(4);
  for_each_tensor(call.args, [&](Tensor& tensor) {
    if (tensor.rank() != rank) return;
    const Shape shapes[] = {joined(Shape{0}, tensor.shape),
                            {},
                            joined(Shape{1}, tensor.shape),
                            {tensor.shape.begin() + 1, tensor.shape.end()}};
    reshape(tensor, shapes[way], draft);
  });
  return true;
}

/// Gives several tensors small shapes that have little to do with each other. An operator that
/// checks only some sizes, or only one rank, lets such a call through.
bool scramble_shapes(Call& call, Draft& draft) {
  const Tensor* chosen = pick_tensor(call, draft, any);
  Rng& rng = draft.rng;
  for_each_tensor(call.args, [&](Tensor& tensor) {
    if (&tensor != chosen && rng.one_in(2)) return;
    Shape shape = tensor.shape;
    shape.resize(std::max<std::int64_t>(0, tensor.rank() + rng.pick({-1, 0, 0, 1, 1, 2})), 2);
    for (std::int64_t& size : shape) size = rng.pick<std::int64_t>({0, 1, size, size});
    reshape(tensor, std::move(shape), draft);
  });
  return chosen != nullptr;
}

bool change_shared_dtype(Call& call, Draft& draft) {
  const Tensor* chosen = pick_tensor(call, draft, any);
  if (chosen == nullptr) return false;
  replace_dtype(call, chosen->dtype, other_dtype(chosen->dtype, draft));
  return true;
}

/// A zero-dim operand has rules of promotion of its own.
bool widen_to_zero_dim(Call& call, Draft& draft) {
  if (tensors_in(call.args).size() < 2) return false;
  Tensor& chosen = *pick_tensor(call, draft, any);
  const DType wider =
      draft.rng.one_in(4) ? other_dtype(chosen.dtype, draft) : widest_like(chosen.dtype);
  chosen = draft.tensor({}, wider);
  return true;
}

/// Passes the same storage twice, as in `x.add_(x)`.
bool share_storage(Call& call, Draft& draft) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.args[i].is<Tensor>()) positions.push_back(i);
  }
  if (positions.size() < 2) return false;
  draft.rng.shuffle(positions);
  Tensor view = call.args[positions[0]].as<Tensor>();
  view.alias = call.schema->parameters[positions[0]].name;
  call.args[positions[1]] = std::move(view);
  return true;
}

constexpr EditRow kTensorEdits[] = {
    {edit_one<has_dims, empty_one_dim>, 5},
    {empty_shared_dim, 6},
    {edit_one<any, make_smallest>, 5},
    {edit_one<any, rearrange>, 4},
    {edit_one<any, change_dtype>, 3},
    {edit_one<has_dims, resize_one_dim>, 2},
    {edit_one<any, add_dim>, 3},
    {edit_one<has_dims, drop_dim>, 1},
    {change_shared_rank, 2},
    {scramble_shapes, 5},
    {change_shared_dtype, 1},
    {widen_to_zero_dim, 3},
    {edit_one<has_elements, redraw_elements>, 1},
    {edit_one<holds_integers, set_one_element>, 1},
    {share_storage, 1},
};

}  // namespace

bool resize_shared_dim(Call& call, Draft& draft,
                       std::int64_t (*new_size)(const Tensor&, std::int64_t, Draft&)) {
  const Tensor* chosen = pick_tensor(call, draft, has_dims);
  if (chosen == nullptr) return false;
  const std::int64_t dim = draft.rng.in_turn(chosen->rank());
  const std::int64_t from_end = chosen->rank() - dim;
  const std::int64_t old_size = chosen->shape[dim];
  const std::int64_t size = new_size(*chosen, dim, draft);
  // Two dimensions may have one size by chance, so it is sometimes changed at one position only.
  const std::int64_t reach = draft.rng.below(4);
  bool fits = true;
  for_each_tensor(call.args, [&](Tensor& tensor) {
    Shape shape = tensor.shape;
    for (std::int64_t i = 0; i < tensor.rank(); ++i) {
      const bool is_meant = reach == 0 ? i == dim : reach > 1 || tensor.rank() - i == from_end;
      if (is_meant && shape[i] == old_size) shape[i] = size;
    }
    fits = fits && (size == 0 || volume_of(shape) <= draft.context.max_elements);
    if (fits && shape != tensor.shape) reshape(tensor, std::move(shape), draft);
  });
  for (std::size_t i = 0; i < call.args.size() && reach == 3; ++i) {
    auto* sizes = call.args[i].get_if<List>();
    if (sizes != nullptr && !names_dims(call.schema->parameters[i])) {
      std::ranges::replace(*sizes, Value(old_size), Value(size));
    }
  }
  return fits;
}

std::span<const EditRow> tensor_edits() { return kTensorEdits; }

}  // namespace atenfuzz
