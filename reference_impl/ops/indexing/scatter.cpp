// The operators that write at given indices: scatter and scatter_add.
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A scatter, seen from the element that is written.
struct Writers {
  View index;
  View source;
  int axis;
  DType dtype;

  /// Calls `visit` with each source element that is written to `at`.
  template <class Visit>
  ATENFUZZ_HOST_DEVICE void for_each(const Index& at, Visit visit) const {
    if (index.count() == 0) return;
    for (int dim = 0; dim < kMaxRank; ++dim) {
      if (dim != axis && at[dim] >= (dim < index.rank ? index.sizes[dim] : 1)) return;
    }
    const Line entries = index.line(at, axis);
    for (std::int64_t i = 0; i < entries.size; ++i) {
      if (entries[i].integer() == at[axis]) visit(convert(source.line(at, axis)[i], dtype));
    }
  }
};

struct Scatter {
  View input;
  Writers writers;
  ExpectedTensor output;
};

void check_source(const Tensor& self, const Tensor& index, const Operand& src) {
  require(src.dtype == self.dtype, "self and src differ in dtype");
  if (index.numel() == 0) return;
  const Sizes index_shape = at_least_1d(index.shape);
  const Sizes source_shape = at_least_1d(src.shape);
  require(source_shape.size() == index_shape.size(), "the index and src differ in rank");
  for (std::size_t dim = 0; dim < index_shape.size(); ++dim) {
    require(index_shape[dim] <= source_shape[dim], "the index is larger than src");
  }
}

Scatter plan_scatter(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                     const Operand& src) {
  const int axis = wrap_dim(dim, self.rank());
  check_index(call, self, axis, index);
  if (src.is_number()) {
    call.may_reject_unless_fits(src, self.dtype);
  } else {
    check_source(self, index, src);
  }
  const std::int64_t reads = index.numel() == 0 ? 1 : at_least_1d(index.shape)[axis];
  return {call.view(self),
          {call.view(index), call.view(src), axis, self.dtype},
          allocate(self.dtype, self.shape, reads)};
}

/// `Accumulator` is `Sum` or `Product`.
template <class Accumulator>
ExpectedTensor scatter_reducing(Call& call, const Tensor& self, std::int64_t dim,
                                const Tensor& index, const Operand& src) {
  Scatter plan = plan_scatter(call, self, dim, index, src);
  const View input = plan.input;
  const Writers writers = plan.writers;
  return call.compute(
      std::move(plan.output), ATENFUZZ_KERNEL(const Index& at) {
        Accumulator total(input.dtype);
        total.include(input[at]);
        bool is_written = false;
        writers.for_each(at, [&](const Element& element) {
          total.include(element);
          is_written = true;
        });
        return is_written ? total.result() : input[at];
      });
}

std::optional<Violation> check_winners(const Writers& writers, const View& output) {
  for (std::int64_t position = 0; position < output.count(); ++position) {
    const Index at = output.index(position);
    bool is_written = false;
    bool is_explained = false;
    writers.for_each(at, [&](const Element& element) {
      is_written = true;
      is_explained = is_explained || same_value(element, output[at]);
    });
    if (is_written && !is_explained) {
      return Violation{"an element is none of those scattered to it",
                       "element " + std::to_string(position)};
    }
  }
  return std::nullopt;
}

/// Where different values are written to one element, any of them may win.
Outputs scatter_replacing(Call& call, const Tensor& self, std::int64_t dim, const Tensor& index,
                          const Operand& src) {
  Scatter plan = plan_scatter(call, self, dim, index, src);
  const View input = plan.input;
  const Writers writers = plan.writers;
  Expectation* const elements = call.device().output(std::span(plan.output.elements));
  call.device().launch(
      input, ATENFUZZ_KERNEL(const Index& at, std::int64_t position) {
        Element winner = input[at];
        bool is_written = false;
        bool is_contested = false;
        writers.for_each(at, [&](const Element& element) {
          is_contested = is_contested || (is_written && !same_value(element, winner));
          is_written = true;
          winner = element;
        });
        elements[position] = expect(winner);
        if (is_contested) elements[position].kind = Expectation::Kind::Checked;
      });

  Outputs outputs = call.finish(std::move(plan.output));
  if (!src.is_number()) {
    const Writers on_host{Operand(index).host_view(), src.host_view(), writers.axis, self.dtype};
    outputs.check = [on_host](std::span<const Tensor> actual) {
      return check_winners(on_host, Operand(actual[0]).host_view());
    };
  }
  return outputs;
}

ExpectedTensor scatter_with_reduce(Call& call, const Tensor& self, std::int64_t dim,
                                   const Tensor& index, const Operand& src,
                                   const std::string& reduce) {
  require(reduce == "add" || reduce == "multiply", "reduce is unknown");
  return reduce == "add" ? scatter_reducing<Sum>(call, self, dim, index, src)
                         : scatter_reducing<Product>(call, self, dim, index, src);
}

}  // namespace

void define_scatter(Registry& registry) {
  define(registry, "scatter", "self dim index src|value", scatter_replacing);
  define(registry, "scatter", "self dim index src|value reduce", scatter_with_reduce);
  define(registry, "scatter_add", "self dim index src", scatter_reducing<Sum>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
