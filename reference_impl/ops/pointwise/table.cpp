#include "reference_impl/ops/pointwise/table.hpp"

#include <utility>

#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

void define_row(Registry& registry, const Row& row, int arity,
                std::function<ExpectedTensor(Pointwise&)> compute) {
  auto function = [row, compute = std::move(compute)](Call& call, const auto&... operands) {
    Pointwise plan(call, {operands...}, row.domain, row.yields);
    return compute(plan);
  };
  if (arity == 1) {
    define_taking<Tensor>(registry, row.name, "self|x", std::move(function), row.writes);
  } else {
    define_taking<Operand, Operand>(registry, row.name, "self other", std::move(function),
                                    row.writes);
  }
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
