// Dropout: each element is zeroed with probability p, or else scaled by 1 / (1 - p).
#include <optional>

#include "reference_impl/ops/pointwise/formula.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"
#include "reference_impl/ops/random/sample.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// A dropped element may be multiplied by zero, so one that is not finite may become a NaN.
bool is_outcome(const Element& actual, const Element& x, double p, bool is_kept) {
  if (!x.is_finite()) return actual.is_nan() || (is_kept ? actual == x : actual.is_zero());
  if (!is_kept) return actual.is_zero();
  const Element scaled = x / rounded(x.dtype, 1 - p, 0, 2);
  return !scaled.is_known() || modulus(actual.complex() - scaled.complex()) <= scaled.error;
}

/// The second output, if there is one, is the mask of the elements that were kept.
std::optional<Violation> check_dropped(const View& input, double p,
                                       std::span<const Tensor> actual) {
  const View output = Operand(actual.front()).host_view();
  const View mask = Operand(actual.back()).host_view();
  for (std::int64_t position = 0; position < output.count(); ++position) {
    const bool is_kept = !mask.flat(position).is_zero();
    const Element x = input.flat(position);
    if (!is_outcome(output.flat(position), x, p, is_kept)) {
      return violation_at("an element is neither dropped nor scaled", output, position);
    }
    const bool shows_mask = actual.size() > 1 || x.is_finite();
    if (shows_mask && p == (is_kept ? 1 : 0)) {
      return violation_at("an element has an outcome of probability zero", output, position);
    }
  }
  return std::nullopt;
}

Outputs dropped(const Tensor& input, double p) {
  if (!is_floating(input.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  Outputs outputs = outputs_of(drawn(Blank(input)));
  outputs.check = [view = parameter_view(input, input.shape), p](std::span<const Tensor> actual) {
    return check_dropped(view, p, actual);
  };
  return outputs;
}

Outputs dropout(Call& call, const Tensor& input, double p, bool train) {
  require(is_probability(p), "a probability is not between 0 and 1");
  return train && p > 0 ? dropped(input, p) : outputs_of(call.copy(call.view(input), input.shape));
}

Outputs native_dropout(Call& call, const Tensor& input, double p,
                       const std::optional<bool>& train) {
  const bool is_training = train.value_or(true);
  if (!is_probability(p)) {
    if (is_training) leave_unspecified(Exemption::OutsideDomain);
    call.may_reject(Exemption::UnusedArgument);
  }
  const Blank mask(input, DType::Bool);
  if (!is_training || (p == 0 && is_floating(input.dtype))) {
    return outputs_of(call.copy(call.view(input), input.shape),
                      uniformly(mask, expect(boolean(true))));
  }
  Outputs outputs = dropped(input, p);
  outputs.tensors.push_back(drawn(mask));
  return outputs;
}

ExpectedTensor native_dropout_backward(Call& call, const Tensor& grad_output, const Tensor& mask,
                                       double scale) {
  if (mask.dtype != DType::Bool) leave_unspecified(Exemption::UndocumentedCall);
  if (mask.shape != grad_output.shape) call.may_reject(Exemption::UndocumentedCall);
  return Pointwise(call, {grad_output, mask}, Domain::Inexact)
      .compute<2>(ATENFUZZ_KERNEL(const Element& grad, const Element& kept) {
        return kept.is_zero() ? either(kept, scale * (grad * kept)) : scale * grad;
      });
}

}  // namespace

void define_dropout(Registry& registry) {
  define(registry, "dropout", "input|self p train", dropout);
  define(registry, "native_dropout", "input p train", native_dropout);
  define(registry, "native_dropout_backward", "grad_output mask scale", native_dropout_backward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
