// Connectionist temporal classification: the negative log-likelihood of all alignments of a target.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <variant>
#include <vector>

#include "reference_impl/ops/loss/loss.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

using SequenceLengths = std::variant<Integers, Tensor>;

template <>
struct Reader<SequenceLengths> {
  static constexpr std::string_view kTypes = "int[]|Tensor";
  static constexpr bool kIsOptional = false;
  static SequenceLengths read(const Value& value) {
    if (value.is<Tensor>()) return value.as<Tensor>();
    return Reader<Integers>::read(value);
  }
};

namespace {

Integers read_lengths(const SequenceLengths& given, std::int64_t batch) {
  Integers lengths;
  if (const auto* tensor = std::get_if<Tensor>(&given)) {
    require(is_integral(tensor->dtype), "the lengths are not integers");
    presume(tensor->rank() <= 1 && tensor->dtype != DType::Bool);
    if (tensor->numel() > kMaxElements) decline("the call is too much work");
    const View view = Operand(*tensor).host_view();
    for (const Index& at : EachIndex(view)) lengths.push_back(view[at].integer());
  } else {
    lengths = std::get<Integers>(given);
  }
  require(std::ssize(lengths) == batch, "there is not one length for each sequence");
  for (const std::int64_t length : lengths) require(length >= 0, "a length is negative");
  return lengths;
}

/// The labels of each sequence, with a blank before, between and after them.
std::vector<Integers> extend_targets(const Tensor& targets, const Integers& lengths,
                                     std::int64_t classes, std::int64_t blank) {
  if (targets.dtype != DType::Int64 && targets.dtype != DType::Int32) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  require(targets.rank() == 1 || targets.rank() == 2, "the targets have the wrong rank");
  const bool is_padded = targets.rank() == 2;
  require(!is_padded || targets.shape[0] == std::ssize(lengths),
          "there is not one target for each sequence");
  if (targets.numel() > kMaxElements) decline("the call is too much work");
  const View labels = Operand(targets).host_view();
  std::vector<Integers> extended_targets;
  std::int64_t first = 0;
  for (const std::int64_t length : lengths) {
    require(length <= (is_padded ? targets.shape[1] : targets.numel() - first),
            "the target lengths do not fit the targets");
    Integers& extended = extended_targets.emplace_back((2 * length) + 1, blank);
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t label = labels.flat(first + i).integer();
      require(0 <= label && label < classes, "a target is not a class");
      presume(label != blank);
      extended[(2 * i) + 1] = label;
    }
    first += is_padded ? targets.shape[1] : length;
  }
  require(first == targets.numel(), "the target lengths do not fit the targets");
  return extended_targets;
}

/// log(eᵃ + eᵇ), which moves no further than the larger of its arguments' errors.
ATENFUZZ_OUT_OF_LINE Element log_of_sum(const Element& a, const Element& b) {
  if (!a.is_known() || !b.is_known()) return unknown(a, b);
  const Element greater = maximum(a, b);
  if (!a.is_finite() || !b.is_finite()) return greater;
  const double value = greater.real() + std::log1p(std::exp(-std::fabs(a.real() - b.real())));
  return rounded(a.dtype, value, std::max(a.error, b.error) + (8 * epsilon(a.dtype)), 1);
}

/// The likelihood of each prefix of the extended target is carried from one time to the next.
Staged log_likelihood(Call& call, Workspace& work, const View& log_probs, std::int64_t sequence,
                      std::int64_t length, const Integers& extended) {
  const DType dtype = work.dtype();
  const std::int64_t count = std::ssize(extended);
  const std::int64_t* labels = call.device().input(std::span(extended));
  Staged prefixes = work.map(
      count, ATENFUZZ_KERNEL(std::int64_t i) { return exact(dtype, i == 0 ? 0 : -HUGE_VAL); });
  for (std::int64_t time = 0; time < length; ++time) {
    const Staged before = prefixes;
    prefixes = work.map(
        count, ATENFUZZ_KERNEL(std::int64_t i) {
          Element reached = i > 0 ? log_of_sum(before[i], before[i - 1]) : before[i];
          // The blank between two labels may be left out, unless they are the same.
          if (i > 1 && labels[i] != labels[i - 2]) reached = log_of_sum(reached, before[i - 2]);
          const Element score = log_probs[{time, sequence, labels[i]}];
          // An infinity is no log-probability, and a NaN that no alignment meets need not be read.
          if (score.real() == HUGE_VAL) return unspecified(dtype, Exemption::OutsideDomain);
          if (score.is_nan() && reached.real() == -HUGE_VAL) {
            return unspecified(dtype, Exemption::EvaluationOrder);
          }
          return reached + score;
        });
  }
  return work.map(
      1, ATENFUZZ_KERNEL(std::int64_t) {
        return count > 1 ? log_of_sum(prefixes[count - 1], prefixes[count - 2]) : prefixes[0];
      });
}

struct AlignedSequence {
  Staged log_likelihood;
  std::int64_t target_length;
};

/// The loss of each sequence. `infinite` stands for that of one with no alignment.
Staged alignment_losses(Call& call, Workspace& work, const Tensor& log_probs, const Tensor& targets,
                        const SequenceLengths& input_lengths, const SequenceLengths& target_lengths,
                        std::int64_t blank, const Element& infinite, bool per_label) {
  require(log_probs.rank() == 3, "log_probs has the wrong rank");
  require(0 <= blank && blank < log_probs.shape[2], "blank is not a class");
  if (log_probs.numel() == 0) call.may_reject(Exemption::DeliberateCheck);
  const Integers lengths = read_lengths(input_lengths, log_probs.shape[1]);
  const std::vector<Integers> extended_targets = extend_targets(
      targets, read_lengths(target_lengths, log_probs.shape[1]), log_probs.shape[2], blank);
  if (log_probs.shape[0] * (targets.numel() + std::ssize(lengths)) > kMaxElements / 4) {
    decline("the call is too much work");
  }
  const View scores = call.view(log_probs);
  std::vector<AlignedSequence> sequences;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    require(lengths[i] <= log_probs.shape[0], "an input length is more than log_probs has");
    sequences.push_back({log_likelihood(call, work, scores, i, lengths[i], extended_targets[i]),
                         std::ssize(extended_targets[i]) / 2});
  }
  const AlignedSequence* table = call.device().input(std::span<const AlignedSequence>(sequences));
  return work.map(
      std::ssize(sequences), ATENFUZZ_KERNEL(std::int64_t i) {
        const Element loss = -table[i].log_likelihood[0];
        if (loss.real() == HUGE_VAL) return infinite;
        // LossCTC.cpp divides the loss of an empty target by one.
        const std::int64_t labels = table[i].target_length;
        return per_label && labels > 1 ? loss / count_in(loss.dtype, labels) : loss;
      });
}

ExpectedTensor ctc_loss(Call& call, Tensor log_probs, const Tensor& targets,
                        const SequenceLengths& input_lengths, const SequenceLengths& target_lengths,
                        std::int64_t blank, std::int64_t reduction, bool zero_infinity) {
  const bool is_batched = log_probs.rank() != 2 || call.release() < Release{1, 11, 0};
  if (!is_batched) {
    log_probs.shape.insert(log_probs.shape.begin() + 1, 1);
    log_probs.strides.insert(log_probs.strides.begin() + 1, 0);
  }
  Workspace work(call, floating_dtype(log_probs));
  const Staged losses =
      alignment_losses(call, work, log_probs, targets, input_lengths, target_lengths, blank,
                       exact(work.dtype(), zero_infinity ? 0 : HUGE_VAL),
                       loss_reduction(reduction) == LossReduction::Mean);
  return reduce_losses(work, losses, is_batched ? Shape{losses.count} : Shape{}, reduction);
}

/// It may leave `zero_infinity` to its caller.
Outputs ctc_loss_forward(Call& call, const Tensor& log_probs, const Tensor& targets,
                         const SequenceLengths& input_lengths,
                         const SequenceLengths& target_lengths, std::int64_t blank,
                         bool zero_infinity) {
  Workspace work(call, floating_dtype(log_probs));
  const Element infinite = zero_infinity ? unspecified(work.dtype(), Exemption::UndocumentedCall)
                                         : exact(work.dtype(), HUGE_VAL);
  const Staged losses = alignment_losses(call, work, log_probs, targets, input_lengths,
                                         target_lengths, blank, infinite, false);
  return outputs_of(work.output(losses, {losses.count}), auxiliary_output(work.dtype()));
}

}  // namespace

void define_ctc_loss(Registry& registry) {
  define(registry, "ctc_loss",
         "log_probs targets input_lengths target_lengths blank reduction zero_infinity", ctc_loss);
  define(registry, "_ctc_loss",
         "log_probs targets input_lengths target_lengths blank zero_infinity", ctc_loss_forward);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
