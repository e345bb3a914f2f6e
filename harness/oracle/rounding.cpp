#include "harness/oracle/rounding.hpp"

#include <algorithm>

#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

const Tensor* tensor_like(const ProgramResult& result, const ProgramResults& among) {
  const ProgramResult* found = counterpart_of(result, among);
  const Tensor* tensor = found != nullptr ? found->value.get_if<Tensor>() : nullptr;
  const auto& own = result.value.as<Tensor>();
  const bool fits = tensor != nullptr && tensor->shape == own.shape &&
                    category(tensor->dtype) == category(own.dtype);
  return fits ? tensor : nullptr;
}

List values_in(const Snapshot& snapshot) {
  List values;
  for (const auto& row : snapshot.rows) {
    for (const ObservedTensor& observed : row) values.push_back(observed.value);
  }
  return values;
}

}  // namespace

Rounding::Rounding(const Case& program, const List& seen, const Method& method)
    : is_elementwise_(method.is_elementwise),
      margin_(method.margin),
      least_size_(method.least_size) {
  constexpr int kNudges = 6;
  DType coarsest = coarsest_dtype(program);
  for_each_tensor(seen, [&](const Tensor& tensor) {
    if (!is_integral(tensor.dtype) && epsilon(tensor.dtype) > epsilon(coarsest))
      coarsest = tensor.dtype;
    terms_ = std::max(terms_, static_cast<double>(tensor.numel()));
  });
  epsilon_ = epsilon(coarsest);
  precise_ = method.run(in_double_precision(program));
  for (int pattern = 0; method.nudge && pattern < kNudges; ++pattern)
    nudged_.push_back(method.run(method.nudge(program, epsilon_, pattern)));
  if (method.skips_refusals)
    std::erase_if(nudged_, [](const ProgramResults& run) { return run.empty(); });
}

Rounding::Rounding(const EagerRun& eager)
    : Rounding(eager.test_case, values_in(eager.observed.after),
               {.run = std::bind_front(&EagerRun::run_other, &eager),
                .nudge = nudged<Case>,
                .is_elementwise = std::ranges::all_of(eager.test_case.calls,
                                                      &Schema::is_elementwise, &Call::schema)}) {}

std::vector<double> Rounding::allowances(const ProgramResult& result, const Tensor* precise) const {
  // The roundings of a long sum add up, in one order and not in another.
  constexpr double kMostDrift = 1e-4;
  const double drift =
      is_elementwise_ ? epsilon_ : std::max(epsilon_, std::min(kMostDrift, epsilon_ * terms_ / 8));
  const auto& own = result.value.as<Tensor>();
  std::vector<const Tensor*> others = {precise != nullptr ? precise : &own};
  for (const ProgramResults& run : nudged_) others.push_back(tensor_like(result, run));
  std::vector<double> allowed(own.numel());
  double greatest = 0;
  for (std::int64_t i = 0; i < own.numel(); ++i) {
    double change = 0;
    for (const Tensor* other : others) {
      change = std::max(change,
                        other == nullptr ? INFINITY : distance(own.dtype, own.at(i), other->at(i)));
    }
    if (is_integral(own.dtype)) {
      change = change > 0 ? INFINITY : 0;
    } else if (is_finite(own.dtype, own.at(i))) {
      // An intermediate near one, as in 1 - cos(x), is rounded whatever the result's size.
      change = std::max(change, drift * std::max(least_size_, magnitude(own.dtype, own.at(i))));
    }
    allowed[i] = margin_ * change;
    if (std::isfinite(allowed[i]) || is_integral(own.dtype))
      greatest = std::max(greatest, allowed[i]);
  }
  // An algorithm may spread the error of one element over all the others.
  for (double& one : allowed) one = std::max(one, is_elementwise_ ? 0 : greatest);
  return allowed;
}

std::optional<Rounding::Unexplained> Rounding::first_unexplained(
    const ProgramResult& result, const Tensor& actual,
    std::span<const std::int64_t> differing) const {
  const auto& own = result.value.as<Tensor>();
  const Tensor* precise = tensor_like(result, precise_);
  const std::vector<double> allowed = allowances(result, precise);
  const Tensor rounded = precise != nullptr ? with_dtype(*precise, own.dtype) : own;
  for (const std::int64_t i : differing) {
    const double error = std::min(distance(own.dtype, actual.at(i), rounded.at(i)),
                                  distance(own.dtype, actual.at(i), own.at(i)));
    if (error > allowed[i])
      return Unexplained{i, precise != nullptr ? std::optional(precise->at(i)) : std::nullopt};
  }
  return std::nullopt;
}

std::vector<std::int64_t> differing_elements(const Tensor& own, const Tensor& right,
                                             Closeness closeness) {
  const DType dtype = own.dtype;
  std::vector<std::int64_t> differing;
  if (own.data == right.data) return differing;
  for (std::int64_t i = 0, count = own.numel(); i < count; ++i) {
    const double apart = distance(dtype, own.at(i), right.at(i));
    if (apart != 0 && !are_alike_and_not_finite(dtype, own.at(i), right.at(i)) &&
        (!std::isfinite(apart) || apart > closeness.around(magnitude(dtype, right.at(i)))))
      differing.push_back(i);
  }
  return differing;
}

}  // namespace atenfuzz
