#include "harness/generate/fill.hpp"

#include <algorithm>
#include <cmath>

#include "harness/generate/vocabulary.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

using Kind = Type::Kind;

std::int64_t first_rank(const Draft& draft) {
  const Tensor* first = draft.first_tensor();
  return first != nullptr ? first->rank() : 1;
}

/// The first list of tensors among the arguments that are set, which other lists run beside.
const List* first_list(Draft& draft) {
  for (std::size_t i = 0; i < draft.schema.parameters.size(); ++i) {
    const auto& type = draft.schema.parameters[i].type;
    if (type.kind == Kind::Tensor && draft[i] && draft[i]->is<List>()) return &draft[i]->as<List>();
  }
  return nullptr;
}

Tensor draw_tensor(Draft& draft, const Parameter& parameter, Shape shape) {
  if (is_one_of(parameter.name, {"mask", "condition"})) {
    return draft.tensor(std::move(shape), DType::Bool);
  }
  if (is_one_of(parameter.name, {"index", "indices"})) {
    return draft.integers(std::move(shape), 0, 0);
  }
  return draft.tensor(std::move(shape));
}

Value draw_operand(Draft& draft, const Parameter& parameter) {
  const Tensor* first = draft.first_tensor();
  if (first == nullptr) return draw_tensor(draft, parameter, draft.shape());
  if (parameter.name == "other" && draft.rng.one_in(16)) {
    return draft.tensor({}, widest_like(first->dtype));
  }
  Shape shape = draft.broadcastable(first->shape);
  // Unless the first operand is also the result, it may be the one that is broadcast.
  if (parameter.name == "other" && !draft.schema.name.ends_with('_') && draft.rng.one_in(6)) {
    shape = joined({draft.rng.between(1, 2)}, first->shape);
  }
  return draw_tensor(draft, parameter, std::move(shape));
}

Value draw_tensors(Draft& draft, const Parameter& parameter) {
  List tensors;
  if (const List* beside = first_list(draft)) {
    for_each_tensor(*beside, [&](const Tensor& other) {
      tensors.emplace_back(draw_tensor(draft, parameter, other.shape));
    });
    return tensors;
  }
  const Shape shape = draft.shape();
  for (std::int64_t i = draft.rng.between(1, 3); i > 0; --i) {
    const bool differs = !tensors.empty() && draft.rng.one_in(3);
    tensors.emplace_back(draw_tensor(draft, parameter, differs ? Shape{draft.size()} : shape));
  }
  return tensors;
}

Value draw_scalar(Draft& draft, const Parameter& parameter) {
  if (const auto numbers = numbers_for(draft.schema, parameter); !numbers.empty()) {
    const double number = draft.rng.pick(numbers);
    // Python callers write whole numbers as integers, and some operators take nothing else.
    const bool is_whole = std::isfinite(number) && number == std::trunc(number);
    return is_whole ? Value(static_cast<std::int64_t>(number)) : number;
  }
  const DType dtype = draft.theme.dtype;
  const bool as_integer = !is_integral(dtype) && draft.rng.one_in(4);
  const bool as_real = is_complex(dtype) && draft.rng.one_in(2);
  return draw_number(as_integer ? DType::Int64
                     : as_real  ? real_dtype(dtype)
                                : dtype,
                     draft.theme.elements, draft.rng);
}

Value draw_float(Draft& draft, const Parameter& parameter) {
  const auto numbers = numbers_for(draft.schema, parameter);
  return numbers.empty() ? draft.rng.pick({0.1, 0.5, 1.0, 2.0}) : draft.rng.pick(numbers);
}

Value draw_dim(Draft& draft) {
  const std::int64_t rank = std::max<std::int64_t>(first_rank(draft), 1);
  Shape free = draft.dims(rank, rank);
  // Two dims of one call, such as `dim1` and `dim2`, usually have to differ.
  for (std::size_t i = 0; i < draft.schema.parameters.size() && free.size() > 1; ++i) {
    if (names_dims(draft.schema.parameters[i]) && draft[i] && draft[i]->is<std::int64_t>()) {
      std::erase_if(
          free, [&](std::int64_t dim) { return (dim - draft[i]->as<std::int64_t>()) % rank == 0; });
    }
  }
  return free.front();
}

Value draw_integer(Draft& draft, const Parameter& parameter) {
  if (names_dims(parameter)) return draw_dim(draft);
  if (const auto numbers = numbers_for(draft.schema, parameter); !numbers.empty()) {
    return static_cast<std::int64_t>(draft.rng.pick(numbers));
  }
  // With no tensor to carry the theme's edge, a count does.
  return draft.first_tensor() == nullptr ? draft.sizes<1>()[0] : draft.rng.between(1, 3);
}

Value draw_dtype(Draft& draft) {
  const auto& quantized = draft.context.target.quantized_dtypes;
  if (!quantized.empty() && draft.is("quantize_per_* _empty_*_quantized")) {
    return draft.rng.pick(quantized);
  }
  if (draft.first_tensor() == nullptr || !draft.rng.one_in(3)) return draft.theme.dtype;
  return reference::kAllDTypes.at(draft.rng.below(reference::kComputedDTypeCount));
}

Value draw_item(Draft& draft, const Parameter& parameter) {
  switch (parameter.type.kind) {
    case Kind::Tensor: return draw_operand(draft, parameter);
    case Kind::Scalar: return draw_scalar(draft, parameter);
    case Kind::Int: return draw_integer(draft, parameter);
    case Kind::Float: return draw_float(draft, parameter);
    case Kind::Bool: return !needs_other_backend(parameter) && draft.rng.one_in(2);
    case Kind::String: return std::string(draft.rng.pick(words_for(draft.schema, parameter)));
    case Kind::DType: return draw_dtype(draft);
    case Kind::Layout: return std::string("strided");
    case Kind::MemoryFormat: {
      const std::int64_t rank = first_rank(draft);
      const bool has_channels = (rank == 4 || rank == 5) && draft.rng.one_in(2);
      return std::string(kMemoryFormats.at(has_channels ? rank - 2 : 0));
    }
    case Kind::Device: return draft.context.target.device;
    case Kind::Generator: return draft.rng.between(1, 9);
    case Kind::Other: break;
  }
  return None{};
}

Value draw_list(Draft& draft, const Parameter& parameter) {
  const Type& type = parameter.type;
  if (type.kind == Kind::Tensor) return draw_tensors(draft, parameter);
  if (names_dims(parameter)) {
    const std::int64_t rank = first_rank(draft);
    const std::int64_t most = draft.rng.one_in(2) ? 1 : rank;
    return list_of(draft.dims(rank, type.length > 1 ? type.length : draft.rng.between(1, most)));
  }
  if (type.kind == Kind::Int && type.length == 0 &&
      is_one_of(parameter.name, {"size", "shape", "sizes"})) {
    return list_of(draft.shape());
  }
  // An out= form has a destination for every gradient, and cannot leave one undefined.
  if (parameter.name == "output_mask" && draft.schema.has_out()) return List(type.length, true);
  const List* beside = first_list(draft);
  List items(type.length > 0     ? type.length
             : beside != nullptr ? std::ssize(*beside)
                                 : draft.rng.between(1, 2));
  for (Value& item : items) item = draw_item(draft, parameter);
  return items;
}

}  // namespace

Value draw_argument(Draft& draft, const Parameter& parameter) {
  const Type& type = parameter.type;
  // By default a factory would run on the CPU.
  const std::string& device = draft.context.target.device;
  if (type.kind == Kind::Device && device != "cpu" && draft.first_tensor() == nullptr)
    return device;
  // A factory has only its dtype to carry the theme's.
  const bool is_needed = type.kind == Kind::DType && draft.first_tensor() == nullptr;
  if (parameter.default_value && !is_needed && draft.rng.one_in(2)) {
    return *parameter.default_value;
  }
  if (type.optional && !parameter.default_value && draft.rng.one_in(3)) return None{};
  if (type.kind == Kind::Other || (type.optional && holds_dim_names(parameter))) {
    return parameter.default_value.value_or(None{});
  }
  return type.list ? draw_list(draft, parameter) : draw_item(draft, parameter);
}

}  // namespace atenfuzz
