#include "harness/generate/views.hpp"

#include <algorithm>

namespace atenfuzz {
namespace {

/// One call that gives a view of a contiguous base.
struct ViewStep {
  std::string_view op;
  List args;  // after the base
  Shape base;
  Strides strides;  // of the view, in that base
  std::int64_t offset = 0;
  std::int32_t output = 0;
};

Shape with_dim(Shape shape, std::int64_t dim, std::int64_t size) {
  shape.insert(shape.begin() + dim, size);
  return shape;
}

using MakeStep = std::optional<ViewStep> (*)(const Shape& shape, Rng& rng);

std::optional<ViewStep> by_transposing(const Shape& shape, Rng& rng) {
  if (shape.size() < 2) return std::nullopt;
  const std::int64_t first = rng.below(std::ssize(shape) - 1);
  const std::int64_t second = rng.between(first + 1, std::ssize(shape) - 1);
  ViewStep step{"transpose.int", {first, second}, shape};
  std::swap(step.base[first], step.base[second]);
  step.strides = reference::contiguous_strides(step.base);
  std::swap(step.strides[first], step.strides[second]);
  return step;
}

std::optional<ViewStep> by_selecting(const Shape& shape, Rng& rng) {
  const std::int64_t dim = rng.between(0, std::ssize(shape));
  const Shape base = with_dim(shape, dim, rng.between(2, 3));
  const Strides strides = reference::contiguous_strides(base);
  const std::int64_t index = rng.below(base[dim]);
  ViewStep step{"select.int", {dim, index}, base, without_dim(strides, dim), index * strides[dim]};
  if (rng.one_in(4))
    std::tie(step.op, step.args, step.output) = std::tuple("unbind.int", List{dim}, index);
  return step;
}

/// An empty view may so come from a base that has elements.
std::optional<ViewStep> by_slicing(const Shape& shape, Rng& rng) {
  if (shape.empty()) return std::nullopt;
  const auto zero = std::ranges::find(shape, 0);
  const std::int64_t dim =
      zero != shape.end() ? zero - shape.begin() : rng.below(std::ssize(shape));
  const std::int64_t start = rng.between(0, 2);
  const std::int64_t stride = rng.between(1, 2);
  const std::int64_t end = start + (shape[dim] * stride);
  ViewStep step{
      "slice.Tensor", {dim, start, end, stride}, with_size(shape, dim, end + rng.between(0, 1))};
  step.strides = reference::contiguous_strides(step.base);
  step.offset = start * step.strides[dim];
  step.strides[dim] *= stride;
  return step;
}

std::optional<ViewStep> by_viewing(const Shape& shape, Rng& /*rng*/) {
  return ViewStep{
      "view", {list_of(shape)}, {reference::numel(shape)}, reference::contiguous_strides(shape)};
}

std::optional<ViewStep> by_unsqueezing(const Shape& shape, Rng& /*rng*/) {
  const std::int64_t dim = std::ranges::find(shape, 1) - shape.begin();
  if (dim == std::ssize(shape)) return std::nullopt;
  return ViewStep{
      "unsqueeze", {dim}, without_dim(shape, dim), reference::contiguous_strides(shape)};
}

std::optional<ViewStep> by_diagonal(const Shape& shape, Rng& /*rng*/) {
  if (shape.empty()) return std::nullopt;
  ViewStep step{"diagonal",
                {std::int64_t{0}, std::int64_t{-2}, std::int64_t{-1}},
                joined(shape, {shape.back()})};
  step.strides = reference::contiguous_strides(step.base);
  step.strides.pop_back();
  ++step.strides.back();
  return step;
}

/// The values along one dimension become equal.
std::optional<ViewStep> by_expanding(const Shape& shape, Rng& rng) {
  if (shape.empty()) return std::nullopt;
  const std::int64_t dim = rng.below(std::ssize(shape));
  ViewStep step{"expand", {list_of(shape)}, with_size(shape, dim, 1)};
  step.strides = with_size(reference::contiguous_strides(step.base), dim, 0);
  return step;
}

/// The last of them is not for a tensor that is written.
constexpr MakeStep kViewSteps[] = {by_transposing, by_selecting, by_selecting,
                                   by_slicing,     by_slicing,   by_viewing,
                                   by_unsqueezing, by_diagonal,  by_expanding};

}  // namespace

MadeView make_as_view(ProgramDraft& draft, const Tensor& wanted, ViewPlan plan) {
  constexpr int kAttempts = 4;
  std::optional<ViewStep> step;
  for (int i = 0; i < kAttempts && !step && plan.calls > (plan.is_cloned ? 1 : 0); ++i) {
    step = kViewSteps[draft.rng.below(std::ssize(kViewSteps) - (plan.is_written ? 1 : 0))](
        wanted.shape, draft.rng);
    if (step && (volume_of(step->base) > draft.context.max_elements ||
                 draft.context.catalog.find(step->op) == nullptr))
      step.reset();
  }
  if (!step) {
    const TensorRef input = draft.input(wanted);
    const TensorRef base =
        plan.is_cloned && plan.calls > 0 ? draft.add("clone", {input}).value_or(input) : input;
    return {base, base};
  }
  Tensor base = draft.random_tensor(step->base, wanted.dtype);
  base.origin = wanted.origin;
  write_to_storage({.dtype = wanted.dtype,
                    .shape = wanted.shape,
                    .data = wanted.data,
                    .strides = step->strides,
                    .offset = step->offset},
                   base.data.data());
  --plan.calls;
  MadeView made = make_as_view(draft, base, plan);
  step->args.insert(step->args.begin(), made.view);
  made.view = {draft.add(step->op, step->args).value().call, step->output};
  return made;
}

std::optional<TensorRef> take_view(ProgramDraft& draft, TensorRef base, const Shape& shape) {
  Rng& rng = draft.rng;
  if (shape.empty())
    return rng.one_in(2) ? draft.add("unsqueeze", {base, std::int64_t{0}})
                         : draft.add("alias", {base});
  const std::int64_t dim = rng.below(std::ssize(shape));
  const std::int64_t start = rng.below(shape[dim] + 1);
  switch (rng.below(shape.size() > 1 ? 6 : 4)) {
    case 0:
      return start < shape[dim] ? draft.add("select.int", {base, dim, start})
                                : draft.add("squeeze", {base});
    case 1: return draft.add("narrow", {base, dim, start, rng.below(shape[dim] - start + 1)});
    case 2: return draft.add("slice.Tensor", {base, dim, start % 2, None{}, std::int64_t{2}});
    case 3: return draft.add("reshape", {base, list_of(Shape{reference::numel(shape)})});
    case 4: return draft.add("transpose.int", {base, std::int64_t{0}, std::int64_t{-1}});
    default: return draft.add("diagonal", {base, rng.between(-1, 1)});
  }
}

}  // namespace atenfuzz
