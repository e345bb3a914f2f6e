#include "reference_impl/ops/indexing/selection.hpp"

#include <cmath>
#include <numeric>
#include <span>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/reduction/ties.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The same view, where kernels can read it.
View for_kernels(Call& call, View view) {
  Index last{};
  for (int dim = 0; dim < view.rank; ++dim) last[dim] = view.sizes[dim] - 1;
  const std::size_t bytes =
      view.count() == 0 ? 0 : view.address(last) - view.data + item_size(view.dtype);
  view.data = call.device().input(std::span(view.data, bytes));
  return view;
}

/// Unlike `same_value`, it tells complex numbers apart that have a NaN in different parts.
ATENFUZZ_HOST_DEVICE bool same_parts(const Element& a, const Element& b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return a.integer() == b.integer() && same(a.real(), b.real()) && same(a.value.imag, b.value.imag);
}

/// The values that are written to one element.
struct ElementWrites {
  const View& values;
  const std::int64_t* positions;
  std::int64_t count;
  DType dtype;

  ATENFUZZ_OUT_OF_LINE Element operator[](std::int64_t i) const {
    return convert(values.flat(positions[i]), dtype);
  }
};

/// A selection, seen from the elements that are written.
struct WritesByElement {
  View values;
  const std::int64_t* starts;   // for each element, where its sources begin
  const std::int64_t* sources;  // positions in `values`
  DType dtype;

  ATENFUZZ_HOST_DEVICE ElementWrites operator[](std::int64_t position) const {
    return {values, sources + starts[position], starts[position + 1] - starts[position], dtype};
  }
};

/// Holds the tables of `WritesByElement`, which a counting sort makes.
class WriteTables {
 public:
  WriteTables(const Selection& selection, std::int64_t element_count) : starts_(element_count + 2) {
    for (const std::int64_t to : selection.positions) {
      if (to != Selection::kNowhere) ++starts_[to + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    sources_.resize(starts_.back());
    for (std::int64_t from = 0; const std::int64_t to : selection.positions) {
      if (to != Selection::kNowhere) sources_[starts_[to + 1]++] = from;
      ++from;
    }
  }

  [[nodiscard]] WritesByElement on_host(const View& values, DType dtype) const {
    return {values, starts_.data(), sources_.data(), dtype};
  }

  WritesByElement on_device(Call& call, const View& values, DType dtype) const {
    return {for_kernels(call, values), call.device().input(Sizes(starts_)),
            call.device().input(Sizes(sources_)), dtype};
  }

 private:
  Integers starts_;
  Integers sources_;
};

ExpectedTensor allocate_like(const View& view) {
  return allocate(view.dtype, Shape(view.sizes.begin(), view.sizes.begin() + view.rank));
}

std::optional<Violation> check_written_values(const WritesByElement& writes_to,
                                              const View& output) {
  for (std::int64_t position = 0; position < output.count(); ++position) {
    const ElementWrites writes = writes_to[position];
    bool is_explained = writes.count < 2;
    for (std::int64_t i = 0; i < writes.count && !is_explained; ++i) {
      // A value that is converted is a single number, and its expectation has the bound.
      is_explained =
          writes_to.values.dtype != output.dtype || same_parts(writes[i], output.flat(position));
    }
    if (!is_explained) return violation_at("an element is none of those scattered to it", position);
  }
  return std::nullopt;
}

/// The mean of integers is rounded down, as PyTorch's test_scatter_gather_ops.py pins it.
ATENFUZZ_HOST_DEVICE Element mean_of(const Element& sum, std::int64_t count) {
  if (!is_integral(sum.dtype)) return sum / convert(whole(DType::Int64, count), sum.dtype);
  if (!sum.is_known()) return sum;
  return whole(sum.dtype, (sum.integer() / count) - (sum.integer() % count < 0 ? 1 : 0));
}

ATENFUZZ_HOST_DEVICE Element combine(const Element& own, const ElementWrites& writes,
                                     const Combination& how) {
  using Kind = Combination::Kind;
  if (writes.count == 0) {
    // A mean may divide the other elements by one, which is not exact for a complex number.
    return how.kind == Kind::Mean && is_complex(own.dtype) ? mean_of(own, 1) : own;
  }
  const Element alpha = convert(how.alpha, own.dtype);
  Sum sum(own.dtype, Rounding::AtEachStep);
  Product product(own.dtype, Rounding::AtEachStep);
  Element extreme = writes[0];
  for (std::int64_t i = how.includes_self ? -1 : 0; i < writes.count; ++i) {
    const Element term = i < 0 ? own : writes[i];
    switch (how.kind) {
      case Kind::Sum:
      case Kind::Mean: sum.include(i < 0 ? term : scale(alpha, term)); break;
      case Kind::Product: product.include(term); break;
      case Kind::Least: extreme = minimum(extreme, term); break;
      case Kind::Greatest: extreme = maximum(extreme, term); break;
    }
  }
  switch (how.kind) {
    case Kind::Sum: return sum.result();
    case Kind::Mean: return mean_of(sum.result(), writes.count + (how.includes_self ? 1 : 0));
    case Kind::Product: return product.result();
    default: return extreme;
  }
}

}  // namespace

Selection slices_along(Sizes shape, int axis, Sizes entries) {
  const IndexSpace space(at_least_1d(shape));
  Shape selected(space.sizes.begin(), space.sizes.begin() + space.rank);
  selected[axis] = std::ssize(entries);
  return select_each(std::move(selected), [&](Index at) {
    at[axis] = entries[at[axis]];
    return space.position(at);
  });
}

Selection where_nonzero(const View& mask) {
  const std::int64_t count = mask.count();
  if (count > kMaxElements) decline("the call is too much work");
  Integers found;
  Index at{};
  for (std::int64_t position = 0; position < count; ++position, mask.advance(at)) {
    if (!mask[at].is_zero()) found.push_back(position);
  }
  return {{std::ssize(found)}, std::move(found)};
}

ExpectedTensor read_selected(Call& call, const View& input, const Selection& selection) {
  ExpectedTensor output = allocate(input.dtype, selection.shape);
  const View source = for_kernels(call, input);
  const IndexSpace space(selection.shape);
  const std::int64_t* const positions = call.device().input(Sizes(selection.positions));
  return call.compute(
      std::move(output),
      ATENFUZZ_KERNEL(const Index& at) { return source.flat(positions[space.position(at)]); });
}

ExpectedTensor integer_output(Call& call, const Shape& shape, Sizes values) {
  const View table(std::as_bytes(values).data(), DType::Int64, shape, contiguous_strides(shape));
  return call.copy(for_kernels(call, table), shape);
}

Outputs write_selected(Call& call, const View& input, const Selection& selection,
                       const View& values) {
  ExpectedTensor output = allocate_like(input);
  WriteTables tables(selection, input.count());
  const WritesByElement writes_to = tables.on_device(call, values, input.dtype);
  const View self = for_kernels(call, input);
  Outputs outputs = outputs_of(with_ties_checked(call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) {
        const ElementWrites writes = writes_to[self.position(at)];
        for (std::int64_t i = 1; i < writes.count; ++i) {
          if (!same_parts(writes[i], writes[0])) return tied(self.dtype);
        }
        return writes.count == 0 ? self[at] : writes[0];
      })));
  outputs.check = [tables = std::move(tables), values](std::span<const Tensor> actual) {
    return check_written_values(tables.on_host(values, actual[0].dtype),
                                Operand(actual[0]).host_view());
  };
  return outputs;
}

ExpectedTensor combine_selected(Call& call, const View& input, const Selection& selection,
                                const View& values, const Combination& how) {
  ExpectedTensor output = allocate_like(input);
  const WriteTables tables(selection, input.count());
  const WritesByElement writes_to = tables.on_device(call, values, input.dtype);
  const View self = for_kernels(call, input);
  return call.compute(
      std::move(output), ATENFUZZ_KERNEL(const Index& at) {
        return combine(self[at], writes_to[self.position(at)], how);
      });
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
