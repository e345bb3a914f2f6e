// The operators that give every element one value, or none.
#include <algorithm>
#include <cstdint>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor filled(Call& call, const Blank& blank, const Operand& value) {
  call.may_reject_unless_fits(value, blank.dtype);
  const Element element = fits(value.item(), blank.dtype)
                              ? stored(value.item(), blank.dtype)
                              : unspecified(blank.dtype, Exemption::ScalarOutOfRange);
  return call.compute(
      allocate(blank.dtype, blank.shape), ATENFUZZ_KERNEL(const Index&) { return element; });
}

ExpectedTensor full(Call& call, const Integers& size, const Scalar& value,
                    const OptionalDType& dtype) {
  ResultType inferred;
  inferred.include(value);
  return filled(call, {size, dtype.value_or(inferred.dtype())}, value);
}

ExpectedTensor full_like(Call& call, const Tensor& self, const Scalar& value,
                         const OptionalDType& dtype, const OptionalFormat& format) {
  return filled(call, Blank(self, dtype, format), value);
}

ExpectedTensor new_full(Call& call, const Tensor& self, const Integers& size, const Scalar& value,
                        const OptionalDType& dtype) {
  return filled(call, {size, dtype.value_or(self.dtype)}, value);
}

ExpectedTensor scalar_tensor(Call& call, const Scalar& value, const OptionalDType& dtype) {
  return filled(call, {Shape(), dtype.value_or(kDefaultFloat)}, value);
}

ExpectedTensor fill(Call& call, const Tensor& self, const Operand& value) {
  require(value.shape.empty(), "the value is not zero-dim");
  return filled(call, Blank(self), value);
}

template <std::int64_t Number>
ExpectedTensor all_of(Call& call, const Blank& blank) {
  return filled(call, blank, Scalar(Number));
}

ExpectedTensor unwritten(Call& /*call*/, const Blank& blank) {
  return uniformly(blank, expect(unspecified(blank.dtype, Exemption::UnwrittenContents)));
}

using Filling = ExpectedTensor (*)(Call&, const Blank&);

template <Filling Fill>
ExpectedTensor of_size(Call& call, const Integers& size, const OptionalDType& dtype,
                       const OptionalFormat& format) {
  if (format == MemoryFormat::Preserve) call.may_reject(Exemption::UndocumentedCall);
  check_format(format, size);
  return Fill(call, {size, dtype.value_or(kDefaultFloat)});
}

template <Filling Fill>
ExpectedTensor like(Call& call, const Tensor& self, const OptionalDType& dtype,
                    const OptionalFormat& format) {
  return Fill(call, Blank(self, dtype, format));
}

template <Filling Fill>
ExpectedTensor with_dtype_of(Call& call, const Tensor& self, const Integers& size,
                             const OptionalDType& dtype) {
  return Fill(call, {size, dtype.value_or(self.dtype)});
}

/// A check of its own keeps a memory format from the `out=` form.
ExpectedTensor empty_out(Call& call, const Integers& size, const OptionalDType& out_dtype,
                         const OptionalFormat& format) {
  require(!format, "a memory format is given with out");
  return of_size<unwritten>(call, size, out_dtype, format);
}

ExpectedTensor empty_strided(Call& call, const Integers& size, const Integers& stride,
                             const OptionalDType& dtype) {
  const Blank blank(size, dtype.value_or(kDefaultFloat));
  require(stride.size() == size.size(), "there is not one stride for each size");
  if (std::ranges::any_of(stride, [](std::int64_t step) { return step < 0; })) {
    call.may_reject(Exemption::UndocumentedCall);
  } else if (extent(size, stride) > kMaxElements) {
    decline("an output has too many elements");
  }
  return unwritten(call, blank);
}

ExpectedTensor new_empty_strided(Call& call, const Tensor& self, const Integers& size,
                                 const Integers& stride, const OptionalDType& dtype) {
  return empty_strided(call, size, stride, dtype.value_or(self.dtype));
}

ExpectedTensor empty_permuted(Call& call, const Integers& size, Integers physical_layout,
                              const OptionalDType& dtype) {
  require(physical_layout.size() == size.size(), "the layout is not a permutation of the dims");
  std::ranges::sort(physical_layout);
  for (std::int64_t dim = 0; dim < std::ssize(size); ++dim) {
    require(physical_layout[dim] == dim, "the layout is not a permutation of the dims");
  }
  return unwritten(call, {size, dtype.value_or(kDefaultFloat)});
}

}  // namespace

void define_full(Registry& registry) {
  using enum Writes;
  define(registry, "full", "size fill_value dtype", full, Factory);
  define(registry, "full_like", "self fill_value dtype memory_format", full_like);
  define(registry, "new_full", "self size fill_value dtype", new_full);
  define(registry, "scalar_tensor", "s dtype", scalar_tensor, Factory);
  define(registry, "fill", "self value", fill);
  define(registry, "zero", "self dtype memory_format", like<all_of<0>>);

  define(registry, "zeros", "size dtype memory_format", of_size<all_of<0>>, Factory);
  define(registry, "ones", "size dtype memory_format", of_size<all_of<1>>, Factory);
  define(registry, "empty", "size out_dtype memory_format", empty_out, Factory);
  define(registry, "empty", "size dtype memory_format", of_size<unwritten>, Factory);
  define(registry, "zeros_like", "self dtype memory_format", like<all_of<0>>);
  define(registry, "ones_like", "self dtype memory_format", like<all_of<1>>);
  define(registry, "empty_like", "self dtype memory_format", like<unwritten>);
  define(registry, "new_zeros", "self size dtype", with_dtype_of<all_of<0>>);
  define(registry, "new_ones", "self size dtype", with_dtype_of<all_of<1>>);
  define(registry, "new_empty", "self size dtype", with_dtype_of<unwritten>);

  define(registry, "empty_strided", "size stride dtype", empty_strided, Factory);
  define(registry, "new_empty_strided", "self size stride dtype", new_empty_strided);
  define(registry, "empty_permuted", "size physical_layout dtype", empty_permuted, Factory);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
