// The dtypes, layouts and shapes that a fault needs.
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/case/storage.hpp"
#include "harness/triage/needs.hpp"

namespace atenfuzz {
namespace {

/// "a, b and c".
std::string in_a_row(const Phrases& words, std::string_view conjunction) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} {} {}", fmt::join(words.begin(), words.end() - 1, ", "), conjunction,
                     words.back());
}

void spread_out(Tensor& tensor) {
  if (tensor.shape.empty()) return;
  tensor.strides = reference::contiguous_strides(tensor.shape);
  for (std::int64_t& stride : *tensor.strides) stride *= 2;
}

bool has_zero_stride(const Tensor* tensor) {
  return std::ranges::count(tensor->actual_strides(), 0) > 0;
}

Phrases layout_needs(Experiment& experiment) {
  Phrases needs;
  const auto is_needed = [&](void (*remove)(Tensor&)) {
    const Response effect = experiment.adopt(on_each_tensor(remove));
    return effect == Response::Cures || effect == Response::Spoils;
  };
  if (is_needed([](Tensor& t) { t = has_huge_gaps(t) ? with_small_gaps(t) : t; })) {
    return {"only with a huge stride or offset"};
  }
  // What matters of a NumPy array may be its strides, or that its storage cannot grow.
  const bool needs_numpy = is_needed([](Tensor& t) {
    if (std::exchange(t.origin, Origin::Torch) == Origin::NumPy && !t.strides && t.numel() == 0) {
      t.strides = Strides(t.shape.size(), 0);
    }
  });
  if (needs_numpy) needs.emplace_back("only with a tensor from NumPy");
  const bool needs_strides = is_needed([](Tensor& t) { t.strides.reset(); });
  const Response spread = experiment.effect_of(on_each_tensor(spread_out));
  if (needs_strides) {
    const bool has_zeros = std::ranges::any_of(tensors_in(experiment.test_case()), has_zero_stride);
    needs.emplace_back(has_zeros && spread != Response::Shows ? "only with zero strides"
                                                              : "only with non-contiguous strides");
  } else if (spread == Response::Cures) {
    needs.emplace_back("only with contiguous strides");
  }
  constexpr std::pair<const char*, void (*)(Tensor&)> kOddities[] = {
      {"only where arguments share storage", [](Tensor& t) { t.alias.clear(); }},
      {"only with a storage offset", [](Tensor& t) { t.offset = 0; }},
      {"only with a conjugate view", [](Tensor& t) { t.conj = false; }},
      {"only with a negative view", [](Tensor& t) { t.neg = false; }},
      {"only with requires_grad", [](Tensor& t) { t.requires_grad = false; }},
  };
  for (const auto& [phrase, remove] : kOddities) {
    if (is_needed(remove)) needs.emplace_back(phrase);
  }
  return needs;
}

/// A category stands for its members if all that were tried are there.
std::string name_dtypes(const std::vector<DType>& dtypes, const std::vector<DType>& tried) {
  Phrases names;
  for (const DType dtype : dtypes) {
    const auto peers = std::ranges::count(dtypes, category(dtype), reference::category);
    const bool is_whole =
        peers > 1 && peers == std::ranges::count(tried, category(dtype), reference::category);
    const std::string_view word = !is_whole            ? name(dtype)
                                  : is_complex(dtype)  ? "complex dtypes"
                                  : is_integral(dtype) ? "integer dtypes"
                                                       : "floating-point dtypes";
    if (names.empty() || names.back() != word) names.emplace_back(word);
  }
  return in_a_row(names, "and");
}

/// Converts the first tensor, and the tensors and dtype arguments that agree with it.
Response effect_of_dtype(Experiment& experiment, DType dtype) {
  const auto tensors = tensors_in(experiment.test_case());
  const DType own = tensors.front()->dtype;
  const auto would_leave_numpy = [&](const Tensor* tensor) {
    return tensor->dtype == own && tensor->origin == Origin::NumPy && !numpy_has(dtype);
  };
  if (std::ranges::any_of(tensors, would_leave_numpy)) return Response::Nothing;

  const Response effect = experiment.effect_of([&](Case& c) { replace_dtype(c, own, dtype); });
  // The other integers may be indices.
  if (effect != Response::Spoils || !is_integral(own) || tensors.size() == 1) return effect;
  return experiment.effect_of([&](Case& c) {
    Tensor& first = *tensors_in(c).front();
    first = with_dtype(first, dtype);
  });
}

Phrases dtype_needs(Experiment& experiment, const TargetInfo& target) {
  const auto tensors = tensors_in(experiment.test_case());
  const DType own = tensors.front()->dtype;
  std::vector<DType> tried;
  std::vector<DType> showing;
  std::vector<DType> unjudged;
  bool is_cured = false;
  for (const DType dtype : reference::kAllDTypes) {
    const bool is_common = is_computed(dtype) && std::ranges::count(target.dtypes, dtype) > 0;
    if (dtype != own && !is_common) continue;
    const Response effect = dtype == own ? Response::Shows : effect_of_dtype(experiment, dtype);
    if (effect != Response::Nothing) tried.push_back(dtype);
    if (effect == Response::Shows) showing.push_back(dtype);
    if (effect == Response::Unjudged) unjudged.push_back(dtype);
    is_cured = is_cured || effect == Response::Cures;
  }
  const bool are_alike = std::ranges::count(tensors, own, &Tensor::dtype) == std::ssize(tensors);
  const std::string whose =
      are_alike ? "" : " for " + name_of_holder(experiment.test_case(), tensors.front());
  if (!unjudged.empty()) {
    return {fmt::format("seen with {}{} ({} could not be judged)", name_dtypes(showing, tried),
                        whose, name_dtypes(unjudged, tried))};
  }
  std::vector<DType> others;
  std::ranges::set_difference(tried, showing, std::back_inserter(others));
  if (others.empty() && showing.size() > 1) return {"any supported dtype" + whose};
  if (!others.empty() && others.size() * 2 < showing.size()) {
    return {"any dtype but " + name_dtypes(others, tried) + whose};
  }
  return {"only " + name_dtypes(showing, tried) + whose +
          (is_cured ? "" : " (others give an error)")};
}

/// Gives one tensor another shape, together with those that have its shape, and then alone.
Response effect_of_shape(Experiment& experiment, const Tensor* subject, const Shape& shape) {
  const auto tensors = tensors_in(experiment.test_case());
  const bool is_broadcast = subject->strides == Strides(subject->shape.size(), 0);
  if (subject->strides && !is_broadcast && shape.size() != subject->shape.size()) {
    return Response::Nothing;  // it would lose its strides too
  }
  const auto reshape = [&](Tensor& t) {
    if (t.shape != subject->shape) return;
    const bool has_only_zeros = t.strides == Strides(t.shape.size(), 0);
    t = with_shape(t, shape);
    if (has_only_zeros) t.strides = Strides(shape.size(), 0);
  };
  const Response together = experiment.effect_of(on_each_tensor(reshape));
  if (together == Response::Shows ||
      std::ranges::count(tensors, subject->shape, &Tensor::shape) < 2) {
    return together;
  }
  const auto position = std::ranges::find(tensors, subject) - tensors.begin();
  const Response alone = experiment.effect_of([&](Case& c) { reshape(*tensors_in(c)[position]); });
  return alone == Response::Shows ? alone : together;
}

std::vector<Shape> other_shapes(const Tensor& tensor) {
  const std::size_t rank = tensor.shape.size();
  if (rank == 0) return {{1}, {2}};
  if (tensor.numel() > 0) {
    return {Shape(rank, 2), Shape(rank, rank > 2 ? 3 : 17), Shape(rank + 1, 2)};
  }
  std::vector<Shape> shapes(rank, Shape(rank, 2));
  for (std::size_t dim = 0; dim < rank; ++dim) shapes[dim][dim] = 0;
  for (const Shape& shape : {Shape{0}, Shape{0, 2}, Shape{2, 0}, Shape{2, 0, 2}}) {
    if (shape.size() != rank) shapes.push_back(shape);
  }
  return shapes;
}

Phrases shape_needs(Experiment& experiment) {
  if (has_huge_gaps(experiment.test_case())) return {};  // another shape would lose them
  constexpr std::size_t kMostShapes = 3;
  const auto tensors = tensors_in(experiment.test_case());
  const Tensor* subject = std::ranges::max(tensors, {}, [](const Tensor* tensor) {
    return std::pair(tensor->numel() == 0, tensor->shape.empty());
  });
  const bool are_alike =
      std::ranges::count(tensors, subject->shape, &Tensor::shape) == std::ssize(tensors);
  const std::string argument = name_of_holder(experiment.test_case(), subject);
  Phrases showing = {fmt::format("{}", subject->shape)};
  Phrases others;
  bool is_cured = false;
  for (const Shape& shape : other_shapes(*subject)) {
    const Response effect = effect_of_shape(experiment, subject, shape);
    if (effect == Response::Unjudged) continue;
    Phrases& side = effect == Response::Shows ? showing : others;
    if (effect != Response::Nothing && side.size() < kMostShapes) {
      side.push_back(fmt::format("{}", shape));
    }
    is_cured = is_cured || effect == Response::Cures;
  }
  const std::string examples =
      fmt::format("{} but not {}", in_a_row(showing, "or"), in_a_row(others, "or"));
  if (subject->shape.empty() && showing.size() == 1 && !others.empty())
    return {"only with a zero-dim " + argument};
  if (subject->numel() > 0) {
    if (others.empty() && showing.size() > 1) {
      return {are_alike ? "any shape" : "any shape of " + argument};
    }
    // A shape that is only rejected is probably tied to another argument's.
    return is_cured ? Phrases{fmt::format("with {} of shape {}", argument, examples)} : Phrases{};
  }
  const Response filled =
      experiment.effect_of(on_each_tensor([](Tensor& t) { t = with_elements(t, 2); }));
  if (filled == Response::Shows) return {"empty or not"};
  if (filled == Response::Unjudged) return {"seen with an empty " + argument};
  if (others.empty() && are_alike) return {"any empty shape"};
  if (others.empty()) return {fmt::format("only with an empty {}, of any shape", argument)};
  return {fmt::format("only with an empty {}, of shape {}", argument, examples)};
}

}  // namespace

Phrases tensor_needs(Experiment& experiment, const TargetInfo& target) {
  if (tensors_in(experiment.test_case()).empty()) return {};
  // First, since it removes the unusual layouts that the fault does not need.
  const Phrases layout = layout_needs(experiment);
  Phrases needs = dtype_needs(experiment, target);
  for (const Phrases& more : {layout, shape_needs(experiment)}) {
    needs.insert(needs.end(), more.begin(), more.end());
  }
  return needs;
}

}  // namespace atenfuzz
