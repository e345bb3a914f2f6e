// Normalises each channel: over the batch in batch_norm, and over one sample in instance_norm.
#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/normalization/standardize.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Each has one element for each channel.
struct ChannelTensors {
  OptionalTensor weight;
  OptionalTensor bias;
  OptionalTensor running_mean;
  OptionalTensor running_var;

  [[nodiscard]] auto all() const { return std::array{&weight, &bias, &running_mean, &running_var}; }
};

/// The public operators check what the native ones presume.
void check_channels(const Tensor& input, const ChannelTensors& given, bool training) {
  require(input.rank() >= 2, "the input has no channels");
  for (const OptionalTensor* tensor : given.all()) {
    require(!*tensor || (*tensor)->numel() == input.shape[1],
            "a parameter does not have one element for each channel");
  }
  require(training || (given.running_mean && given.running_var),
          "there are no running statistics to evaluate with");
}

/// Training writes to the running statistics while it reads the other arguments.
void presume_apart(const Tensor& running, const Tensor& input, const ChannelTensors& given) {
  bool overlaps = may_overlap(running.shape, running.strides) || may_share_memory(running, input);
  for (const OptionalTensor* other : given.all()) {
    overlaps |= *other && &**other != &running && may_share_memory(running, **other);
  }
  if (overlaps) leave_unspecified(Exemption::OverlappingWrite);
}

bool is_well_formed(const Tensor& input, const ChannelTensors& given, bool training) {
  return input.rank() >= 2 && given.running_mean.has_value() == given.running_var.has_value() &&
         (training || given.running_mean) &&
         std::ranges::all_of(given.all(), [&](const OptionalTensor* tensor) {
           return !*tensor || (*tensor)->shape == Shape{input.shape[1]};
         });
}

DType plan_channels(Call& call, const Tensor& input, const ChannelTensors& given, bool training) {
  presume(is_well_formed(input, given, training));
  if (training && given.running_mean) {
    presume_apart(*given.running_mean, input, given);
    presume_apart(*given.running_var, input, given);
  }
  return statistics_dtype(call, input,
                          {given.weight, given.bias, given.running_mean, given.running_var});
}

ExpectedTensor moving_average(Workspace& work, const Tensor& running, const Staged& observed,
                              double momentum) {
  const Staged old = work.read(running);
  const Element rate = real_in(work.dtype(), momentum);
  const Element rest = whole(work.dtype(), 1) - rate;
  const Staged updated = work.map(
      old.count,
      ATENFUZZ_KERNEL(std::int64_t i) { return (rest * old[i]) + (rate * observed[i]); });
  return work.output(updated, running.shape, running.dtype);
}

/// The result, the saved mean and rstd, and the running statistics afterwards if there are any.
std::vector<ExpectedTensor> normalize_batch(Call& call, const Tensor& input,
                                            const ChannelTensors& given, bool training,
                                            double momentum, double eps) {
  const DType dtype = plan_channels(call, input, given, training);
  const Partition channels = Partition::slices(input.shape, 1);
  Standardizer batch(call, input, dtype, channels, channels);
  Workspace& work = batch.work();
  const Statistics statistics =
      training ? batch.measure()
               : Statistics{work.read(*given.running_mean), work.read(*given.running_var)};
  const Staged rstd = batch.reciprocal_deviation(statistics.variance, eps);
  const auto saved = [&](const Staged& statistic) {
    return training ? batch.saved(statistic, {channels.count()}) : auxiliary_output(dtype);
  };
  std::vector<ExpectedTensor> results{batch.apply(statistics.mean, rstd, given.weight, given.bias),
                                      saved(statistics.mean), saved(rstd)};
  if (!given.running_mean) return results;
  if (!training) {
    results.push_back(call.copy(call.view(*given.running_mean), given.running_mean->shape));
    results.push_back(call.copy(call.view(*given.running_var), given.running_var->shape));
    return results;
  }
  const Staged biased = statistics.variance;
  const DType held = accumulator_dtype(input.dtype);
  const DType stored = input.dtype;
  const Element bessel = count_in(held, channels.size()) / count_in(held, channels.size() - 1);
  const Staged unbiased = work.map(
      biased.count,
      ATENFUZZ_KERNEL(std::int64_t i) { return convert(biased[i] * bessel, stored); });
  results.push_back(moving_average(work, *given.running_mean, statistics.mean, momentum));
  results.push_back(moving_average(work, *given.running_var, unbiased, momentum));
  return results;
}

/// An empty input reads no parameter, so one that does not fit may go unnoticed.
ExpectedTensor without_parameters(Call& call, const Tensor& input) {
  call.may_reject(Exemption::UnusedArgument);
  return allocate(floating_dtype(input), input.shape);
}

ExpectedTensor batch_norm(Call& call, const Tensor& input, const OptionalTensor& weight,
                          const OptionalTensor& bias, const OptionalTensor& running_mean,
                          const OptionalTensor& running_var, bool training, double momentum,
                          double eps, bool /*cudnn_enabled*/) {
  const ChannelTensors given{weight, bias, running_mean, running_var};
  if (input.numel() == 0 && !is_well_formed(input, given, training)) {
    return without_parameters(call, input);
  }
  check_channels(input, given, training);
  return normalize_batch(call, input, given, training, momentum, eps)[0];
}

/// What a native form does with the running statistics that it updates.
enum class Running : std::uint8_t { Hides, Writes, Returns };

template <Running Form>
Outputs native_batch_norm(Call& call, const Tensor& input, const OptionalTensor& weight,
                          const OptionalTensor& bias, const OptionalTensor& running_mean,
                          const OptionalTensor& running_var, bool training, double momentum,
                          double eps) {
  if (input.numel() == 0 && training) call.may_reject(Exemption::DeliberateCheck);
  may_refuse_half_statistics(call, input);
  Outputs outputs;
  std::vector<ExpectedTensor>& all = outputs.tensors;
  all = normalize_batch(call, input, {weight, bias, running_mean, running_var}, training, momentum,
                        eps);
  if (Form == Running::Hides) all.resize(3);
  if (Form == Running::Writes) std::ranges::rotate(all, all.begin() + 3);
  return outputs;
}

ExpectedTensor instance_norm(Call& call, const Tensor& input, const OptionalTensor& weight,
                             const OptionalTensor& bias, const OptionalTensor& running_mean,
                             const OptionalTensor& running_var, bool use_input_stats,
                             double momentum, double eps, bool /*cudnn_enabled*/) {
  const ChannelTensors given{weight, bias, running_mean, running_var};
  if (input.numel() == 0 && !is_well_formed(input, given, use_input_stats)) {
    return without_parameters(call, input);
  }
  check_channels(input, given, use_input_stats);
  if (!use_input_stats) return normalize_batch(call, input, given, false, momentum, eps)[0];
  const Shape shape = input.shape;
  const DType dtype = plan_channels(call, input, given, true);
  const Partition planes = Partition::lines(shape[0] * shape[1], numel(Sizes(shape).subspan(2)));
  return Standardizer(call, input, dtype, planes, Partition::slices(shape, 1))
      .forward(weight, bias, eps, {planes.count()})
      .tensors[0];
}

}  // namespace

void define_batch_norm(Registry& registry) {
  constexpr std::string_view kPublic =
      "input weight bias running_mean running_var training|use_input_stats momentum eps "
      "cudnn_enabled";
  define(registry, "batch_norm", kPublic, batch_norm);
  define(registry, "instance_norm", kPublic, instance_norm);
  constexpr std::string_view kNative =
      "input weight bias running_mean running_var training momentum eps";
  define(registry, "native_batch_norm", kNative, native_batch_norm<Running::Hides>);
  define(registry, "_native_batch_norm_legit", kNative, native_batch_norm<Running::Writes>,
         Writes::AfterUpdates);
  define(registry, "_native_batch_norm_legit_functional", kNative,
         native_batch_norm<Running::Returns>);
  define(registry, "_native_batch_norm_legit_no_training", kNative,
         native_batch_norm<Running::Hides>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
