// The losses that compare two or three inputs with each other.
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/ops/loss/loss.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor margin_ranking_loss(Call& call, const Tensor& input1, const Tensor& input2,
                                   const Tensor& target, double margin, std::int64_t reduction) {
  floating_dtype(input1, input2);
  Workspace work(call, labelled_dtype(call, input1, target));
  const std::optional<Shape> pairs = broadcast(input1.shape, input2.shape);
  const std::optional<Shape> shape = pairs ? broadcast(*pairs, target.shape) : std::nullopt;
  require(shape.has_value(), "the inputs and the target do not broadcast");
  if (input1.shape != target.shape || input2.shape != target.shape) {
    call.may_reject(Exemption::UndocumentedCall);
  }
  const Staged a = work.read(input1, *shape);
  const Staged b = work.read(input2, *shape);
  const Staged y = work.read(target, *shape);
  const Element gap = real_in(work.dtype(), margin);
  const Staged losses = work.map(
      y.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return inexact::positive_part(gap - (y[i] * (a[i] - b[i])));
      });
  return reduce_losses(work, losses, *shape, reduction);
}

/// The shape of the losses, for inputs of one shape that hold a vector for each sample.
Shape samples_of(Call& call, const Tensor& input) {
  // Until 1.11 there was one batch dimension.
  presume(input.rank() == 2 || (input.rank() > 0 && call.release() >= Release{1, 11, 0}));
  return {input.shape.begin(), input.shape.end() - 1};
}

ExpectedTensor cosine_embedding_loss(Call& call, const Tensor& input1, const Tensor& input2,
                                     const Tensor& target, double margin, std::int64_t reduction) {
  floating_dtype(input1, input2);
  Workspace work(call, labelled_dtype(call, input1, target));
  presume(input1.rank() <= 2 && input1.shape == input2.shape &&
          target.shape == samples_of(call, input1));
  const Partition vectors = Partition::lines(input1.shape, input1.rank() - 1);
  const Staged a = work.read(input1);
  const Staged b = work.read(input2);
  const Staged y = work.read(target);
  const Staged ab = work.sum(work.product(a, b), vectors);
  const Staged aa = work.sum(work.product(a, a), vectors);
  const Staged bb = work.sum(work.product(b, b), vectors);
  const Element gap = real_in(work.dtype(), margin);
  const Staged losses = work.map(
      y.count, ATENFUZZ_KERNEL(std::int64_t i) {
        // A vector of zeros has no direction, and something small may be added to give it a length.
        constexpr double kGuard = 2e-12;
        const Element cosine = ab[i] / inexact::sqrt(inexact::widened(aa[i], kGuard) *
                                                     inexact::widened(bb[i], kGuard));
        return by_label(y[i], whole(gap.dtype, 1) - cosine, inexact::positive_part(cosine - gap));
      });
  return reduce_losses(work, losses, target.shape, reduction);
}

/// ‖a - b + eps‖ₚ, as in torch.nn.PairwiseDistance.
Staged pairwise_distances(Workspace& work, const Staged& a, const Staged& b,
                          const Partition& vectors, double p, double eps) {
  const Element shift = real_in(work.dtype(), eps);
  const Staged powers = work.map(
      a.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return inexact::power(inexact::abs(a[i] - b[i] + shift), p);
      });
  const Staged total = work.sum(powers, vectors);
  return work.map(
      total.count, ATENFUZZ_KERNEL(std::int64_t i) { return inexact::power(total[i], 1 / p); });
}

ExpectedTensor triplet_margin_loss(Call& call, const Tensor& anchor, const Tensor& positive,
                                   const Tensor& negative, double margin, double p, double eps,
                                   bool swap, std::int64_t reduction) {
  Workspace work(call, floating_dtype(anchor, positive, negative));
  presume(anchor.shape == positive.shape && anchor.shape == negative.shape);
  // torch.nn.TripletMarginLoss takes the degree of a norm, and a positive margin.
  presume(0 < p && std::isfinite(p));
  if (!(margin > 0)) call.may_reject(Exemption::DeliberateCheck);
  const Shape shape = samples_of(call, anchor);
  const Partition vectors = Partition::lines(anchor.shape, anchor.rank() - 1);
  const Staged a = work.read(anchor);
  const Staged like = work.read(positive);
  const Staged unlike = work.read(negative);
  const Staged near = pairwise_distances(work, a, like, vectors, p, eps);
  const Staged far = pairwise_distances(work, a, unlike, vectors, p, eps);
  const Staged swapped = swap ? pairwise_distances(work, like, unlike, vectors, p, eps) : far;
  const Element gap = real_in(work.dtype(), margin);
  const Staged losses = work.map(
      near.count, ATENFUZZ_KERNEL(std::int64_t i) {
        return inexact::positive_part(gap + near[i] - inexact::min(far[i], swapped[i]));
      });
  return reduce_losses(work, losses, shape, reduction);
}

}  // namespace

void define_ranking_loss(Registry& registry) {
  constexpr std::string_view kPair = "input1 input2 target margin reduction";
  define(registry, "margin_ranking_loss", kPair, margin_ranking_loss);
  define(registry, "cosine_embedding_loss", kPair, cosine_embedding_loss);
  define(registry, "triplet_margin_loss", "anchor positive negative margin p eps swap reduction",
         triplet_margin_loss);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
