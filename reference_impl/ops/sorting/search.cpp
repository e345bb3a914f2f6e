// Looking values up in a sequence: searchsorted, bucketize and isin.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "reference_impl/ops/indexing/index.hpp"
#include "reference_impl/ops/reduction/compared_dtypes.hpp"
#include "reference_impl/ops/sorting/ranking.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A line that is said to be in order, by itself or through a line of indices.
struct SortedSequence {
  Line elements;
  Line sorter;
  bool has_sorter;
  bool must_increase;

  ATENFUZZ_HOST_DEVICE Element operator[](std::int64_t i) const {
    return elements[has_sorter ? sorter[i].integer() : i];
  }

  /// How many elements come before a value that is inserted. A NaN goes last, as in a sort.
  ATENFUZZ_OUT_OF_LINE Element place_of(const Element& value, bool right, DType compared,
                                        DType result) const {
    const Element wanted = cast(value, compared);
    std::int64_t place = 0;
    Element previous;
    for (std::int64_t i = 0; i < elements.size; ++i) {
      const Element element = (*this)[i];
      const bool follows = i == 0 || (must_increase ? previous < element : previous <= element);
      if (!follows || element.is_nan()) return unspecified(result, Exemption::UnsortedInput);
      const Element bound = cast(element, compared);
      place += sorts_before(bound, wanted) || (right && bound == wanted) ? 1 : 0;
      previous = element;
    }
    return whole(result, place);
  }
};

ExpectedTensor insertion_points(Call& call, const Tensor& sequence, const Operand& values,
                                const std::optional<Tensor>& sorter, bool out_int32, bool right,
                                bool must_increase) {
  if (is_complex(sequence.dtype) || is_complex(values.dtype)) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  const ComparedDTypes dtypes(sequence, values);
  const DType result = out_int32 ? DType::Int32 : DType::Int64;
  const int last = sequence.rank() - 1;
  const View lines = call.view(sequence);
  const View order = sorter ? call.view(*sorter) : lines;
  const bool has_sorter = sorter.has_value();
  const View input = call.view(values);
  return call.compute(
      allocate(result, Shape(values.shape.begin(), values.shape.end()), sequence.shape[last]),
      ATENFUZZ_KERNEL(const Index& at) {
        const SortedSequence sorted{lines.line(at, last), order.line(at, last), has_sorter,
                                    must_increase};
        return dtypes.in_both(
            [&](DType dtype) { return sorted.place_of(input[at], right, dtype, result); });
      });
}

ExpectedTensor searchsorted(Call& call, const Tensor& sequence, const Operand& self, bool out_int32,
                            bool right, const std::optional<std::string>& side,
                            const std::optional<Tensor>& sorter) {
  require(!side || side == "left" || side == "right", "side is unknown");
  require(side != "left" || !right, "side and right contradict each other");
  require(sequence.rank() > 0, "the sequence is zero-dim");
  require(sequence.rank() == 1 ||
              (self.shape.size() == sequence.shape.size() &&
               std::equal(self.shape.begin(), self.shape.end() - 1, sequence.shape.begin())),
          "self and the sequence differ before their last dimension");
  if (sorter) {
    require(sorter->shape == sequence.shape, "the sorter and the sequence differ in shape");
    require(sorter->dtype == DType::Int64, "the sorter is not int64");
    require(all_below(*sorter, sequence.shape.back()), "an index is out of range");
  }
  return insertion_points(call, sequence, self, sorter, out_int32, right || side == "right", false);
}

ExpectedTensor bucketize(Call& call, const Operand& self, const Tensor& boundaries, bool out_int32,
                         bool right) {
  require(boundaries.rank() == 1, "boundaries is not a vector");
  return insertion_points(call, boundaries, self, std::nullopt, out_int32, right, true);
}

ATENFUZZ_OUT_OF_LINE std::int64_t occurrences(const Element& value, const View& set, DType dtype) {
  const Element wanted = cast(value, dtype);
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < set.count(); ++i) {
    count += cast(set.flat(i), dtype) == wanted ? 1 : 0;
  }
  return count;
}

ExpectedTensor isin(Call& call, const Operand& elements, const Operand& test_elements,
                    bool assume_unique, bool invert) {
  // ATen's check_for_unsupported_isin_dtype refuses the dtypes that its sort lacks, or once did.
  for (const DType dtype : {elements.dtype, test_elements.dtype}) {
    if (dtype == DType::Bool || dtype == DType::BFloat16 || is_complex(dtype)) {
      call.may_reject(Exemption::UndefinedForDType);
    }
  }
  const ComparedDTypes dtypes(elements, test_elements);
  admit(dtypes.promoted);
  const View input = call.view(elements);
  const View set = call.view(test_elements);
  return call.compute(
      allocate(DType::Bool, Shape(elements.shape.begin(), elements.shape.end()),
               set.count() + (assume_unique ? input.count() : 0)),
      ATENFUZZ_KERNEL(const Index& at) {
        return dtypes.in_both([&](DType dtype) {
          if (assume_unique && occurrences(input[at], input, input.dtype) > 1) {
            return unspecified(DType::Bool, Exemption::BrokenAssumption);
          }
          return boolean((occurrences(input[at], set, dtype) > 0) != invert);
        });
      });
}

}  // namespace

void define_search(Registry& registry) {
  define(registry, "searchsorted", "sorted_sequence self out_int32 right side sorter", searchsorted,
         Writes::Fitted);
  define(registry, "bucketize", "self boundaries out_int32 right", bucketize, Writes::Fitted);
  define(registry, "isin", "elements|element test_elements|test_element assume_unique invert",
         isin);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
