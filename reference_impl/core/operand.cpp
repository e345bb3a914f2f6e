#include "reference_impl/core/operand.hpp"

#include "reference_impl/core/refusal.hpp"

namespace atenfuzz::reference {

Operand::Operand(const Tensor& tensor)
    : kind(tensor.shape.empty() ? Kind::ZeroDim : Kind::Dimensioned),
      dtype(tensor.dtype),
      data(tensor.data.get()),
      shape(tensor.shape),
      strides(tensor.strides) {}

Operand::Operand(const Value& value) : kind(Kind::PythonNumber) {
  // Each kind of number is already held as an element of its dtype would be stored.
  const auto refer_to = [this](const auto* number, DType as) {
    dtype = as;
    data = reinterpret_cast<const std::byte*>(number);
    return number != nullptr;
  };
  if (const auto* tensor = value.get_if<Tensor>()) {
    *this = Operand(*tensor);
  } else if (!refer_to(value.get_if<std::int64_t>(), DType::Int64) &&
             !refer_to(value.get_if<double>(), DType::Float64) &&
             !refer_to(value.get_if<bool>(), DType::Bool) &&
             !refer_to(value.get_if<Complex>(), DType::Complex128)) {
    decline("an operand is neither a tensor nor a number");
  }
}

Scalar::Scalar(const Value& value) : Operand(value) {
  if (!is_number()) decline("a tensor stands where a number is wanted");
}

Scalar Scalar::one() {
  static const Value one = std::int64_t{1};
  return Scalar(one);
}

}  // namespace atenfuzz::reference
