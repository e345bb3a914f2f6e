// An argument that may be a tensor or a Python number.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference_impl/core/value.hpp"
#include "reference_impl/core/view.hpp"

namespace atenfuzz::reference {

/// It refers to the argument, which must outlive it.
struct Operand {
  /// In type promotion, a kind yields to those above it unless its category is higher.
  enum class Kind : std::uint8_t { Dimensioned, ZeroDim, PythonNumber };

  Kind kind;
  DType dtype;  // of a Python number: the widest of its category
  const std::byte* data;
  Sizes shape;
  Sizes strides;

  Operand(const Tensor& tensor);  // NOLINT(google-explicit-constructor): a tensor is an operand

  /// Declines the call if the value is neither a tensor nor a number.
  explicit Operand(const Value& value);

  [[nodiscard]] bool is_number() const { return kind == Kind::PythonNumber; }

  /// For a plan that must read values. A kernel needs `Call::view`.
  [[nodiscard]] View host_view() const { return {data, dtype, shape, strides}; }

  /// The value of a Python number or a zero-dim tensor.
  [[nodiscard]] Element item() const { return load_element(dtype, data); }
};

/// An operand that the schema allows only to be a Python number.
struct Scalar : Operand {
  explicit Scalar(const Value& value);

  /// The integer 1, which a coefficient is in the overloads that lack it.
  static Scalar one();
};

}  // namespace atenfuzz::reference
