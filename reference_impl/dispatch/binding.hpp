// Matches an overload's parameters with an operator's slots, once, so that calls look nothing up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "reference_impl/dispatch/names.hpp"
#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/reference.hpp"

namespace atenfuzz::reference {

struct Binding {
  /// What a slot gets from its argument. Only a `_foreach_` form takes an argument apart.
  enum class Passing : std::uint8_t {
    Whole,
    ListItem,
    TensorItem,  // a one-dimensional tensor stands for a list of Python numbers
  };

  struct Input {
    std::size_t parameter;
    std::size_t slot;
    Passing passing;
  };

  const Operator* definition;
  std::size_t parameter_count;
  std::vector<Input> inputs;
  std::vector<std::size_t> destinations;  // the parameters that are written to
  bool is_in_place;
  bool is_foreach;
};

/// Fails unless the operator understands every parameter and is given all that it needs.
std::optional<Binding> bind(const Operator& definition, const Signature& signature,
                            const ParsedName& name);

}  // namespace atenfuzz::reference
