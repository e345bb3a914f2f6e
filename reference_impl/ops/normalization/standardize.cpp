#include "reference_impl/ops/normalization/standardize.hpp"

#include <cfloat>
#include <cmath>

#include "reference_impl/ops/normalization/inexact.hpp"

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
  const Staged x = x_;
  const Partition samples = samples_;
  const Staged average = work_.mean(x, samples);
  const Staged mean = work_.map(
      average.count, ATENFUZZ_KERNEL(std::int64_t i) {
        // Welford's method makes a NaN of an infinity.
        if (!std::isinf(average[i].real())) return average[i];
        return unspecified(average[i].dtype, Exemption::EvaluationOrder);
      });
  // The variance may be taken as E[x²] - E[x]², in float or better.
  const double cancellation = static_cast<double>(samples.size() + 2) *
                              (work_.dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
  const Staged squares = work_.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const Element deviation = x[i] - mean[samples.of(i)];
        return inexact::widened(deviation * deviation, cancellation * x[i].real() * x[i].real());
      });
  return {mean, work_.mean(squares, samples)};
}

Staged Standardizer::reciprocal_deviation(const Staged& variance, double eps) {
  presume(eps >= 0);
  const Element floor = real_in(work_.dtype(), eps);
  return work_.map(
      variance.count,
      ATENFUZZ_KERNEL(std::int64_t i) { return inexact::rsqrt(variance[i] + floor); });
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
        // The statistics are often folded into one slope and one intercept.
        const Element slope = rstd[sample] * w[feature];
        return either(((x[i] - mean[sample]) * rstd[sample] * w[feature]) + b[feature],
                      (x[i] * slope) + (b[feature] - (mean[sample] * slope)));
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
  for (const Tensor& tensor : {grad_out, input_, mean, rstd, weight.value_or(mean)}) {
    presume_moderate(tensor);
  }
  const Staged x = x_;
  const Staged g = work_.read(grad_out);
  const Staged w = read_parameter(weight, 1);
  const Staged m = work_.read(mean);
  const Staged r = work_.read(rstd);
  const Partition samples = samples_;
  const Partition features = features_;
  // The mean may be subtracted only after the sums are taken.
  const double cancellation =
      static_cast<double>(std::max(samples.size(), features.size()) + 2) * epsilon(work_.dtype());
  const Staged standard = work_.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t sample = samples.of(i);
        const double size = x[i].magnitude() + m[sample].magnitude();
        return inexact::widened(x[i] - m[sample], cancellation * size) * r[sample];
      });
  const Staged scaled =
      work_.map(x.count, ATENFUZZ_KERNEL(std::int64_t i) { return g[i] * w[features.of(i)]; });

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
