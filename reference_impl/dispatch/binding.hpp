// Matches an overload's parameters with an operator's slots, once, so that calls look nothing up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "reference_impl/dispatch/names.hpp"
#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/dispatch/placement.hpp"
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
  /// The parameters that no slot takes, since they only say where the result is to be kept.
  std::vector<std::pair<std::size_t, Placement>> placements;
  /// The slot that is given the dtype of `out`: see `Writes::Factory`.
  std::optional<std::size_t> dtype_from_out;
};

/// Fails unless the operator understands every parameter and is given all that it needs.
std::optional<Binding> bind(const Operator& definition, const Signature& signature,
                            const ParsedName& name);

}  // namespace atenfuzz::reference
