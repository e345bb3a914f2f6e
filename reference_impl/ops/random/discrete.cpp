// Draws from distributions over the integers. The rules for their parameters are those of ATen's
// DistributionTemplates.h.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/random/sample.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The integers that a dtype holds with no gaps.
IntegerRange consecutive_integers(DType dtype) {
  if (is_complex(dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (is_integral(dtype)) return integer_range(dtype);
  const std::int64_t limit = std::int64_t{2} << float_format(dtype).fraction_bits;
  return {-limit, limit};
}

/// From `low` to below `high`, or as far as the dtype goes.
Outputs integers_between(Call& call, const Blank& blank, std::int64_t low,
                         const std::optional<std::int64_t>& high) {
  require(!high || low < *high, "the range is empty");
  const IntegerRange held = consecutive_integers(blank.dtype);
  // The lowest int64 alone asks for the whole range of 64 bits.
  const std::int64_t last = high ? *high - 1 : low == INT64_MIN ? INT64_MAX : held.highest;
  if (low < held.lowest || last > held.highest || low > last) {
    call.may_reject(Exemption::ScalarOutOfRange);
  }
  const double highest = low > last ? HUGE_VAL : static_cast<double>(last);
  return sample(blank, Support{static_cast<double>(low), highest, true});
}

Outputs randint(Call& call, const std::optional<std::int64_t>& low, std::int64_t high,
                const Integers& size, const OptionalDType& dtype) {
  // The documented meaning of None is given to it by Python, not by the operator.
  if (!dtype) leave_unspecified(Exemption::UndocumentedCall);
  return integers_between(call, {size, *dtype}, low.value_or(0), high);
}

Outputs randint_like(Call& call, const Tensor& self, const std::optional<std::int64_t>& low,
                     std::int64_t high, const OptionalDType& dtype, const OptionalFormat& format) {
  return integers_between(call, Blank(self, dtype, format), low.value_or(0), high);
}

Outputs random_integers(Call& call, const Tensor& self, const std::optional<std::int64_t>& from,
                        const std::optional<std::int64_t>& to) {
  return integers_between(call, Blank(self), from.value_or(0), to);
}

Outputs bernoulli_like(Call& /*call*/, const Tensor& self, const RealOperand& p) {
  if (is_complex(self.dtype) || !is_floating(p.dtype))
    leave_unspecified(Exemption::UndefinedForDType);
  require(broadcast(self.shape, p.shape) == self.shape, "p does not broadcast to self");
  if (p.is_number() || self.numel() > 0) {
    require_each(p, is_probability, "a probability is not between 0 and 1");
  }
  const View chances = parameter_view(p, self.shape);
  return sample(Blank(self), [chances](const Index& at) {
    return Support{std::floor(chances[at].real()), std::ceil(chances[at].real()), true};
  });
}

Outputs bernoulli(Call& call, const Tensor& self) { return bernoulli_like(call, self, {self}); }

Outputs geometric(Call& /*call*/, const Tensor& self, double p) {
  require(0 < p && p < 1, "p is not strictly between 0 and 1");
  if (self.dtype == DType::Bool) leave_unspecified(Exemption::UndefinedForDType);
  // More trials than this are needed less often than once in 10^22 times.
  const double most = std::ceil(52 / p);
  const bool may_wrap = most > static_cast<double>(consecutive_integers(self.dtype).highest);
  if (may_wrap && is_integral(self.dtype)) return sample(Blank(self), Support{});
  return sample(Blank(self), Support{1, may_wrap ? HUGE_VAL : most, true});
}

Outputs poisson(Call& /*call*/, const Tensor& self) {
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  require_each(self, [](double rate) { return rate >= 0; }, "a rate is negative");
  const View rates = parameter_view(self, self.shape);
  return sample(Blank(self), [rates](const Index& at) {
    const double rate = rates[at].real();
    const double spread =
        rate == 0 ? 0 : 30 + (12 * std::sqrt(rate)) + (rate * epsilon(rates.dtype));
    if (rate + spread > float_format(rates.dtype).largest) return Support{0, HUGE_VAL};
    return Support{std::max(0.0, rate - spread), rate + spread, true};
  });
}

/// Each row of `draws` picks from a row of `choices`, into which `is_possible` is given an index.
std::optional<Violation> check_draws(const View& draws, std::int64_t choices, bool may_repeat,
                                     const std::function<bool(const Index&)>& is_possible) {
  const int last = draws.rank - 1;
  std::vector<std::int64_t> last_drawn(choices, -1);
  for (std::int64_t position = 0; position < draws.count(); ++position) {
    Index at = draws.index(position);
    const std::int64_t row_start = position - at[last];
    const double choice = as_real(draws[at]);
    if (choice != std::floor(choice) || choice < 0 || choice >= static_cast<double>(choices)) {
      return violation_at("an index is out of range", draws, position);
    }
    at[last] = static_cast<std::int64_t>(choice);
    if (std::exchange(last_drawn[at[last]], position) >= row_start && !may_repeat) {
      return violation_at("an index is repeated", draws, position);
    }
    if (!is_possible(at)) return violation_at("an index has no weight", draws, position);
  }
  return std::nullopt;
}

Outputs randperm(Call& call, std::int64_t n, const OptionalDType& dtype) {
  const Blank blank({n}, dtype.value_or(DType::Int64));
  if (blank.dtype == DType::Bool) call.may_reject(Exemption::UndefinedForDType);
  require(n - 1 <= consecutive_integers(blank.dtype).highest, "the dtype cannot hold each index");
  Outputs outputs = outputs_of(drawn(blank));
  outputs.check = [n](std::span<const Tensor> actual) {
    return check_draws(Operand(actual[0]).host_view(), n, false, [](const Index&) { return true; });
  };
  return outputs;
}

/// Whether the weights of each row say which indices can be drawn from it.
Flags rows_with_sure_weights(Call& call, const View& weights, std::int64_t needed) {
  const int last = weights.rank - 1;
  Flags are_sure;
  for (std::int64_t start = 0; start < weights.count(); start += weights.sizes[last]) {
    const Line row = weights.line(weights.index(start), last);
    std::int64_t possible = 0;
    Sum total(weights.dtype);
    for (std::int64_t i = 0; i < row.size; ++i) {
      possible += row[i].is_zero() ? 0 : 1;
      total.include(row[i]);
    }
    require(possible > 0, "the weights of a row are all zero");
    if (possible < needed) call.may_reject(Exemption::OutsideDomain);
    if (!total.result().is_known()) call.may_reject(Exemption::IntermediateOverflow);
    are_sure.push_back(possible >= needed && total.result().is_known());
  }
  return are_sure;
}

Outputs multinomial(Call& call, const Tensor& self, std::int64_t num_samples, bool replacement) {
  require(self.rank() == 1 || self.rank() == 2, "self is neither a vector nor a matrix");
  require(is_floating(self.dtype), "self is not of floats");
  require(num_samples > 0, "no samples are asked for");
  const std::int64_t choices = self.shape.back();
  const bool has_rows = self.rank() == 1 || self.shape[0] > 0;
  require(replacement ? choices > 0 || !has_rows : choices >= num_samples,
          "there are too few categories");
  if (choices > kMaxElements) decline("a shape is too large");
  require_each(
      self, [](double weight) { return 0 <= weight && weight < HUGE_VAL; },
      "a weight is negative or not finite");
  const View weights = parameter_view(self, self.shape);
  const Flags are_sure = rows_with_sure_weights(call, weights, replacement ? 1 : num_samples);

  Shape shape = self.shape;
  shape.back() = num_samples;
  Outputs outputs = outputs_of(drawn({shape, DType::Int64}));
  outputs.check = [=](std::span<const Tensor> actual) {
    return check_draws(Operand(actual[0]).host_view(), choices, replacement, [&](const Index& at) {
      return !weights[at].is_zero() || !are_sure[weights.position(at) / choices];
    });
  };
  return outputs;
}

}  // namespace

void define_discrete(Registry& registry) {
  define(registry, "randint", "low high size dtype", randint, Writes::Factory);
  define(registry, "randint_like", "self low high dtype memory_format", randint_like);
  define(registry, "random", "self from to", random_integers);
  define(registry, "bernoulli", "self", bernoulli);
  define(registry, "bernoulli", "self p", bernoulli_like);
  define(registry, "geometric", "self p", geometric);
  define(registry, "poisson", "self", poisson);
  define(registry, "randperm", "n dtype", randperm, Writes::Factory);
  define(registry, "multinomial", "self num_samples replacement", multinomial);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
