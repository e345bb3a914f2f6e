#include "reference_impl/ops/undocumented.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/promotion.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Tensor converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype == dtype) return tensor;
  admit(dtype);
  if (tensor.numel() > kMaxElements) decline("the call is too much work");
  const View source = Operand(tensor).host_view();
  const auto storage = std::make_shared<std::vector<std::byte>>(source.count() * item_size(dtype));
  for (std::int64_t i = 0; i < source.count(); ++i) {
    store(dtype, &storage->at(i * item_size(dtype)), cast(source.flat(i), dtype).value);
  }
  return {dtype, tensor.shape, contiguous_strides(tensor.shape), {storage, storage->data()}};
}

Tensor alongside(Call& call, const Tensor& other, DType dtype) {
  if (promote_types(dtype, other.dtype) != dtype) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  if (other.dtype != dtype) call.may_reject(Exemption::UndocumentedPromotion);
  return converted(other, dtype);
}

Element coefficient_in(Call& call, const Scalar& number, DType dtype) {
  call.may_reject_unless_fits(number, dtype);
  if (can_cast(number.dtype, dtype)) return convert(number.item(), dtype);
  call.may_reject(Exemption::UndocumentedPromotion);
  const Element narrow = cast(number.item(), dtype);
  const bool is_kept = narrow.is_known() && cast(narrow, number.dtype) == number.item();
  return is_kept ? narrow : unspecified(dtype, Exemption::UndocumentedPromotion);
}

ExpectedTensor without_values(Call& call, DType dtype, Shape shape, Exemption exemption) {
  call.may_reject(exemption);
  ExpectedTensor output = allocate(dtype, std::move(shape));
  std::ranges::fill(output.elements, expect(unspecified(dtype, exemption)));
  return output;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
