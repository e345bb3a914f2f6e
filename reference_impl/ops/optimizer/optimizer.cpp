// The fused steps of torch.optim's SGD, Adagrad, Adam and AdamW, by the algorithms in its pages.
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/optimizer/step.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The constructors of torch.optim check the options, and the operators trust them.
void presume_rates(std::initializer_list<double> rates) {
  for (const double rate : rates) presume(rate >= 0 && std::isfinite(rate));
}

/// The steps so far, this one included.
Reals steps_taken(const Tensors& state_steps, const Tensors& self) {
  presume(state_steps.size() == self.size());
  Reals steps;
  for (const Tensor& tensor : state_steps) {
    steps.push_back(single_float(tensor));
    presume(steps.back() >= 1 && std::isfinite(steps.back()));
  }
  return steps;
}

/// a · x + b · y.
Staged blend(Workspace& work, const Element& a, const Staged& x, const Element& b,
             const Staged& y) {
  return work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) { return scale(a, x[i]) + scale(b, y[i]); });
}

/// x + factor · y.
Staged add_multiple(Workspace& work, const Staged& x, double factor, const Staged& y) {
  return blend(work, whole(work.dtype(), 1), x, real_in(work.dtype(), factor), y);
}

Staged decayed_gradient(Workspace& work, const Optimized& tensors, double weight_decay) {
  if (weight_decay == 0) return tensors.gradient;
  return add_multiple(work, tensors.gradient, weight_decay, tensors.parameter);
}

/// parameter - rate · direction / (√squares / correction + eps).
Staged adaptive_descent(Workspace& work, const Staged& parameter, const Element& rate,
                        const Staged& direction, const Staged& squares, const Element& correction,
                        double eps) {
  const Element floor = real_in(work.dtype(), eps);
  return work.map(
      parameter.count, ATENFUZZ_KERNEL(std::int64_t i) {
        if (squares[i].is_negative()) return unspecified(floor.dtype, Exemption::OutsideDomain);
        const Element divisor = (inexact::sqrt(squares[i]) / correction) + floor;
        return parameter[i] -
               either(rate * direction[i] / divisor, rate * (direction[i] / divisor));
      });
}

Outputs fused_sgd(Call& call, const Tensors& self, const Tensors& grads,
                  const Tensors& momentum_buffer_list, double weight_decay, double momentum,
                  LearningRate lr, double dampening, bool nesterov, bool maximize,
                  bool is_first_step, const OptionalTensor& grad_scale,
                  const OptionalTensor& found_inf) {
  require_shapes_of(self, grads);
  presume_rates({weight_decay, momentum, lr.value});
  presume(momentum > 0 || momentum_buffer_list.empty());
  const auto update = [&](Workspace& work, Optimized& tensors) {
    Staged direction = decayed_gradient(work, tensors, weight_decay);
    if (momentum > 0) {
      Staged& buffer = tensors.states[0];
      const Element rest = whole(work.dtype(), 1) - real_in(work.dtype(), dampening);
      buffer = is_first_step
                   ? direction
                   : blend(work, real_in(work.dtype(), momentum), buffer, rest, direction);
      direction = nesterov ? add_multiple(work, direction, momentum, buffer) : buffer;
    }
    tensors.parameter = add_multiple(work, tensors.parameter, -lr.value, direction);
  };
  return optimizer_step(call, self, grads, std::vector(momentum > 0 ? 1 : 0, momentum_buffer_list),
                        {maximize, grad_scale, found_inf}, update);
}

Outputs fused_adagrad(Call& call, const Tensors& self, const Tensors& grads,
                      const Tensors& state_sums, const Tensors& state_steps, LearningRate lr,
                      double lr_decay, double weight_decay, double eps, bool maximize,
                      const OptionalTensor& grad_scale, const OptionalTensor& found_inf) {
  for (const Tensors& list : {grads, state_sums}) require_shapes_of(self, list);
  presume_rates({lr.value, lr_decay, weight_decay, eps});
  const Reals steps = steps_taken(state_steps, self);
  const auto update = [&](Workspace& work, Optimized& tensors) {
    const DType dtype = work.dtype();
    const Staged gradient = decayed_gradient(work, tensors, weight_decay);
    Staged& sum = tensors.states[0];
    sum = add_multiple(work, sum, 1, work.product(gradient, gradient));
    const Element rate =
        real_in(dtype, lr.value) / real_in(dtype, 1 + ((steps[tensors.position] - 1) * lr_decay));
    tensors.parameter =
        adaptive_descent(work, tensors.parameter, rate, gradient, sum, whole(dtype, 1), eps);
  };
  Outputs outputs =
      optimizer_step(call, self, grads, {state_sums}, {maximize, grad_scale, found_inf}, update);
  if (lr.is_tensor) return outputs;
  // These overloads declare that they write the steps, which the caller has counted already.
  for (const Tensor& step : state_steps) {
    outputs.tensors.push_back(call.copy(call.view(step), step.shape));
  }
  return outputs;
}

/// 1 - βᵗ, in which a rounding of β counts t times.
Element bias_correction(DType dtype, double beta, double step) {
  const double power = std::pow(beta, step);
  return whole(dtype, 1) - rounded(dtype, power, step * power * epsilon(dtype), 2);
}

/// The moving average of the gradients, which may be taken as a `lerp`.
Staged first_moment(Workspace& work, const Staged& old, const Staged& gradient, double beta) {
  const Element kept = real_in(work.dtype(), beta);
  const Element rest = whole(work.dtype(), 1) - kept;
  return work.map(
      old.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const Element change = gradient[i] - old[i];
        return either((kept * old[i]) + (rest * gradient[i]),
                      either(old[i] + (rest * change), gradient[i] - (kept * change)));
      });
}

Staged running_maximum(Workspace& work, const Staged& old, const Staged& x) {
  return work.map(
      old.count, ATENFUZZ_KERNEL(std::int64_t i) { return inexact::max(old[i], x[i]); });
}

/// x, less a share of itself.
Staged decayed_parameter(Workspace& work, const Staged& x, const Element& share) {
  const Element kept = whole(work.dtype(), 1) - share;
  return work.map(
      x.count,
      ATENFUZZ_KERNEL(std::int64_t i) { return either(kept * x[i], x[i] - (share * x[i])); });
}

/// AdamW decays the parameter itself, and Adam by way of the gradient.
template <bool IsDecoupled>
Outputs fused_adam(Call& call, const Tensors& self, const Tensors& grads, const Tensors& exp_avgs,
                   const Tensors& exp_avg_sqs, const Tensors& max_exp_avg_sqs,
                   const Tensors& state_steps, LearningRate lr, double beta1, double beta2,
                   double weight_decay, double eps, bool amsgrad, bool maximize,
                   const OptionalTensor& grad_scale, const OptionalTensor& found_inf) {
  for (const Tensors& list : {grads, exp_avgs, exp_avg_sqs}) require_shapes_of(self, list);
  presume_rates({lr.value, beta1, beta2, weight_decay, eps});
  presume(beta1 < 1 && beta2 < 1 && (amsgrad || max_exp_avg_sqs.empty()));
  const Reals steps = steps_taken(state_steps, self);
  const auto update = [&](Workspace& work, Optimized& tensors) {
    const DType dtype = work.dtype();
    const Staged gradient = decayed_gradient(work, tensors, IsDecoupled ? 0 : weight_decay);
    Staged& parameter = tensors.parameter;
    if (IsDecoupled && weight_decay > 0) {
      parameter = decayed_parameter(work, parameter,
                                    real_in(dtype, lr.value) * real_in(dtype, weight_decay));
    }
    std::vector<Staged>& states = tensors.states;
    const Element kept = real_in(dtype, beta2);
    states[0] = first_moment(work, states[0], gradient, beta1);
    states[1] =
        blend(work, kept, states[1], whole(dtype, 1) - kept, work.product(gradient, gradient));
    if (amsgrad) states[2] = running_maximum(work, states[2], states[1]);
    const double step = steps[tensors.position];
    parameter = adaptive_descent(
        work, parameter, real_in(dtype, lr.value) / bias_correction(dtype, beta1, step), states[0],
        states.back(), inexact::sqrt(bias_correction(dtype, beta2, step)), eps);
  };
  std::vector<Tensors> states{exp_avgs, exp_avg_sqs};
  if (amsgrad) states.push_back(max_exp_avg_sqs);
  return optimizer_step(call, self, grads, states, {maximize, grad_scale, found_inf}, update);
}

}  // namespace

void define_optimizer(Registry& registry) {
  constexpr Writes kWrites = Writes::BeforeUpdates;
  define(registry, "_fused_sgd",
         "self grads momentum_buffer_list weight_decay momentum lr dampening nesterov maximize "
         "is_first_step grad_scale found_inf",
         fused_sgd, kWrites);
  define(registry, "_fused_adagrad",
         "self grads state_sums state_steps lr lr_decay weight_decay eps maximize grad_scale "
         "found_inf",
         fused_adagrad, kWrites);
  constexpr std::string_view kAdam =
      "self grads exp_avgs exp_avg_sqs max_exp_avg_sqs state_steps lr beta1 beta2 weight_decay eps "
      "amsgrad maximize grad_scale found_inf";
  define(registry, "_fused_adam", kAdam, fused_adam<false>, kWrites);
  define(registry, "_fused_adamw", kAdam, fused_adam<true>, kWrites);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
