#include "reference_impl/ops/reduction/ties.hpp"

#include <string>
#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

std::optional<Violation> check_returned_indices(const View& input, int axis, const View& values,
                                                View indices, IndexRule rule) {
  if (indices.rank < input.rank) indices = indices.unsqueeze(axis);
  for (std::int64_t position = 0; position < indices.count(); ++position) {
    const Index at = indices.index(position);
    const ReturnedIndex returned{input.line(at, axis), indices[at].integer(), at[axis]};
    if (returned.index < 0 || returned.index >= returned.line.size) {
      return violation_at("an index is out of range", position);
    }
    if (!same_value(returned.line[returned.index], values.flat(position))) {
      return violation_at("an index does not point at its value", position);
    }
    const std::string_view broken = rule != nullptr ? rule(returned) : "";
    if (!broken.empty()) return violation_at(broken, position);
  }
  return std::nullopt;
}

}  // namespace

ExpectedTensor with_ties_checked(ExpectedTensor output) {
  for (Expectation& element : output.elements) {
    if (element.exemption == Exemption::TiedIndices) element = {.kind = Expectation::Kind::Checked};
  }
  return output;
}

Violation violation_at(std::string_view rule, std::int64_t position) {
  return {rule, "element " + std::to_string(position)};
}

Outputs values_with_indices(const Tensor& self, int axis, ExpectedTensor values,
                            ExpectedTensor indices, IndexRule rule) {
  Outputs outputs =
      outputs_of(with_ties_checked(std::move(values)), with_ties_checked(std::move(indices)));
  outputs.check = [input = Operand(self).host_view(), axis, rule](std::span<const Tensor> actual) {
    return check_returned_indices(input, axis, Operand(actual[0]).host_view(),
                                  Operand(actual[1]).host_view(), rule);
  };
  return outputs;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
