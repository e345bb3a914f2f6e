// Twists of a call's gradients, strides, dtypes and sizes.
#include <algorithm>

#include "harness/case/storage.hpp"
#include "harness/generate/twists.hpp"

namespace atenfuzz::twist {
namespace {

/// One of several operands, or null.
Tensor* one_of_several(Call& call, Draft& draft) {
  const std::vector<Tensor*> operands = operands_of(call);
  return operands.size() < 2 ? nullptr : draft.rng.pick_in_turn(operands);
}

/// A stride of one everywhere; rows that overlap by half; or odd strides where no step is taken.
void overlap(Tensor& tensor, std::int64_t way, Rng& rng) {
  Strides strides = reference::contiguous_strides(tensor.shape);
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (way == 0) strides[dim] = 1;
    if (way == 1) strides[dim] = (strides[dim] + 1) / 2;
    if (way == 2 && tensor.shape[dim] == 1) strides[dim] = rng.pick({0, 1, 1, 7});
  }
  tensor = with_plain_layout(tensor);
  if (strides != tensor.actual_strides()) tensor.strides = std::move(strides);
  settle_overlap(tensor);
}

bool is_given_option(const Parameter& parameter, const Value& value) {
  return parameter.type.optional && value.is<Tensor>() && has_dims(value.as<Tensor>());
}

void misfit(const Parameter& /*parameter*/, Value& value, Draft& draft) {
  Shape shape = value.as<Tensor>().shape;
  std::int64_t& size = shape.back();
  size = size <= 1 ? size + 1 : draft.rng.pick<std::int64_t>({size + 1, size - 1, 1, 2 * size});
  value = with_shape(value.as<Tensor>(), std::move(shape));
}

}  // namespace

bool one_gradient(Call& call, Draft& draft) {
  std::vector<Tensor*> operands = inexact_operands(call);
  if (operands.size() < 2 || call.schema->writes()) return false;
  // The last comes first: weights and targets are the least tested.
  std::ranges::reverse(operands);
  const Tensor* chosen = draft.rng.pick_in_turn(operands);
  for_each_tensor(call.args, [&](Tensor& tensor) { tensor.requires_grad = &tensor == chosen; });
  return true;
}

bool overlapping_strides(Call& call, Draft& draft) {
  std::vector<Tensor*> read;
  for (std::size_t i = call.args.size(); i-- > 0;) {
    if (call.schema->parameters[i].written) continue;
    std::ranges::copy_if(tensors_in(call.args[i]), std::back_inserter(read),
                         [](const Tensor* tensor) { return tensor->rank() > 1; });
  }
  if (read.empty()) return false;
  Tensor& chosen = *draft.rng.pick_in_turn(read);
  const bool has_single = std::ranges::count(chosen.shape, 1) > 0;
  overlap(chosen, draft.rng.one_in(2) ? 0 : draft.rng.below(has_single ? 3 : 2), draft.rng);
  return true;
}

bool channels_last(Call& call, Draft& draft) {
  std::vector<Tensor*> images = tensors_in(call.args);
  std::erase_if(images, [](const Tensor* tensor) { return tensor->rank() < 4; });
  for (Tensor* image : images) arrange(*image, Arrangement::ChannelsLast, draft.rng);
  return !images.empty();
}

bool real_among_complex(Call& call, Draft& draft) {
  Tensor* chosen = one_of_several(call, draft);
  if (chosen == nullptr || !is_complex(chosen->dtype)) return false;
  const bool stays_complex = draft.rng.one_in(2);
  for (Tensor* operand : operands_of(call)) {
    if (is_complex(operand->dtype) && (operand == chosen) != stays_complex)
      *operand = with_dtype(*operand, real_dtype(operand->dtype));
  }
  return true;
}

bool other_precision(Call& call, Draft& draft) {
  using enum DType;
  Tensor* chosen = one_of_several(call, draft);
  if (chosen == nullptr || !is_floating(chosen->dtype)) return false;
  const DType other =
      chosen->dtype == Float32 ? draft.rng.pick({Float64, Float64, Float16, BFloat16}) : Float32;
  *chosen = with_dtype(*chosen, other);
  return true;
}

bool integers_among_floats(Call& call, Draft& draft) {
  Tensor* chosen = one_of_several(call, draft);
  if (chosen == nullptr || !is_floating(chosen->dtype)) return false;
  const auto first = draft.rng.pick<std::int64_t>({1, 128, -160, 257, 4096, 1 << 24});
  *chosen = draft.integers(chosen->shape, first, first + 3, draft.index_dtype());
  return true;
}

bool zero_dim_float(Call& call, Draft& draft) {
  Tensor* chosen = one_of_several(call, draft);
  if (chosen != nullptr)
    *chosen = draft.tensor({}, draft.rng.pick({DType::Float32, DType::Float64}));
  return chosen != nullptr;
}

bool fractional_scalars(Call& call, Draft& draft) {
  std::vector<Value*> scalars;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    if (call.schema->parameters[i].type.kind == Type::Kind::Scalar &&
        call.args[i].is<std::int64_t>())
      scalars.push_back(&call.args[i]);
  }
  if (scalars.empty()) return false;
  const Value* chosen = draft.rng.pick_in_turn(scalars);
  for (Value* scalar : scalars) {
    if (scalar != chosen && !draft.rng.one_in(4)) continue;
    *scalar = static_cast<double>(scalar->as<std::int64_t>()) + draft.rng.pick({0.5, 0.5, 0.75});
  }
  return true;
}

bool unusual_option(Call& call, Draft& draft) {
  const auto position = pick_argument(call, draft, [](const Parameter& parameter, const Value&) {
    const Type::Kind kind = parameter.type.kind;
    return (kind == Type::Kind::Float || kind == Type::Kind::Scalar) && !parameter.type.list;
  });
  if (position)
    call.args[*position] = draft.rng.pick({0.0, 0.0, 0.625, 0.875, 1.0, 2.0, 3.0, -1.0});
  return position.has_value();
}

bool scalar_out_of_range(Call& call, Draft& draft) {
  const std::vector<Tensor*> operands = operands_of(call);
  const auto position = pick_argument(call, draft, [](const Parameter& parameter, const Value&) {
    return parameter.type.kind == Type::Kind::Scalar && !parameter.type.list;
  });
  if (!position || operands.empty() || operands.front()->dtype == DType::Int64 ||
      category(operands.front()->dtype) != Category::Integer)
    return false;
  const auto [lowest, highest] = integer_range(operands.front()->dtype);
  const auto beyond = draft.rng.pick<std::int64_t>({1, 1, 2, (highest / 2) + 2});
  call.args[*position] = draft.rng.one_in(2) ? highest + beyond : lowest - beyond;
  return true;
}

bool scaled_integers(Call& call, Draft& draft) {
  if (std::ranges::any_of(call.schema->parameters, [](const Parameter& parameter) {
        return parameter.type.kind == Type::Kind::Tensor && !parameter.is_out();
      }))
    return false;
  const std::int64_t factor =
      (std::int64_t{1} << draft.rng.pick({24, 32, 52, 54})) + draft.rng.below(1 << 20);
  bool has_changed = false;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    auto* integer = call.args[i].get_if<std::int64_t>();
    if (integer == nullptr || call.schema->parameters[i].type.kind != Type::Kind::Scalar) continue;
    if (__builtin_mul_overflow(*integer, factor, integer)) return false;
    has_changed = true;
  }
  return has_changed;
}

bool single_element_operand(Call& call, Draft& draft) {
  Tensor* chosen = one_of_several(call, draft);
  if (chosen != nullptr) *chosen = with_shape(with_plain_layout(*chosen), Shape(chosen->rank(), 1));
  return chosen != nullptr;
}

bool misfit_option(Call& call, Draft& draft) {
  return edit_one<is_given_option, misfit>(call, draft);
}

bool unusual_output_size(Call& call, Draft& draft) {
  Value* sizes = call.find("output_size");
  const bool must_fit_a_tensor = call.schema->has_out() || draft.has("grad_output indices");
  if (sizes == nullptr || !sizes->is<List>() || sizes->as<List>().empty() || must_fit_a_tensor)
    return false;
  List& list = sizes->as<List>();
  list[draft.rng.below(std::ssize(list))] = draft.rng.pick<std::int64_t>({1, 1, 14, 23, 50});
  // A scale would no longer fit.
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (parameter.type.optional && parameter.name.starts_with("scale")) call.args[i] = None{};
  }
  return true;
}

}  // namespace atenfuzz::twist
