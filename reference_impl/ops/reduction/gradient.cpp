// torch.gradient: the slope of the line or parabola through neighbouring samples.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/dims.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// One step for all dimensions, or for each a step or a tensor of coordinates.
struct SampleSpacing {
  const Value* value;
};

template <>
struct Reader<SampleSpacing> {
  static constexpr std::string_view kTypes = "Scalar|Scalar[]|Tensor[]";
  static constexpr bool kIsOptional = false;
  static SampleSpacing read(const Value& value) { return {&value}; }
};

namespace {

/// The dtype in which the operands are divided.
DType quotient_dtype(const Operand& first, const Operand& second) {
  ResultType promoted;
  promoted.include(first);
  promoted.include(second);
  return is_integral(promoted.dtype()) ? kDefaultFloat : promoted.dtype();
}

/// Floats are combined in their own dtype, and only then promoted. Integers become floats first, as
/// in NumPy, so that their differences do not wrap around.
ATENFUZZ_OUT_OF_LINE Element as_sample(const Element& x, DType dtype) {
  return is_integral(x.dtype) ? convert(x, dtype) : x;
}

ATENFUZZ_OUT_OF_LINE Element rise(const Line& line, std::int64_t from, std::int64_t to,
                                  DType dtype) {
  return as_sample(line[to], dtype) - as_sample(line[from], dtype);
}

/// With samples `step` apart.
ATENFUZZ_HOST_DEVICE Element even_slope(const Line& f, std::int64_t i, const Element& step,
                                        std::int64_t edge_order) {
  const DType dtype = step.dtype;
  const bool is_edge = i == 0 || i == f.size - 1;
  if (is_edge && edge_order == 2) {
    const std::int64_t inwards = i == 0 ? 1 : -1;
    const auto term = [&](double weight, std::int64_t k) {
      const Element sample = as_sample(f[i + (k * inwards)], kDefaultFloat);
      return exact(sample.dtype, weight * static_cast<double>(inwards)) * sample;
    };
    return convert(term(-1.5, 0) + term(2, 1) + term(-0.5, 2), dtype) / step;
  }
  const Element slope =
      convert(rise(f, std::max<std::int64_t>(i - 1, 0), std::min(i + 1, f.size - 1), dtype),
              dtype) /
      step;
  return is_edge ? slope : slope / whole(dtype, 2);
}

/// The weight of sample `j` of the three from `first` on, in the parabola's slope at sample `i`.
ATENFUZZ_HOST_DEVICE Element parabola_weight(const Line& x, std::int64_t first, std::int64_t j,
                                             std::int64_t i) {
  const auto offset = [&](std::int64_t to, std::int64_t from) {
    const Element before = rise(x, first, first + 1, kDefaultFloat);
    const Element after = rise(x, first + 1, first + 2, kDefaultFloat);
    if (to == from) return whole(before.dtype, 0);
    const Element length = to + from == 1 ? before : to + from == 3 ? after : before + after;
    return to > from ? length : -length;
  };
  const std::int64_t k = (j + 1) % 3;
  const std::int64_t l = (j + 2) % 3;
  return (offset(i - first, k) + offset(i - first, l)) / (offset(j, k) * offset(j, l));
}

/// With samples at the coordinates `x`. At an edge the weights are single numbers, which do not
/// widen the samples: there the slope may be of `edge_dtype` before it is promoted.
ATENFUZZ_HOST_DEVICE Element uneven_slope(const Line& f, std::int64_t i, const Line& x,
                                          std::int64_t edge_order, DType edge_dtype, DType dtype) {
  const bool is_edge = i == 0 || i == f.size - 1;
  if (is_edge && edge_order == 1) {
    const std::int64_t first = i == 0 ? 0 : i - 1;
    return convert(convert(rise(f, first, first + 1, edge_dtype), edge_dtype) /
                       convert(rise(x, first, first + 1, edge_dtype), edge_dtype),
                   dtype);
  }
  const std::int64_t first = std::clamp<std::int64_t>(i - 1, 0, f.size - 3);
  const DType working = is_edge ? edge_dtype : dtype;
  Element slope = whole(working, 0);
  for (std::int64_t j = 0; j < 3; ++j) {
    slope = slope +
            (convert(parabola_weight(x, first, j, i), working) * convert(f[first + j], working));
  }
  return convert(slope, dtype);
}

ExpectedTensor slopes_along(Call& call, const Tensor& self, int axis, const Operand& spacing,
                            std::int64_t edge_order) {
  require(self.rank() > 0 && self.shape[axis] > edge_order, "a dimension has too few samples");
  const View input = call.view(self);
  if (spacing.is_number()) {
    const DType quotient = quotient_dtype(self, spacing);
    call.may_reject_unless_fits(spacing, quotient);
    const Element step = convert(spacing.item(), quotient);
    return call.compute(
        allocate(quotient, self.shape), ATENFUZZ_KERNEL(const Index& at) {
          return even_slope(input.line(at, axis), at[axis], step, edge_order);
        });
  }
  require(spacing.shape.size() == 1 && spacing.shape[0] == self.shape[axis],
          "there is not one coordinate for each sample");
  if (spacing.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  const DType dtype = promote_types(self.dtype, quotient_dtype(spacing, spacing));
  Operand number = spacing;
  number.kind = Operand::Kind::ZeroDim;
  const DType edge_dtype = quotient_dtype(self, number);
  const Line coordinates = call.view(spacing).line({}, 0);
  return call.compute(
      allocate(dtype, self.shape, 32), ATENFUZZ_KERNEL(const Index& at) {
        return uneven_slope(input.line(at, axis), at[axis], coordinates, edge_order, edge_dtype,
                            dtype);
      });
}

Outputs gradient(Call& call, const Tensor& self, std::optional<SampleSpacing> spacing,
                 const std::optional<Integers>& dim, std::int64_t edge_order) {
  require(edge_order == 1 || edge_order == 2, "edge_order is not 1 or 2");
  require(edge_order == 1 || call.release() >= Release{1, 10}, "edge_order is not 1");
  if (self.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  if (self.dtype == DType::UInt8) call.may_reject(Exemption::DeliberateCheck);
  Integers dims = dim.value_or(Integers());
  for (int each = 0; !dim && each < self.rank(); ++each) dims.push_back(each);
  wrap_dims(dims, self.rank());
  const auto* each = spacing ? spacing->value->get_if<Value::List>() : nullptr;
  require(each == nullptr || each->size() == dims.size(), "spacing and dim differ in length");
  Outputs outputs;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const Operand own =
        spacing ? Operand(each != nullptr ? (*each)[i] : *spacing->value) : Operand(Scalar::one());
    outputs.tensors.push_back(
        slopes_along(call, self, wrap_dim(dims[i], self.rank()), own, edge_order));
  }
  return outputs;
}

}  // namespace

void define_gradient(Registry& registry) {
  define(registry, "gradient", "self spacing dim edge_order", gradient);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
