// The gradients of the losses of a classifier.
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/loss/gradient.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The arguments of the forward call, which has checked them.
struct ClassifiedBatch {
  Workspace work;
  Partition lines;    // the scores of one sample
  Partition classes;  // the scores of one class
  View labels;
  Staged weights;

  ClassifiedBatch(Call& call, const Tensor& grad_output, const Tensor& self, const Tensor& target,
                  const OptionalTensor& weight, std::optional<std::int64_t> ignore_index)
      : work(call, floating_dtype(self, grad_output, weight)),
        lines(Partition::lines(self.shape, self.rank() > 1 ? 1 : 0)),
        classes(Partition::slices(self.shape, self.rank() > 1 ? 1 : 0)),
        labels(call.view(target)) {
    Shape samples = self.shape;
    samples.erase(samples.begin() + (self.rank() > 1 ? 1 : 0));
    const Shape each_class{classes.count()};
    const auto is_class = [&](const Element& label) {
      return label.integer() == ignore_index ||
             (0 <= label.integer() && label.integer() < classes.count());
    };
    presume(target.shape == samples && target.dtype == DType::Int64 &&
            holds_throughout(target, is_class) && (!weight || weight->shape == each_class));
    weights = work.read(weight, each_class, 1);
    // A sample needed a batch until 1.10.
    if (self.rank() == 1 && call.release() < Release{1, 10, 0}) {
      call.may_reject(Exemption::DeliberateCheck);
    }
  }
};

ExpectedTensor likelihood_gradient(Call& call, const Tensor& grad_output, const Tensor& self,
                                   const Tensor& target, const OptionalTensor& weight,
                                   std::int64_t reduction, std::int64_t ignore_index,
                                   const Tensor& total_weight) {
  ClassifiedBatch input(call, grad_output, self, target, weight, ignore_index);
  const DType dtype = floating_dtype(self, total_weight);
  presume(total_weight.rank() == 0);
  // Until 1.11 a reduced loss whose weights add up to nothing had no gradient.
  presume(call.release() >= Release{1, 11, 0} || loss_reduction(reduction) == LossReduction::None ||
          Operand(total_weight).item().real() > 0);
  const Staged grad = gradient_of_each(input.work, grad_output, target.shape, reduction,
                                       Operand(total_weight).item());
  const Partition lines = input.lines;
  const Partition classes = input.classes;
  const View labels = input.labels;
  const Staged w = input.weights;
  const Staged gradient = input.work.map(
      self.numel(), ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t label = labels.flat(lines.of(i)).integer();
        if (label != classes.of(i) || label == ignore_index) return whole(dtype, 0);
        return -w[label] * grad[lines.of(i)];
      });
  return input.work.output(gradient, self.shape);
}

template <int LowestRank, int HighestRank>
ExpectedTensor nll_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                 const Tensor& target, const OptionalTensor& weight,
                                 std::int64_t reduction, std::int64_t ignore_index,
                                 const Tensor& total_weight) {
  presume(LowestRank <= self.rank() && self.rank() <= HighestRank);
  return likelihood_gradient(call, grad_output, self, target, weight, reduction, ignore_index,
                             total_weight);
}

ExpectedTensor multi_margin_loss_backward(Call& call, const Tensor& grad_output, const Tensor& self,
                                          const Tensor& target, const Scalar& p,
                                          const Scalar& margin, const OptionalTensor& weight,
                                          std::int64_t reduction) {
  const std::int64_t degree = p.item().integer();
  presume((self.rank() == 1 || self.rank() == 2) && p.dtype == DType::Int64 &&
          (degree == 1 || degree == 2) && !is_complex(margin.dtype));
  ClassifiedBatch input(call, grad_output, self, target, weight, std::nullopt);
  may_refuse_empty(call, self.shape, self.rank() - 1);
  call.may_reject_unless_fits(margin, self.dtype);
  Workspace& work = input.work;
  const Staged grad = gradient_of_each(work, grad_output, target.shape, reduction);
  const Partition lines = input.lines;
  const Partition classes = input.classes;
  const View labels = input.labels;
  const Staged w = input.weights;
  const Staged x = work.read(self);
  const Element gap = convert(margin.item(), self.dtype);
  const Element count = count_in(self.dtype, classes.count());
  const Staged slopes = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t label = labels.flat(lines.of(i)).integer();
        if (label == classes.of(i)) return whole(gap.dtype, 0);
        const Element z = gap - x[lines.member(lines.of(i), label)] + x[i];
        const Element excess = inexact::positive_part(z);
        return times_slope(w[label],
                           (degree == 1 || z.is_nan() ? hinge_slope(z) : excess + excess) / count);
      });
  const Staged totals = work.sum(slopes, lines);
  const Staged gradient = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t sample = lines.of(i);
        const bool is_label = labels.flat(sample).integer() == classes.of(i);
        return times_slope(grad[sample], is_label ? -totals[sample] : slopes[i]);
      });
  return work.output(gradient, self.shape);
}

}  // namespace

void define_class_loss_gradient(Registry& registry) {
  constexpr std::string_view kLikelihood =
      "grad_output self target weight reduction ignore_index total_weight";
  define(registry, "nll_loss_backward", kLikelihood, nll_loss_backward<1, 2>, Writes::Contiguous);
  define(registry, "nll_loss2d_backward", kLikelihood, nll_loss_backward<4, 4>, Writes::Contiguous);
  define(registry, "multi_margin_loss_backward",
         "grad_output self target p margin weight reduction", multi_margin_loss_backward,
         Writes::Contiguous);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
