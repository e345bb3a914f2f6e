// The losses that compare each element of an input with one of a target.
#include <cstdint>
#include <numbers>

#include "reference_impl/ops/loss/compared.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using inexact::positive_part;

#define ATENFUZZ_LOSS ATENFUZZ_KERNEL(const Element& x, const Element& y)

ExpectedTensor l1_loss(Call& call, const Tensor& self, const Tensor& target,
                       std::int64_t reduction) {
  return of_distance(call, self, target)
      .loss(reduction, ATENFUZZ_LOSS { return inexact::abs(x - y); });
}

ExpectedTensor mse_loss(Call& call, const Tensor& self, const Tensor& target,
                        std::int64_t reduction) {
  return of_distance(call, self, target)
      .loss(reduction, ATENFUZZ_LOSS { return (x - y) * (x - y); });
}

ExpectedTensor smooth_l1_loss(Call& call, const Tensor& self, const Tensor& target,
                              std::int64_t reduction, double beta) {
  require(beta >= 0, "beta is negative");
  Compared pair = of_distance(call, self, target);
  const Element width = real_in(pair.work.dtype(), beta);
  const Element half = exact(pair.work.dtype(), 0.5);
  return pair.loss(
      reduction, ATENFUZZ_LOSS {
        const Element z = inexact::abs(x - y);
        return z < width ? half * z * z / width : z - (half * width);
      });
}

ExpectedTensor huber_loss(Call& call, const Tensor& self, const Tensor& target,
                          std::int64_t reduction, double delta) {
  require(delta > 0, "delta is not positive");
  Compared pair(call, self, target);
  const Element width = real_in(self.dtype, delta);
  const Element half = exact(self.dtype, 0.5);
  return pair.loss(
      reduction, ATENFUZZ_LOSS {
        const Element z = inexact::abs(x - y);
        return z < width ? half * z * z : width * (z - (half * width));
      });
}

ExpectedTensor soft_margin_loss(Call& call, const Tensor& self, const Tensor& target,
                                std::int64_t reduction) {
  return of_one_shape(call, self, target, labelled_dtype(call, self, target))
      .loss(reduction, ATENFUZZ_LOSS { return inexact::softplus(-x * y); });
}

ExpectedTensor hinge_embedding_loss(Call& call, const Tensor& self, const Tensor& target,
                                    double margin, std::int64_t reduction) {
  if (!fits(exact(DType::Float64, margin), self.dtype))
    call.may_reject(Exemption::ScalarOutOfRange);
  return of_one_shape(call, self, target, labelled_dtype(call, self, target))
      .loss(
          reduction,
          ATENFUZZ_LOSS { return by_label(y, x, positive_part(real_in(x.dtype, margin) - x)); });
}

ExpectedTensor kl_div(Call& call, const Tensor& self, const Tensor& target, std::int64_t reduction,
                      bool log_target) {
  return of_one_shape(call, self, target)
      .loss(
          reduction, ATENFUZZ_LOSS {
            if (log_target) return inexact::exp(y) * (y - x);
            if (y.is_zero()) return either(y, y * x);
            if (y.is_negative()) return unspecified(y.dtype, Exemption::OutsideDomain);
            return either(y * (inexact::log(y) - x), (y * inexact::log(y)) - (y * x));
          });
}

ExpectedTensor poisson_nll_loss(Call& call, const Tensor& input, const Tensor& target,
                                bool log_input, bool full, double eps, std::int64_t reduction) {
  return of_one_shape(call, input, target)
      .loss(
          reduction, ATENFUZZ_LOSS {
            const DType dtype = x.dtype;
            const Element loss = log_input ? inexact::exp(x) - (y * x)
                                           : x - (y * inexact::log(x + real_in(dtype, eps)));
            if (!full || y.real() <= 1) return loss;
            // Stirling's approximation of log(y!).
            const Element circle = real_in(dtype, 2 * std::numbers::pi) * y;
            return loss + ((y * inexact::log(y)) - y + (exact(dtype, 0.5) * inexact::log(circle)));
          });
}

#undef ATENFUZZ_LOSS

}  // namespace

void define_elementwise_loss(Registry& registry) {
  define(registry, "l1_loss", "self target reduction", l1_loss);
  define(registry, "mse_loss", "self target reduction", mse_loss);
  define(registry, "smooth_l1_loss", "self target reduction beta", smooth_l1_loss);
  define(registry, "huber_loss", "self target reduction delta", huber_loss);
  define(registry, "soft_margin_loss", "self target reduction", soft_margin_loss);
  define(registry, "hinge_embedding_loss", "self target margin reduction", hinge_embedding_loss);
  define(registry, "kl_div", "self target reduction log_target", kl_div);
  define(registry, "poisson_nll_loss", "input target log_input full eps reduction",
         poisson_nll_loss);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
