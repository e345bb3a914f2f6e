// The losses of a classifier, whose input has a score for each class.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/loss/loss.hpp"
#include "reference_impl/ops/normalization/softmax.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Scores of shape `[class]` or `[batch, class, ...]`, and the weights of the classes.
struct Classified {
  Workspace work;
  Shape samples;
  Partition lines;    // the scores of one sample
  Partition classes;  // the scores of one class
  Staged scores;
  Staged weights;

  Classified(Call& call, const Tensor& self, const OptionalTensor& weight)
      : work(call, floating_dtype(self, weight)),
        samples(self.shape),
        lines(Partition::lines(self.shape, class_dim(self))),
        classes(Partition::slices(self.shape, class_dim(self))),
        scores(work.read(self)) {
    samples.erase(samples.begin() + class_dim(self));
    require(!weight || weight->numel() == lines.size(),
            "the weight does not have one element for each class");
    presume(!weight || weight->rank() == 1);
    weights = work.read(weight, Shape{lines.size()}, 1);
    // A sample needed a batch until 1.10.
    if (self.rank() == 1 && call.release() < Release{1, 10, 0}) {
      call.may_reject(Exemption::DeliberateCheck);
    }
  }

  static int class_dim(const Tensor& self) {
    require(self.rank() > 0, "the input has no classes");
    return self.rank() > 1 ? 1 : 0;
  }
};

/// A class for each sample.
View read_labels(Call& call, const Classified& input, const Tensor& target,
                 std::optional<std::int64_t> ignore_index) {
  // One sample may be given a vector of one label.
  presume(!input.samples.empty() || target.rank() != 1);
  require(target.shape == input.samples, "the target does not have one class for each sample");
  if (category(target.dtype) != Category::Integer) leave_unspecified(Exemption::UndefinedForDType);
  if (target.dtype != DType::Int64) call.may_reject(Exemption::UndefinedForDType);
  const auto is_class = [&](const Element& label) {
    return label.integer() == ignore_index ||
           (0 <= label.integer() && label.integer() < input.lines.size());
  };
  require(holds_throughout(target, is_class), "a target is not a class");
  return call.view(target);
}

/// The sum over a batch. ATen's LossNLL.cpp means to keep it in the dtype, and stable, by adding in
/// cascades of 16 terms: so a few roundings are allowed, but not one for each term.
Staged cascade_sum(Workspace& work, const Staged& terms) {
  const DType dtype = work.dtype();
  const double roundings = std::min(static_cast<double>(terms.count), 16.0);
  return work.map(
      1, ATENFUZZ_KERNEL(std::int64_t) {
        Sum sum(dtype);
        for (std::int64_t i = 0; i < terms.count; ++i) {
          sum.include(
              inexact::widened(terms[i], roundings * epsilon(dtype) / 2 * terms[i].magnitude()));
        }
        return sum.result();
      });
}

/// The loss and the total weight, from log-probabilities. `smoothing` is the share of each label
/// that is spread over all classes.
Outputs negative_log_likelihood(Call& call, Classified& input, const Tensor& target,
                                std::int64_t reduction, std::int64_t ignore_index,
                                double smoothing) {
  Workspace& work = input.work;
  const DType dtype = work.dtype();
  const View labels = read_labels(call, input, target, ignore_index);
  const Partition lines = input.lines;
  const Staged x = input.scores;
  const Staged w = input.weights;
  const Staged weights = work.map(
      lines.count(), ATENFUZZ_KERNEL(std::int64_t sample) {
        const std::int64_t label = labels.flat(sample).integer();
        return label == ignore_index ? whole(dtype, 0) : w[label];
      });
  const Staged losses = work.map(
      lines.count(), ATENFUZZ_KERNEL(std::int64_t sample) {
        const std::int64_t label = labels.flat(sample).integer();
        if (label == ignore_index) return whole(dtype, 0);
        const Element own = -w[label] * x[lines.member(sample, label)];
        if (smoothing == 0) return own;
        Sum all(dtype);
        for (std::int64_t i = 0; i < lines.size(); ++i)
          all.include(-w[i] * x[lines.member(sample, i)]);
        return (real_in(dtype, 1 - smoothing) * own) +
               (real_in(dtype, smoothing) / count_in(dtype, lines.size()) * all.result());
      });

  const Staged total = cascade_sum(work, weights);
  if (loss_reduction(reduction) == LossReduction::None) {
    return outputs_of(work.output(losses, input.samples), auxiliary_output(dtype));
  }
  const ExpectedTensor total_weight = work.output(total, {});
  const Staged sum = cascade_sum(work, losses);
  if (loss_reduction(reduction) == LossReduction::Sum) {
    return outputs_of(work.output(sum, {}), total_weight);
  }
  const Staged mean = work.map(
      1, ATENFUZZ_KERNEL(std::int64_t) {
        // The two parts of a smoothed loss may be divided apart.
        if (total[0].is_zero() && smoothing > 0)
          return unspecified(dtype, Exemption::EvaluationOrder);
        return sum[0] / total[0];
      });
  return outputs_of(work.output(mean, {}), total_weight);
}

template <int LowestRank, int HighestRank>
Outputs nll_loss_forward(Call& call, const Tensor& self, const Tensor& target,
                         const OptionalTensor& weight, std::int64_t reduction,
                         std::int64_t ignore_index) {
  require(LowestRank <= self.rank() && self.rank() <= HighestRank, "the input has the wrong rank");
  Classified input(call, self, weight);
  return negative_log_likelihood(call, input, target, reduction, ignore_index, 0);
}

template <int LowestRank, int HighestRank>
ExpectedTensor nll_loss(Call& call, const Tensor& self, const Tensor& target,
                        const OptionalTensor& weight, std::int64_t reduction,
                        std::int64_t ignore_index) {
  return nll_loss_forward<LowestRank, HighestRank>(call, self, target, weight, reduction,
                                                   ignore_index)
      .tensors[0];
}

ExpectedTensor cross_entropy_loss(Call& call, const Tensor& self, const Tensor& target,
                                  const OptionalTensor& weight, std::int64_t reduction,
                                  std::int64_t ignore_index,
                                  std::optional<double> label_smoothing) {
  const double smoothing = label_smoothing.value_or(0);
  presume(smoothing >= 0);
  require(smoothing <= 1, "label_smoothing is more than 1");
  Classified input(call, self, weight);
  // There is no distribution over no classes.
  presume(input.classes.count() > 0 || (smoothing == 0 && target.shape != self.shape));
  Workspace& work = input.work;
  input.scores = softmax_of(work, Softmax::Log, input.scores, input.lines);
  // Targets that are probabilities came with label_smoothing, in 1.10.
  if (target.shape != self.shape || !label_smoothing) {
    return negative_log_likelihood(call, input, target, reduction, ignore_index, smoothing)
        .tensors[0];
  }

  const DType dtype = floating_dtype(self, target);
  if (ignore_index >= 0) call.may_reject(Exemption::DeliberateCheck);
  const Partition classes = input.classes;
  const Staged x = input.scores;
  const Staged w = input.weights;
  const Staged y = work.read(target);
  const Element kept = real_in(dtype, 1 - smoothing);
  const Element spread = real_in(dtype, smoothing) / count_in(dtype, classes.count());
  const Staged terms = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return -x[i] * (smoothing == 0 ? y[i] : (kept * y[i]) + spread) * w[classes.of(i)];
      });
  return reduce_losses(work, work.sum(terms, input.lines), input.samples, reduction);
}

ExpectedTensor multi_margin_loss(Call& call, const Tensor& self, const Tensor& target,
                                 const Scalar& p, const Scalar& margin,
                                 const OptionalTensor& weight, std::int64_t reduction) {
  presume(self.rank() > 0 && p.dtype == DType::Int64 && !is_complex(margin.dtype));
  require(self.rank() <= 2, "the input has the wrong rank");
  const std::int64_t degree = p.item().integer();
  require(degree == 1 || degree == 2, "p is not 1 or 2");
  Classified input(call, self, weight);
  // A batch of one may be given a zero-dim label.
  presume(input.samples != Shape{1} || target.rank() != 0);
  may_refuse_empty(call, self.shape, self.rank() - 1);
  call.may_reject_unless_fits(margin, self.dtype);
  const View labels = read_labels(call, input, target, std::nullopt);
  const Partition lines = input.lines;
  const Partition classes = input.classes;
  const Staged x = input.scores;
  const Staged w = input.weights;
  const Element gap = convert(margin.item(), self.dtype);
  const Staged terms = input.work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t label = labels.flat(lines.of(i)).integer();
        if (label == classes.of(i)) return whole(gap.dtype, 0);
        const Element z = inexact::positive_part(gap - x[lines.member(lines.of(i), label)] + x[i]);
        const Element term = w[label] * (degree == 1 ? z : z * z);
        // A term that is not positive may be skipped.
        return z.is_zero() ? either(z, term) : term;
      });
  return reduce_losses(input.work, input.work.mean(terms, lines), input.samples, reduction);
}

}  // namespace

void define_class_loss(Registry& registry) {
  constexpr std::string_view kLikelihood = "self target weight reduction ignore_index";
  define(registry, "nll_loss", kLikelihood, nll_loss<1, 2>);
  define(registry, "nll_loss2d", kLikelihood, nll_loss<4, 4>);
  define(registry, "nll_loss_nd", kLikelihood, nll_loss<1, kMaxRank>);
  define(registry, "nll_loss_forward", kLikelihood, nll_loss_forward<1, 2>);
  define(registry, "nll_loss2d_forward", kLikelihood, nll_loss_forward<4, 4>);
  define(registry, "cross_entropy_loss",
         "self target weight reduction ignore_index label_smoothing", cross_entropy_loss);
  define(registry, "multi_margin_loss", "self target p margin weight reduction", multi_margin_loss);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
