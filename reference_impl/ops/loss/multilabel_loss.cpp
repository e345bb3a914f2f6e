// The hinge loss of samples that have several labels, and its gradient.
#include <cstdint>
#include <vector>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/loss/gradient.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// For each score, how often its sample names its class. A negative label ends a sample's list.
Integers count_labels(Call& call, const Tensor& self, const Tensor& target) {
  require(self.rank() <= 2, "the input has the wrong rank");
  // One sample of one class may have a dimension on one side only.
  presume(self.rank() == target.rank() || self.rank() + target.rank() > 1);
  require(target.shape == self.shape, "the target does not have the input's shape");
  if (target.dtype != DType::Int64) leave_unspecified(Exemption::UndefinedForDType);
  if (target.numel() > kMaxElements) decline("the call is too much work");
  const std::int64_t classes = self.rank() > 0 ? self.shape.back() : 1;
  if (classes == 0) call.may_reject(Exemption::DeliberateCheck);
  const View labels = Operand(target).host_view();
  Integers counts(target.numel());
  for (std::int64_t first = 0; first < target.numel(); first += classes) {
    bool has_ended = false;
    for (std::int64_t i = first; i < first + classes; ++i) {
      const std::int64_t label = labels.flat(i).integer();
      has_ended = has_ended || label < 0;
      require(has_ended || label < classes, "a target is not a class");
      if (label < -1 || label >= classes) call.may_reject(Exemption::DeliberateCheck);
      if (!has_ended) ++counts[first + label];
    }
  }
  return counts;
}

/// Each label of a sample is compared with each class that is not one.
struct LabelPairs {
  Staged x;
  const std::int64_t* counts;
  std::int64_t classes;

  /// The sum over the pairs that have the score at `own`, of the hinge or else of its slope.
  /// The latter is divided by the number of classes.
  ATENFUZZ_OUT_OF_LINE Element sum(std::int64_t own, bool of_slopes) const {
    const DType dtype = x[own].dtype;
    const std::int64_t first = own / classes * classes;
    Sum total(dtype);
    for (std::int64_t other = first; other < first + classes; ++other) {
      if ((counts[own] > 0) == (counts[other] > 0)) continue;
      const std::int64_t label = counts[own] > 0 ? own : other;
      const Element& rival = x[own + other - label];
      const Element one = whole(dtype, 1);
      const Element z = either(one - (x[label] - rival), one - x[label] + rival);
      const Element term = of_slopes ? hinge_slope(z) : inexact::positive_part(z);
      for (std::int64_t i = 0; i < counts[label]; ++i) total.include(term);
    }
    return of_slopes ? total.over(classes) : total.result();
  }
};

LabelPairs pair_labels(Call& call, Workspace& work, const Tensor& self, const Integers& counts) {
  return {work.read(self), call.device().input(std::span(counts)),
          self.rank() > 0 ? self.shape.back() : 1};
}

Shape samples_of(const Tensor& self) { return self.rank() == 2 ? Shape{self.shape[0]} : Shape{}; }

ExpectedTensor multilabel_margin_loss(Call& call, const Tensor& self, const Tensor& target,
                                      std::int64_t reduction) {
  const Integers counts = count_labels(call, self, target);
  Workspace work(call, floating_dtype(self));
  const LabelPairs pairs = pair_labels(call, work, self, counts);
  const Staged terms = work.map(
      self.numel(),
      ATENFUZZ_KERNEL(std::int64_t i) {
        return pairs.counts[i] > 0 ? pairs.sum(i, false) : whole(pairs.x[i].dtype, 0);
      },
      pairs.classes);
  const Shape samples = samples_of(self);
  return reduce_losses(work, work.mean(terms, Partition::lines(numel(samples), pairs.classes)),
                       samples, reduction);
}

Outputs multilabel_margin_loss_forward(Call& call, const Tensor& self, const Tensor& target,
                                       std::int64_t reduction) {
  return outputs_of(multilabel_margin_loss(call, self, target, reduction),
                    auxiliary_output(self.dtype));
}

ExpectedTensor multilabel_margin_loss_backward(Call& call, const Tensor& grad_output,
                                               const Tensor& self, const Tensor& target,
                                               std::int64_t reduction, const Tensor& is_target) {
  const Integers counts = trusting_forward([&] { return count_labels(call, self, target); });
  Workspace work(call, floating_dtype(self, grad_output, is_target));
  presume(is_target.shape == self.shape);
  const View marks = Operand(is_target).host_view();
  for (std::int64_t i = 0; i < marks.count(); ++i) {
    presume(marks.flat(i).real() == (counts[i] > 0 ? 1 : 0));
  }
  const LabelPairs pairs = pair_labels(call, work, self, counts);
  const Staged grad = gradient_of_each(work, grad_output, samples_of(self), reduction);
  const Staged gradient = work.map(
      self.numel(),
      ATENFUZZ_KERNEL(std::int64_t i) {
        const Element slope = pairs.sum(i, true);
        return times_slope(grad[i / pairs.classes], pairs.counts[i] > 0 ? -slope : slope);
      },
      pairs.classes);
  return work.output(gradient, self.shape);
}

}  // namespace

void define_multilabel_loss(Registry& registry) {
  define(registry, "multilabel_margin_loss", "self target reduction", multilabel_margin_loss);
  define(registry, "multilabel_margin_loss_forward", "self target reduction",
         multilabel_margin_loss_forward);
  define(registry, "multilabel_margin_loss_backward", "grad_output self target reduction is_target",
         multilabel_margin_loss_backward, Writes::Contiguous);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
