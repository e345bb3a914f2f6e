#include "reference_impl/ops/normalization/standardize.hpp"

#include <algorithm>
#include <cmath>

#include "reference_impl/core/accumulate.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

DType statistics_dtype(Call& call, const Tensor& input,
                       std::initializer_list<OptionalTensor> parameters) {
  std::optional<DType> common;
  for (const OptionalTensor& parameter : parameters) {
    if (!parameter) continue;
    if (common && common != parameter->dtype) leave_unspecified(Exemption::UndocumentedPromotion);
    common = parameter->dtype;
  }
  const DType dtype = floating_dtype(input);
  if (common.value_or(dtype) == dtype) return dtype;
  if (item_size(dtype) != 2 || common != DType::Float32) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  call.may_reject(Exemption::UndocumentedPromotion);
  return DType::Float32;
}

void may_refuse_half_statistics(Call& call, const Tensor& input) {
  if (item_size(input.dtype) == 2) call.may_reject(Exemption::UndocumentedPromotion);
}

Staged mean_squares(Workspace& work, const Staged& x, const Staged& centres,
                    const Partition& parts) {
  const DType dtype = accumulator_dtype(work.dtype());
  return work.map(
      parts.count(), ATENFUZZ_KERNEL(std::int64_t part) {
        const Element centre = convert(centres[part], dtype);
        Sum squares(dtype);
        for (std::int64_t i = 0; i < parts.size(); ++i) {
          const Element distance = convert(x[parts.member(part, i)], dtype) - centre;
          squares.include(distance * distance);
        }
        return squares.mean();
      });
}

Standardizer::Standardizer(Call& call, const Tensor& input, DType dtype, const Partition& samples,
                           const Partition& features)
    : input_(input),
      dtype_(dtype),
      work_(call, input.dtype),
      x_(work_.read(input)),
      samples_(samples),
      features_(features) {}

Staged Standardizer::read_parameter(const OptionalTensor& parameter, int absent) {
  return work_.read(parameter, parameter ? parameter->shape : Shape{features_.count()}, absent);
}

ExpectedTensor Standardizer::saved(const Staged& statistic, const Shape& shape) {
  // No backward pass reads the statistics of nothing. Those of a half-precision input keep its
  // dtype on the CPU, but are float32 on a GPU.
  if (x_.count == 0 || item_size(dtype_) == 2) return auxiliary_output(dtype_);
  return work_.output(statistic, shape, dtype_);
}

Statistics Standardizer::measure() {
  const Staged average = work_.mean(x_, samples_);
  const Staged mean = work_.map(
      average.count, ATENFUZZ_KERNEL(std::int64_t i) {
        // Welford's method makes a NaN of an infinity.
        if (!std::isinf(average[i].real())) return average[i];
        return unspecified(average[i].dtype, Exemption::EvaluationOrder);
      });
  return {mean, mean_squares(work_, x_, mean, samples_)};
}

Staged Standardizer::reciprocal_deviation(const Staged& variance, double eps) {
  presume(eps >= 0);
  const DType dtype = work_.dtype();
  // It may be rounded to the input's dtype, but it is not lost to underflow.
  const DType held = accumulator_dtype(dtype);
  const Element floor = inexact::widened(real_in(held, eps), epsilon(dtype) * eps);
  return work_.map(
      variance.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return reciprocal_root(convert(variance[i], held), floor, dtype);
      });
}

ExpectedTensor Standardizer::apply(const Staged& mean, const Staged& rstd,
                                   const OptionalTensor& weight, const OptionalTensor& bias) {
  const Staged x = x_;
  const Staged w = read_parameter(weight, 1);
  const Staged b = read_parameter(bias, 0);
  const Partition samples = samples_;
  const Partition features = features_;
  const Staged y = work_.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t sample = samples.of(i);
        const std::int64_t feature = features.of(i);
        const Element direct = ((x[i] - mean[sample]) * rstd[sample] * w[feature]) + b[feature];
        // The statistics are often folded into one slope and one intercept. The slope's own error
        // is the same in both terms and cancels with them, so only their roundings are added.
        const Element slope = rstd[sample] * w[feature];
        const Element folded = (x[i] * slope) + (b[feature] - (mean[sample] * slope));
        if (!folded.is_known() || !folded.is_finite()) return either(direct, folded);
        const double terms =
            ((x[i].magnitude() + mean[sample].magnitude()) * (slope.magnitude() + slope.error)) +
            b[feature].magnitude();
        return inexact::widened(direct, 2 * epsilon(direct.dtype) * terms);
      });
  return work_.output(y, input_.shape);
}

Outputs Standardizer::forward(const OptionalTensor& weight, const OptionalTensor& bias, double eps,
                              const Shape& statistics) {
  const auto [mean, variance] = measure();
  const Staged rstd = reciprocal_deviation(variance, eps);
  return outputs_of(apply(mean, rstd, weight, bias), saved(mean, statistics),
                    saved(rstd, statistics));
}

Outputs Standardizer::backward(const Tensor& grad_out, const Tensor& mean, const Tensor& rstd,
                               const OptionalTensor& weight, const Shape& parameters) {
  presume(grad_out.shape == input_.shape && mean.numel() == samples_.count() &&
          rstd.shape == mean.shape && (!weight || weight->shape == parameters));
  floating_dtype(input_, grad_out);
  const Staged x = x_;
  const Staged g = work_.read(grad_out);
  const Staged w = read_parameter(weight, 1);
  const Staged m = work_.read(mean);
  const Staged r = work_.read(rstd);
  const Partition samples = samples_;
  const Partition features = features_;
  const Staged scaled =
      work_.map(x.count, ATENFUZZ_KERNEL(std::int64_t i) { return g[i] * w[features.of(i)]; });
  // The mean may be subtracted only after the sums are taken, and the factors multiplied out.
  const DType held = accumulator_dtype(work_.dtype());
  const auto terms = static_cast<double>(std::max(samples.size(), features.size()));
  const double cancellation = (terms * epsilon(held)) + (2 * epsilon(work_.dtype()));
  const Staged standard = work_.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t sample = samples.of(i);
        const double size = x[i].magnitude() + m[sample].magnitude();
        const double slope = r[sample].magnitude();
        double reach = terms;
        for (const double factor :
             {g[i].magnitude(), w[features.of(i)].magnitude(), size, size, slope, slope, slope}) {
          if (!std::isfinite(factor)) return unspecified(x[i].dtype, Exemption::EvaluationOrder);
          reach *= std::max(factor, 1.0);
        }
        if (reach > float_format(held).largest) {
          return unspecified(x[i].dtype, Exemption::IntermediateOverflow);
        }
        return inexact::widened(x[i] - m[sample], cancellation * size) * r[sample];
      });

  const Staged offset = work_.mean(scaled, samples);
  const Staged tilt = work_.mean(work_.product(scaled, standard), samples);
  const Staged grad_input = work_.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t sample = samples.of(i);
        return r[sample] * (scaled[i] - offset[sample] - (standard[i] * tilt[sample]));
      });
  const Staged grad_weight = work_.sum(work_.product(g, standard), features);
  return outputs_of(work_.output(grad_input, input_.shape),
                    work_.output(grad_weight, parameters, dtype_),
                    work_.output(work_.sum(g, features), parameters, dtype_));
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
