#include "harness/execute/libtorch/arguments.hpp"

#include <algorithm>
#include <new>

#include "harness/case/storage.hpp"
#include "harness/execute/sandbox/guarded_memory.hpp"

namespace atenfuzz {
namespace {

using Tag = adapter::Value::Tag;

std::int64_t number_among(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) - names.begin();
}

}  // namespace

std::optional<std::string> Arguments::missing_feature(const Case& test_case) const {
  std::optional<std::string> missing;
  const auto need = [&](DType dtype) {
    if (codes_.code(dtype) < 0) missing = name(dtype);
  };
  for_each_tensor(test_case, [&](const Tensor& tensor) {
    need(tensor.dtype);
    if ((tensor.conj || tensor.neg) && release_ < Release{1, 10, 0}) missing = "conj or neg views";
  });
  for_each<DType>(test_case, need);
  return missing;
}

bool has_address_space_for(const Case& test_case) {
  std::int64_t bytes = 0;
  for_each_tensor(test_case, [&](const Tensor& tensor) {
    if (has_huge_gaps(tensor)) bytes += storage_bytes(tensor);
  });
  if (bytes == 0) return true;
  std::byte* trial = guarded_memory::reserve(bytes, 1);
  guarded_memory::release(trial);
  return trial != nullptr;
}

adapter::Values Arguments::lay_out(const Call& call) {
  values_.clear();
  positions_.clear();
  sources_.clear();
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    positions_.push_back(static_cast<std::int32_t>(values_.size()));
    add(call.schema->parameters[i], call.args[i]);
  }
  resolve_aliases(call);
  return {values_.data(), values_.size()};
}

adapter::Values Arguments::lay_out(std::span<const Input> inputs) {
  values_.clear();
  sources_.clear();
  first_held_ = {0};
  for (const Input& input : inputs) {
    values_.push_back({.tag = Tag::Tensor, .tensor = tensor(input.tensor)});
    sources_.push_back({.tensor = &input.tensor});
    const auto owner = std::ranges::find(inputs, input.tensor.alias, &Input::name);
    if (input.tensor.is_alias())
      values_.back().tensor.alias = static_cast<std::int32_t>(owner - inputs.begin());
  }
  return {values_.data(), values_.size()};
}

void Arguments::add(const Parameter& parameter, const Value& value) {
  if (const auto* list = value.get_if<List>()) {
    values_.push_back({.tag = Tag::List, .integer = std::ssize(*list)});
    for (const Value& item : *list) add(parameter, item);
  } else if (const auto* ref = value.get_if<TensorRef>()) {
    values_.push_back({.tag = Tag::Held, .integer = static_cast<std::int64_t>(position_of(*ref))});
    sources_.push_back({.parameter = &parameter, .held = *ref});
  } else if (parameter.type.kind == Type::Kind::Tensor && !value.is<None>()) {
    const auto* given = value.get_if<Tensor>();
    values_.push_back(
        {.tag = Tag::Tensor, .tensor = given != nullptr ? tensor(*given) : wrapped_number(value)});
    sources_.push_back({&parameter, given});
  } else {
    values_.push_back(scalar(parameter.type.kind, value));
  }
}

adapter::Value Arguments::scalar(Type::Kind kind, const Value& value) const {
  using Kind = Type::Kind;
  if (const auto* flag = value.get_if<bool>()) return {.tag = Tag::Bool, .integer = *flag ? 1 : 0};
  if (const auto* integer = value.get_if<std::int64_t>()) {
    return {.tag = kind == Kind::Generator ? Tag::Generator : Tag::Int, .integer = *integer};
  }
  if (const auto* real = value.get_if<double>()) return {.tag = Tag::Float, .real = *real};
  if (const auto* complex = value.get_if<Complex>()) {
    return {.tag = Tag::Complex, .real = complex->real, .imag = complex->imag};
  }
  if (const auto* dtype = value.get_if<DType>()) {
    return {.tag = Tag::Int, .integer = codes_.code(*dtype)};
  }
  const auto* text = value.get_if<std::string>();
  if (text == nullptr) return {.tag = Tag::None};
  if (kind == Kind::Layout) return {.tag = Tag::Int, .integer = number_among(*text, kLayouts)};
  if (kind == Kind::MemoryFormat) {
    return {.tag = Tag::Int, .integer = number_among(*text, kMemoryFormats)};
  }
  return {.tag = kind == Kind::Device ? Tag::Device : Tag::String,
          .integer = std::ssize(*text),
          .text = text->data()};
}

adapter::Tensor Arguments::tensor(const Tensor& tensor) {
  const bool borrowed = tensor.origin == Origin::NumPy;
  const std::int64_t bytes = storage_bytes(tensor);
  std::byte* storage = nullptr;
  // An empty torch tensor has a null pointer, and an empty NumPy array a real one.
  if (tensor.alias.empty() && (bytes > 0 || borrowed)) {
    // A slice is aligned only to its element, so an argument can end right at the guard.
    const bool is_reserved = has_huge_gaps(tensor);
    storage = (is_reserved ? guarded_memory::reserve : guarded_memory::allocate)(
        bytes, item_size(tensor.dtype));
    if (storage == nullptr) throw std::bad_alloc();
    if (!is_reserved && (tensor.strides || tensor.offset != 0))
      std::fill_n(storage, bytes, std::byte{0});
    write_to_storage(tensor, storage);
  }
  return {.shape = tensor.shape.data(),
          .strides = strides_of(tensor),
          .rank = static_cast<std::int32_t>(tensor.rank()),
          .dtype = codes_.code(tensor.dtype),
          .offset = tensor.offset,
          .storage = storage,
          .storage_bytes = bytes,
          .alias = -1,
          .borrowed = borrowed,
          .requires_grad = tensor.requires_grad,
          .conj = tensor.conj,
          .neg = tensor.neg};
}

adapter::Tensor Arguments::wrapped_number(const Value& value) {
  adapter::Tensor wrapped = tensor(as_zero_dim(value));
  wrapped.wrapped_number = true;
  return wrapped;
}

const std::int64_t* Arguments::strides_of(const Tensor& tensor) {
  if (tensor.strides) return tensor.strides->data();
  if (strides_.size() <= sources_.size()) strides_.resize(sources_.size() + 1);
  Strides& strides = strides_[sources_.size()];
  strides.resize(tensor.shape.size());
  // As `actual_strides` gives them, but with no allocation.
  std::int64_t stride = tensor.origin == Origin::NumPy && tensor.data.empty() ? 0 : 1;
  for (std::size_t dim = strides.size(); dim-- > 0;) {
    strides[dim] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(tensor.shape[dim], 1), &stride))
      stride = INT64_MAX;
  }
  return strides.data();
}

void Arguments::resolve_aliases(const Call& call) {
  auto source = sources_.begin();
  for (adapter::Value& value : values_) {
    if (value.tag != Tag::Tensor && value.tag != Tag::Held) continue;
    const Tensor* given = (source++)->tensor;
    if (given != nullptr && !given->alias.empty()) {
      value.tensor.alias = positions_[*call.schema->find(given->alias)];
    }
  }
}

}  // namespace atenfuzz
