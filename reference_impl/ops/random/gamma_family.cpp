// The samplers behind torch.distributions' Gamma, Dirichlet and Binomial. Those classes validate
// the parameters, so a sampler may draw anything for one that is outside its domain.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "reference_impl/ops/random/sample.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

bool is_concentration(double alpha) { return alpha > 0 && alpha < 0x1p15; }

Outputs standard_gamma(Call& /*call*/, const Tensor& self) {
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const View alphas = parameter_view(self, self.shape);
  return sample(Blank(self), [alphas](const Index& at) {
    const double alpha = alphas[at].real();
    if (!is_concentration(alpha)) return Support{std::nan("")};
    // A draw is further from the mean less often than once in 10^22 times.
    const double spread = 60 + (12 * std::sqrt(alpha));
    return Support{std::max(0.0, alpha - spread), alpha + spread};
  });
}

/// Each line along the last dimension is a point of the simplex.
Outputs sample_dirichlet(Call& /*call*/, const Tensor& self) {
  if (!is_floating(self.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  const View alphas = parameter_view(self, self.shape);
  Outputs outputs = outputs_of(drawn(Blank(self)));
  outputs.check = [alphas](std::span<const Tensor> actual) -> std::optional<Violation> {
    const View shares = Operand(actual[0]).host_view();
    const std::int64_t size = shares.rank == 0 ? 1 : shares.sizes[shares.rank - 1];
    for (std::int64_t first = 0; first < shares.count(); first += size) {
      bool is_defined = true;
      double total = 0;
      for (std::int64_t i = first; i < first + size; ++i) {
        is_defined = is_defined && is_concentration(alphas.flat(i).real());
        total += shares.flat(i).is_negative() ? HUGE_VAL : shares.flat(i).real();
      }
      const double bound = static_cast<double>(size + 2) * epsilon(shares.dtype);
      if (is_defined && !(std::fabs(total - 1) <= bound)) {
        return violation_at("a draw is not a point of the simplex", shares, first);
      }
    }
    return std::nullopt;
  };
  return outputs;
}

Outputs binomial(Call& call, const Tensor& count, const Tensor& prob) {
  if (!is_floating(count.dtype)) leave_unspecified(Exemption::UndefinedForDType);
  if (prob.dtype != count.dtype) leave_unspecified(Exemption::UndocumentedPromotion);
  const std::optional<Shape> shape = broadcast(count.shape, prob.shape);
  require(shape.has_value(), "the shapes do not broadcast");
  if (*shape != count.shape) call.may_reject(Exemption::UndocumentedCall);
  const Blank blank(*shape, count.dtype);
  return sample(blank, [trials = parameter_view(count, *shape),
                        chances = parameter_view(prob, *shape)](const Index& at) {
    const double n = trials[at].real();
    const double p = chances[at].real();
    if (!is_probability(p) || !std::isfinite(n) || n < 0 || !is_whole_number(trials[at])) {
      return Support{std::nan("")};
    }
    return Support{n * std::floor(p), n * std::ceil(p), true};
  });
}

}  // namespace

void define_gamma_family(Registry& registry) {
  define(registry, "_standard_gamma", "self", standard_gamma);
  define(registry, "_sample_dirichlet", "self", sample_dirichlet);
  define(registry, "binomial", "count prob", binomial);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
