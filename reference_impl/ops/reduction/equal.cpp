// The comparisons of whole tensors, which return one bool: equal and allclose.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/reduction/compared_dtypes.hpp"
#include "reference_impl/ops/reduction/magnitude.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor tensors_equal(Call& call, const Tensor& self, const Tensor& other) {
  if (self.dtype != other.dtype && call.release() < Release{2, 0}) {
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  const ComparedDTypes dtypes(self, other);
  admit(dtypes.promoted);
  const bool have_one_shape = self.shape == other.shape;
  const View left = call.view(self);
  const View right = call.view(other);
  return call.compute(
      allocate(DType::Bool, {}, self.numel()), ATENFUZZ_KERNEL(const Index&) {
        return dtypes.in_both([&](DType dtype) {
          bool is_equal = have_one_shape;
          for (std::int64_t i = 0; is_equal && i < left.count(); ++i) {
            is_equal = cast(left.flat(i), dtype) == cast(right.flat(i), dtype);
          }
          return boolean(is_equal);
        });
      });
}

struct Tolerance {
  DType dtype;  // in which the distance is measured
  Element relative;
  Element absolute;
  bool equal_nan;

  ATENFUZZ_OUT_OF_LINE Element admits(const Element& x, const Element& y) const {
    if (x == y || (equal_nan && x.is_nan() && y.is_nan())) return boolean(true);
    if (!x.is_finite() || !y.is_finite()) return boolean(false);
    const Element allowed = absolute + (relative * magnitude_of(convert(y, dtype)));
    const Element room = allowed - magnitude_of(convert(x, dtype) - convert(y, dtype));
    if (!room.is_known()) return unspecified(DType::Bool, unknown(room, room).exemption);
    if (room.is_nan() || room.magnitude() <= room.error) {
      return unspecified(DType::Bool, Exemption::AtAJump);
    }
    return boolean(!room.is_negative());
  }
};

ExpectedTensor allclose(Call& call, const Tensor& self, const Tensor& other, double rtol,
                        double atol, bool equal_nan) {
  if (self.dtype != other.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  require(rtol >= 0 && atol >= 0, "a tolerance is negative or NaN");
  const std::optional<Shape> shape = broadcast(self.shape, other.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  admit(*shape);
  const DType dtype = is_integral(self.dtype) ? kDefaultFloat : self.dtype;
  const Tolerance tolerance{dtype, convert(exact(DType::Float64, rtol), real_dtype(dtype)),
                            convert(exact(DType::Float64, atol), real_dtype(dtype)), equal_nan};
  const View left = call.view(self).broadcast_to(*shape);
  const View right = call.view(other).broadcast_to(*shape);
  return call.compute(
      allocate(DType::Bool, {}, left.count()), ATENFUZZ_KERNEL(const Index&) {
        Element verdict = boolean(true);
        for (std::int64_t i = 0; i < left.count(); ++i) {
          const Element is_close = tolerance.admits(left.flat(i), right.flat(i));
          if (is_close.is_known() && is_close.is_zero()) return is_close;
          if (!is_close.is_known()) verdict = is_close;
        }
        return verdict;
      });
}

}  // namespace

void define_equal(Registry& registry) {
  define(registry, "equal", "self other", tensors_equal);
  define(registry, "allclose", "self other rtol atol equal_nan", allclose);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
