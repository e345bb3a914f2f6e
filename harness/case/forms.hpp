// Relates an operator's in-place, `out=` and `_foreach_` forms to its functional one.
#pragma once

#include <optional>
#include <span>

#include "harness/case/case.hpp"
#include "harness/case/catalog.hpp"

namespace atenfuzz {

/// The overload that returns what an in-place or `out=` overload writes, or null.
const Schema* functional_form(const Schema& schema, const Catalog& catalog);

/// The same call of the functional form, without the `out=` arguments.
Call as_functional(const Call& form, const Schema& functional);

/// The first of the overloads that takes these leading arguments, and needs no others.
std::optional<Call> call_of_any(std::span<const Schema* const> overloads, const List& args);

}  // namespace atenfuzz
