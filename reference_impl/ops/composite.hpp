// For an operator that is defined by another: it hands its arguments on, and adapts the outputs.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// A parameter that serves the overloads that `T` does, and is kept as it came.
template <class T>
struct Unread {
  Value value;
};

template <class T>
struct Reader<Unread<T>> : Reader<T> {
  static Unread<T> read(const Value& value) { return {value}; }
};

inline Value list_argument(const Integers& items) {
  return Value::List(items.begin(), items.end());
}

/// The outputs of the operator of that name, for arguments in the order of its definition. Those
/// that are left out are None.
Outputs outputs_from(Call& call, std::string_view name, std::initializer_list<Value> arguments);

/// A contiguous copy with another shape, of as many elements.
Tensor reshaped(const Tensor& tensor, const Shape& shape);

/// The same for the first output. The check still sees the shape that it had.
Outputs reshaped(Outputs outputs, Shape shape);

/// With auxiliary outputs of these dtypes from `position` on. The check does not see them.
Outputs with_auxiliary(Outputs outputs, std::size_t position, std::initializer_list<DType> dtypes);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
