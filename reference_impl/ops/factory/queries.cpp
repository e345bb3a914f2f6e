// The operators that answer a question about dtypes, or about a tensor as a whole.
#include <algorithm>
#include <array>
#include <cstdint>

#include "reference_impl/ops/composite.hpp"
#include "reference_impl/ops/factory/factory.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor python_bool(bool value) {
  return uniformly({Shape(), DType::Bool}, expect(boolean(value)));
}

/// An operator returns a dtype as its number in c10::ScalarType, which saved models fix.
ExpectedTensor python_dtype(DType dtype) {
  using enum DType;
  constexpr std::array kByNumber{UInt8,   Int8,    Int16,     Int32,     Int64,      Float16,
                                 Float32, Float64, Complex32, Complex64, Complex128, Bool,
                                 QInt8,   QUInt8,  QInt32,    BFloat16};
  admit(dtype);
  const std::int64_t number = std::ranges::find(kByNumber, dtype) - kByNumber.begin();
  return uniformly({Shape(), Int64}, expect(whole(Int64, number)));
}

ExpectedTensor promoted_types(Call& /*call*/, DType first, DType second) {
  return python_dtype(promote_types(first, second));
}

ExpectedTensor result_type_of(Call& /*call*/, const Operand& first, const Operand& second) {
  ResultType promoted;
  promoted.include(first);
  promoted.include(second);
  return python_dtype(promoted.dtype());
}

ExpectedTensor is_castable(Call& /*call*/, DType from, DType to) {
  return python_bool(can_cast(from, to));
}

template <Category Wanted>
ExpectedTensor has_category(Call& /*call*/, const Tensor& self) {
  return python_bool(category(self.dtype) == Wanted);
}

ExpectedTensor has_sign(Call& /*call*/, const Tensor& self) {
  return python_bool(!is_integral(self.dtype) || integer_range(self.dtype).lowest < 0);
}

ExpectedTensor have_same_size(Call& /*call*/, const Tensor& self, const Tensor& other) {
  return python_bool(self.shape == other.shape);
}

ExpectedTensor truth_of(Call& /*call*/, const Tensor& self) {
  require(self.numel() == 1, "self does not have one element");
  return python_bool(!Operand(self).item().is_zero());
}

template <bool IsAll>
Outputs are_true(Call& call, const Tensor& self) {
  if (self.dtype != DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  return outputs_from(call, IsAll ? "all" : "any", {self});
}

ExpectedTensor shape_as_tensor(Call& /*call*/, const Tensor& self) {
  ExpectedTensor sizes = allocate(DType::Int64, {self.rank()});
  std::ranges::transform(self.shape, sizes.elements.begin(),
                         [](std::int64_t size) { return expect(whole(DType::Int64, size)); });
  return sizes;
}

}  // namespace

void define_queries(Registry& registry) {
  define(registry, "promote_types", "type1 type2", promoted_types);
  define(registry, "result_type", "tensor other", result_type_of);
  define(registry, "result_type", "scalar|scalar1 tensor|scalar2", result_type_of);
  define(registry, "can_cast", "from_|from to", is_castable);
  define(registry, "is_floating_point", "self", has_category<Category::Floating>);
  define(registry, "is_complex", "self", has_category<Category::Complex>);
  define(registry, "is_signed", "self", has_sign);
  define(registry, "is_same_size", "self other", have_same_size);
  define(registry, "is_nonzero", "self", truth_of);
  define(registry, "_is_all_true", "self", are_true<true>);
  define(registry, "_is_any_true", "self", are_true<false>);
  define(registry, "_shape_as_tensor", "self", shape_as_tensor);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
