// segment_reduce: a reduction of each run of elements along an axis.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

enum class SegmentRule : std::uint8_t { Sum, Mean, Product, Greatest, Least };

SegmentRule segment_rule_named(const std::string& name) {
  if (name == "sum") return SegmentRule::Sum;
  if (name == "mean") return SegmentRule::Mean;
  if (name == "prod") return SegmentRule::Product;
  if (name == "max" || name == "amax") return SegmentRule::Greatest;
  require(name == "min" || name == "amin", "reduce is unknown");
  return SegmentRule::Least;
}

/// As PyTorch's tests pin, `initial` is one more term that a mean does not count, and is what an
/// empty segment gives.
ATENFUZZ_HOST_DEVICE Element reduce_segment(const Line& line, std::int64_t begin, std::int64_t end,
                                            SegmentRule rule,
                                            const std::optional<Element>& initial) {
  const DType dtype = line.dtype;
  if (begin == end && initial) return *initial;
  Sum sum(dtype, Rounding::AtEachStep);
  Product product(dtype, Rounding::AtEachStep);
  Element extreme = exact(dtype, rule == SegmentRule::Least ? HUGE_VAL : -HUGE_VAL);
  for (std::int64_t i = initial ? begin - 1 : begin; i < end; ++i) {
    const Element term = i < begin ? *initial : line[i];
    sum.include(term);
    product.include(term);
    extreme = rule == SegmentRule::Least ? minimum(extreme, term) : maximum(extreme, term);
  }
  switch (rule) {
    case SegmentRule::Sum: return sum.result();
    case SegmentRule::Mean: return sum.result() / convert(whole(DType::Int64, end - begin), dtype);
    case SegmentRule::Product: return product.result();
    default: return extreme;
  }
}

/// For each row of lengths or offsets, where its segments begin and where the last one ends. Only
/// lengths are validated, and only unless `unsafe`.
Integers segment_offsets(const Tensor& given, bool are_lengths, bool unsafe, std::int64_t size) {
  const View entries = Operand(given).host_view();
  const std::int64_t rows = numel(Sizes(given.shape).first(given.rank() - 1));
  if (std::max(rows, entries.count()) > kMaxElements) decline("the call is too much work");
  const auto expect_that = [&](bool holds) {
    require(holds || unsafe || !are_lengths, "the lengths do not add up to that of the axis");
    if (!holds) leave_unspecified(Exemption::BrokenAssumption);
  };
  Integers offsets;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::int64_t last = 0;
    if (are_lengths) offsets.push_back(0);
    for (std::int64_t i = 0; i < given.shape.back(); ++i) {
      const std::int64_t entry = entries.flat((row * given.shape.back()) + i).integer();
      expect_that(are_lengths ? 0 <= entry && entry <= size - last
                              : last <= entry && entry <= size);
      last = offsets.emplace_back(are_lengths ? last + entry : entry);
    }
    expect_that(!are_lengths || last == size);
  }
  return offsets;
}

ExpectedTensor segment_reduce(Call& call, const Tensor& data, const std::string& reduce,
                              const std::optional<Tensor>& lengths,
                              const std::optional<Tensor>& indices,
                              const std::optional<Tensor>& offsets, std::int64_t axis, bool unsafe,
                              const std::optional<Scalar>& initial) {
  const int dim = wrap_dim(axis, data.rank());
  const SegmentRule rule = segment_rule_named(reduce);
  // Its first release had only some reductions, and only of vectors.
  if (call.release() < Release{1, 10}) call.may_reject(Exemption::DeliberateCheck);
  require(lengths || offsets, "neither lengths nor offsets is given");
  if (indices || (lengths && offsets)) leave_unspecified(Exemption::UndocumentedCall);
  if (!is_floating(data.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const Tensor& given = lengths ? *lengths : *offsets;
  require(given.dtype == DType::Int64 || given.dtype == DType::Int32,
          "the segments are not indices");
  require(data.rank() > 0 && given.rank() == dim + 1, "the segments are not along axis");
  if (!std::ranges::equal(Sizes(given.shape).first(dim), Sizes(data.shape).first(dim))) {
    leave_unspecified(Exemption::BrokenAssumption);
  }
  const std::int64_t count = given.shape.back() - (lengths ? 0 : 1);
  require(count >= 0, "there is no offset");
  const Integers all = segment_offsets(given, lengths.has_value(), unsafe, data.shape[dim]);

  std::optional<Element> first;
  if (initial && !fits(initial->item(), data.dtype)) leave_unspecified(Exemption::ScalarOutOfRange);
  if (initial) first = cast(initial->item(), data.dtype);
  Shape shape = data.shape;
  shape[dim] = count;
  const IndexSpace rows(Sizes(shape).first(dim));
  const std::int64_t* const starts = call.device().input(std::span(all));
  const View input = call.view(data);
  return call.compute(
      allocate(data.dtype, shape, data.shape[dim]), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t* const own = starts + (rows.position(at) * (count + 1)) + at[dim];
        return reduce_segment(input.line(at, dim), own[0], own[1], rule, first);
      });
}

}  // namespace

void define_segments(Registry& registry) {
  define(registry, "segment_reduce", "data reduce lengths indices offsets axis unsafe initial",
         segment_reduce);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
