// A tensor as a case describes it: its values, and how they lie in storage.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "reference_impl/core/number.hpp"
#include "reference_impl/core/shape.hpp"
#include "reference_impl/core/value.hpp"

namespace atenfuzz {

using reference::Category;
using reference::Complex;
using reference::DType;
using reference::None;
using reference::Number;
using reference::Shape;
using reference::Sizes;
using reference::Strides;

inline constexpr std::size_t kMaxRank = 64;
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 24;

enum class Origin : std::uint8_t { Torch, NumPy };

struct Tensor {
  DType dtype = DType::Float32;
  Shape shape;
  std::vector<std::byte> data;     // every logical value, row-major
  std::optional<Strides> strides;  // if absent, those of a new tensor of this origin
  std::int64_t offset = 0;
  Origin origin = Origin::Torch;
  bool requires_grad = false;
  bool conj = false;
  bool neg = false;
  std::string alias;  // the argument whose storage this one views

  static Tensor zeros(DType dtype, Shape shape);

  std::int64_t rank() const { return std::ssize(shape); }
  std::int64_t numel() const { return reference::numel(shape); }
  Number at(std::int64_t index) const { return load(dtype, &data[index * item_size(dtype)]); }
  void set(std::int64_t index, const Number& value) {
    store(dtype, &data[index * item_size(dtype)], value);
  }

  /// Whether it is laid out as a new tensor of its origin is.
  bool has_plain_layout() const { return !strides && offset == 0 && !conj && !neg; }
  /// Whether it is a torch tensor with a plain layout and storage of its own.
  bool is_plain() const { return has_plain_layout() && origin == Origin::Torch && alias.empty(); }
  bool is_alias() const { return !alias.empty(); }
  /// Whether every byte of `data` is zero.
  bool is_zeros() const;
  /// Whether elements may share storage, with each other or with another argument's.
  bool may_share_storage() const;
  /// `strides`, or the default ones.
  Strides actual_strides() const;

  /// Whether it has the elements of its shape, and a stride for each dimension.
  bool is_sound() const;

  friend bool operator==(const Tensor&, const Tensor&) = default;

  static auto members(auto& self) {
    return std::tie(self.dtype, self.shape, self.data, self.strides, self.offset, self.origin,
                    self.requires_grad, self.conj, self.neg, self.alias);
  }
};

/// In a program, it stands for one of the inputs or for a result of an earlier call.
struct TensorRef {
  static constexpr std::int32_t kInput = -1;

  std::int32_t call = kInput;
  std::int32_t index = 0;  // among the inputs, or among what the call returns, with lists flattened

  bool is_input() const { return call == kInput; }
  friend auto operator<=>(const TensorRef&, const TensorRef&) = default;
};

using Value = reference::BasicValue<Tensor, TensorRef>;
using List = Value::List;

bool numpy_has(DType dtype);

/// The product of the sizes other than zero. A kernel may loop that often over an empty tensor.
std::int64_t volume_of(Shape shape);

/// `value` as a number of that dtype. An integer that does not fit becomes zero.
Number number_of(DType dtype, double value);
double real_part(DType dtype, const Number& number);

/// A Python number as a tensor of the widest dtype of its kind.
Tensor as_zero_dim(const Value& number);

/// The same values in another dtype, as far as it holds them, with the same layout.
Tensor with_dtype(const Tensor& tensor, DType dtype);

/// A tensor of another shape that repeats the old values. It keeps its origin; if the rank is the
/// same, it also keeps the order of its strides, their gaps and which of them are zero.
Tensor with_shape(const Tensor& tensor, Shape shape);

/// The same, with `size` in place of each size of zero.
Tensor with_elements(const Tensor& tensor, std::int64_t size);

/// The same values in a new, contiguous torch tensor.
Tensor with_plain_layout(const Tensor& tensor);

template <class T, class Items, class Visit>
[[gnu::noinline]] void for_each_in_list(Items& list, Visit& visit);

/// Calls `visit` on each `T` in a value, in a list, in a call or in a case. Each case is walked
/// many times, so only a list among its arguments costs a function call.
template <class T, class Holder, class Visit>
[[gnu::always_inline]] inline void for_each(Holder& holder, Visit&& visit) {
  if constexpr (requires { holder.calls; }) {
    if constexpr (std::same_as<T, Tensor>) {
      for (auto& input : holder.inputs) visit(input.tensor);
    }
    for_each<T>(holder.calls, visit);
    if constexpr (std::same_as<T, TensorRef>) std::ranges::for_each(holder.returns, visit);
  } else if constexpr (requires { holder.args; }) {
    for_each<T>(holder.args, visit);
  } else if constexpr (requires { holder.begin(); }) {
    for (auto& item : holder) for_each<T>(item, visit);
  } else if (auto* found = holder.template get_if<T>()) {
    visit(*found);
  } else if (auto* list = holder.template get_if<List>()) {
    for_each_in_list<T>(*list, visit);
  }
}

template <class T, class Items, class Visit>
void for_each_in_list(Items& list, Visit& visit) {
  for_each<T>(list, visit);
}

template <class Holder, class Visit>
void for_each_tensor(Holder& holder, Visit&& visit) {
  for_each<Tensor>(holder, visit);
}

/// Whether any of those passes the test.
template <class ValueType, class Test>
bool any_tensor(const ValueType& value, const Test& test) {
  bool found = false;
  for_each_tensor(value, [&](const Tensor& tensor) { found = found || std::invoke(test, tensor); });
  return found;
}

/// Gives each of those that has one dtype another.
inline void convert_tensors(List& values, DType from, DType to) {
  for_each_tensor(values, [&](Tensor& tensor) {
    if (tensor.dtype == from) tensor = with_dtype(tensor, to);
  });
}

/// Pointers to those tensors, in order.
template <class ValueType>
auto tensors_in(ValueType& value) {
  std::vector<std::conditional_t<std::is_const_v<ValueType>, const Tensor, Tensor>*> tensors;
  for_each_tensor(value, [&](auto& tensor) { tensors.push_back(&tensor); });
  return tensors;
}

}  // namespace atenfuzz
