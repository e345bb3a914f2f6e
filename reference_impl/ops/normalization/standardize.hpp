// What the normalisation layers share. They differ only in which elements have their statistics in
// common, and which their weight and bias.
#pragma once

#include <cmath>
#include <initializer_list>

#include "reference_impl/ops/normalization/inexact.hpp"
#include "reference_impl/ops/normalization/workspace.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The dtype of the statistics, which is that of the parameters. A half-precision input may have
/// float32 ones.
DType statistics_dtype(Call& call, const Tensor& input,
                       std::initializer_list<OptionalTensor> parameters);

/// For the native operators, which may be handed tensors for the statistics. With a half-precision
/// input, devices differ in the dtype that those must have.
void may_refuse_half_statistics(Call& call, const Tensor& input);

/// The variance is the biased one, in the dtype of an accumulator.
struct Statistics {
  Staged mean;
  Staged variance;
};

/// The mean square of each part's distances from its own element of `centres`, in the dtype of an
/// accumulator. The error of a centre enters every term, which leaves room for any stable method,
/// but none for E[x²] - E[x]².
Staged mean_squares(Workspace& work, const Staged& x, const Staged& centres,
                    const Partition& parts);

/// 1 / √(square + eps), in `dtype`. No error takes `square` below zero, unless it is there as
/// given.
ATENFUZZ_OUT_OF_LINE inline Element reciprocal_root(const Element& square, const Element& eps,
                                                    DType dtype) {
  const double least = square.is_negative() ? -HUGE_VAL : eps.real() - eps.error;
  const auto root = [least](double t) { return 1 / std::sqrt(t < least ? least : t); };
  return convert(inexact::monotonic(square + eps, 4, root), dtype);
}

class Standardizer {
 public:
  /// Each of `samples` has statistics of its own, and each of `features` a weight and a bias.
  /// `dtype` is theirs, but they may have been rounded to the input's.
  Standardizer(Call& call, const Tensor& input, DType dtype, const Partition& samples,
               const Partition& features);

  Workspace& work() { return work_; }

  /// A statistic, as an output for the backward pass.
  ExpectedTensor saved(const Staged& statistic, const Shape& shape);

  Statistics measure();

  /// 1 / √(variance + eps).
  Staged reciprocal_deviation(const Staged& variance, double eps);

  /// (input - mean) · rstd · weight + bias.
  ExpectedTensor apply(const Staged& mean, const Staged& rstd, const OptionalTensor& weight,
                       const OptionalTensor& bias);

  /// The result from the input's own statistics, then the mean and rstd in a shape of their own.
  Outputs forward(const OptionalTensor& weight, const OptionalTensor& bias, double eps,
                  const Shape& statistics);

  /// The gradients of the input, and of a weight and a bias of shape `parameters`.
  Outputs backward(const Tensor& grad_out, const Tensor& mean, const Tensor& rstd,
                   const OptionalTensor& weight, const Shape& parameters);

 private:
  Staged read_parameter(const OptionalTensor& parameter, int absent);

  const Tensor& input_;
  DType dtype_;
  Workspace work_;
  Staged x_;
  Partition samples_;
  Partition features_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
