// sort and argsort. Unless the sort is stable, equal elements may come in any order.
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A NaN sorts above every number.
ATENFUZZ_HOST_DEVICE bool sorts_below(const Element& a, const Element& b) {
  return a < b || (b.is_nan() && !a.is_nan());
}

/// Where an element of a line goes in a stable sort, and whether another one ties with it.
struct Placement {
  std::int64_t place = 0;
  bool is_tied = false;
};

ATENFUZZ_HOST_DEVICE Placement place_of(const Line& line, std::int64_t own, bool descending) {
  const Element element = line[own];
  Placement placement;
  for (std::int64_t i = 0; i < line.size; ++i) {
    const Element other = line[i];
    const bool ties = i != own && same_value(other, element);
    const bool precedes = descending ? sorts_below(element, other) : sorts_below(other, element);
    if (precedes || (ties && i < own)) ++placement.place;
    placement.is_tied = placement.is_tied || ties;
  }
  return placement;
}

std::optional<Violation> check_order(const View& input, int axis, bool descending,
                                     const View& indices) {
  std::vector<bool> is_used(input.count());
  for (std::int64_t position = 0; position < input.count(); ++position) {
    const auto violation = [position](std::string_view rule) {
      return Violation{rule, "element " + std::to_string(position)};
    };
    const Index at = input.index(position);
    const Line line = input.line(at, axis);
    Index source = at;
    source[axis] = indices[at].integer();
    if (source[axis] < 0 || source[axis] >= line.size) return violation("an index is out of range");
    if (is_used[input.position(source)]) return violation("an index is repeated");
    is_used[input.position(source)] = true;
    if (at[axis] == 0) continue;
    const Element previous = line[indices.line(at, axis)[at[axis] - 1].integer()];
    if (descending ? sorts_below(previous, input[source]) : sorts_below(input[source], previous)) {
      return violation("the indices do not put the elements in order");
    }
  }
  return std::nullopt;
}

Outputs sort(Call& call, const Tensor& self, bool stable, std::int64_t dim, bool descending) {
  const int axis = wrap_dim(dim, self.rank());
  if (is_complex(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const std::int64_t length = at_least_1d(self.shape)[axis];
  Outputs outputs =
      outputs_of(allocate(self.dtype, self.shape, length), allocate(DType::Int64, self.shape));

  const View input = call.view(self);
  Expectation* const values = call.device().output(std::span(outputs.tensors[0].elements));
  Expectation* const indices = call.device().output(std::span(outputs.tensors[1].elements));
  call.device().launch(
      input, ATENFUZZ_KERNEL(const Index& at, std::int64_t /*position*/) {
        const Placement placement = place_of(input.line(at, axis), at[axis], descending);
        Index to = at;
        to[axis] = placement.place;
        const std::int64_t position = input.position(to);
        values[position] = expect(input[at]);
        indices[position] = expect(whole(DType::Int64, at[axis]));
        if (placement.is_tied && !stable) indices[position].kind = Expectation::Kind::Checked;
      });

  outputs.check = [on_host = Operand(self).host_view(), axis,
                   descending](std::span<const Tensor> actual) {
    return check_order(on_host, axis, descending, Operand(actual.back()).host_view());
  };
  return outputs;
}

Outputs argsort(Call& call, const Tensor& self, bool stable, std::int64_t dim, bool descending) {
  Outputs outputs = sort(call, self, stable, dim, descending);
  outputs.tensors.erase(outputs.tensors.begin());
  return outputs;
}

}  // namespace

void define_sort(Registry& registry) {
  define(registry, "sort", "self stable dim descending", sort);
  define(registry, "argsort", "self stable dim descending", argsort);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
