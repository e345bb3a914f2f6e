// An operator's one definition, from which its forms are derived.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/release.hpp"
#include "reference_impl/core/value.hpp"

namespace atenfuzz::reference {

/// A parameter of a definition. Alternatives within a member are separated by `|`.
struct Slot {
  std::string_view names;
  std::string_view types;  // as in a schema, without `?`
  bool is_optional;        // it may be None, or absent from an overload
};

inline constexpr std::size_t kMaxSlots = 16;

/// One argument for each slot.
using Arguments = std::array<const Value*, kMaxSlots>;

/// How a result reaches an `out=` or in-place destination.
enum class Writes : std::uint8_t {
  /// As a whole. A destination of another dtype may be refused.
  Whole,
  /// The same, but the documentation requires an `out` with elements to have the result's shape.
  Fitted,
  /// Element by element, so the destination may be an operand. The result's dtype must be castable
  /// to the destination's, and the operator may insist that they are the same.
  Pointwise,
  /// The same, but in place every such cast must be accepted.
  Arithmetic,
  /// As a whole. The outputs begin with those of any other arguments that the call updates.
  AfterUpdates,
  /// As a whole. There is a result for each item of `self`, and those of the updates follow.
  BeforeUpdates,
  /// As a whole, and a destination that is not contiguous may be refused.
  Contiguous,
  /// In place, only the shape and strides change. With `out=`, as a whole.
  Metadata,
  /// As a whole, and the dtype of `out` stands for the `dtype` argument that its overload lacks.
  Factory,
};

inline bool is_pointwise(Writes writes) {
  return writes == Writes::Pointwise || writes == Writes::Arithmetic;
}

/// The items of a list, or else the value alone.
inline std::span<const Value> items(const Value& value) {
  const auto* list = value.get_if<Value::List>();
  return list != nullptr ? std::span(*list) : std::span(&value, 1);
}

struct Operator {
  std::string_view name;
  std::vector<Slot> slots;
  Writes writes;
  /// The functional form. It throws any answer but outputs: see core/refusal.hpp.
  std::function<Outputs(const Arguments&, Release)> evaluate;
};

/// A backend's operators. Definitions that take different parameters may share a name.
using Registry = std::vector<Operator>;

namespace cpu {
const Registry& operators();
}
namespace cuda {
const Registry& operators();
}

}  // namespace atenfuzz::reference
