// An operator's argument: whatever a Python caller can pass.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "reference_impl/core/dtype.hpp"
#include "reference_impl/core/number.hpp"
#include "reference_impl/core/tensor.hpp"

namespace atenfuzz::reference {

using None = std::monostate;

/// A number where a tensor is wanted is a Python scalar. Layouts, memory formats and devices are
/// strings. The tensor type is a parameter, and there may be others, so that a caller's own values
/// can have the same form.
template <class TensorType, class... Others>
struct BasicValue
    : std::variant<None, bool, std::int64_t, double, Complex, std::string, DType, TensorType,
                   std::vector<BasicValue<TensorType, Others...>>, Others...> {
  using List = std::vector<BasicValue>;
  using Variant = std::variant<None, bool, std::int64_t, double, Complex, std::string, DType,
                               TensorType, List, Others...>;
  using Variant::Variant;  // NOLINT(modernize-use-equals-default): it misreads inheriting them

  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(*this);
  }
  template <class T>
  [[nodiscard]] const T& as() const {
    return std::get<T>(*this);
  }
  template <class T>
  [[nodiscard]] T& as() {
    return std::get<T>(*this);
  }
  template <class T>
  [[nodiscard]] const T* get_if() const {
    return std::get_if<T>(this);
  }
  template <class T>
  [[nodiscard]] T* get_if() {
    return std::get_if<T>(this);
  }
};

using Value = BasicValue<Tensor>;

}  // namespace atenfuzz::reference
