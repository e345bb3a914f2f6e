// Defines a pointwise operator that has no options from one row of a table.
#pragma once

#include <functional>
#include <string_view>

#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

struct Row {
  std::string_view name;
  Domain domain;
  Yields yields = Yields::Same;
  Writes writes = Writes::Pointwise;
};

/// All rows of one arity share a definition, so that a row adds only its kernel to the build.
void define_row(Registry& registry, const Row& row, int arity,
                std::function<ExpectedTensor(Pointwise&)> compute);

template <int Arity, class Formula>
void define_row(Registry& registry, const Row& row, const Formula& formula) {
  define_row(registry, row, Arity,
             [formula](Pointwise& plan) { return plan.compute<Arity>(formula); });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND

/// A row whose formula is in the element `x`. The members of `Row` after the name come last.
#define ATENFUZZ_UNARY(name, formula, ...)     \
  define_row<1>(registry, {name, __VA_ARGS__}, \
                [] ATENFUZZ_HOST_DEVICE(const Element& x) -> Element { return formula; })

/// The same, in `x` and `y`.
#define ATENFUZZ_BINARY(name, formula, ...) \
  define_row<2>(                            \
      registry, {name, __VA_ARGS__},        \
      [] ATENFUZZ_HOST_DEVICE(const Element& x, const Element& y) -> Element { return formula; })

/// A function of `z`, a double or a Complex, that libraries compute to within `ulps` units.
#define ATENFUZZ_ANALYTIC(name, formula, ulps) \
  ATENFUZZ_UNARY(name, analytic_function(x, ulps, [](auto z) { return formula; }), Domain::ToFloat)
