// The classical orthogonal polynomials, each from its recurrence.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/pointwise/pointwise.hpp"
#include "reference_impl/ops/special/accuracy.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

constexpr double kMaxDegree = 64;

struct Polynomials {
  enum class Kind : std::uint8_t { T, U, V, W, Hermite, HermiteE, Laguerre, Legendre };

  Kind kind;
  bool is_shifted = false;  // from the interval [-1, 1] to [0, 1]

  /// The polynomial of degree k + 1, from those of degree k and k - 1.
  ATENFUZZ_HOST_DEVICE double next(double k, double x, double last, double before) const {
    switch (kind) {
      case Kind::Hermite: return 2 * ((x * last) - (k * before));
      case Kind::HermiteE: return (x * last) - (k * before);
      case Kind::Laguerre: return ((((2 * k) + 1 - x) * last) - (k * before)) / (k + 1);
      case Kind::Legendre: return ((((2 * k) + 1) * x * last) - (k * before)) / (k + 1);
      default: return (2 * x * last) - before;
    }
  }

  /// Chebyshev's four kinds differ only in what they have for degree -1.
  ATENFUZZ_HOST_DEVICE double before_first(double x) const {
    switch (kind) {
      case Kind::T: return x;
      case Kind::V: return 1;
      case Kind::W: return -1;
      default: return 0;
    }
  }

  ATENFUZZ_HOST_DEVICE Element operator()(const Element& point, const Element& degree) const {
    const DType dtype = point.dtype;
    const double n = degree.real();
    if (n < 0 || n != std::floor(n)) return unspecified(dtype, Exemption::OutsideDomain);
    if (n > kMaxDegree) return unspecified(dtype, Exemption::UnknownAccuracy);
    if (n > 0 && point.is_nan()) return point;
    const double x = is_shifted ? (2 * point.real()) - 1 : point.real();
    double before = before_first(x);
    double last = 1;
    double largest = 1;
    for (int k = 0; k < n; ++k) {
      before = std::exchange(last, next(k, x, last, before));
      largest = std::max(largest, std::fabs(last));
    }
    if (std::isnan(last) || 4 * (n + 1) * largest >= float_format(dtype).largest) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    // A rounding grows at most as the degree does. The trigonometric forms divide by a sine.
    const double cosecant = kind <= Kind::W && std::fabs(x) < 1 ? 1 / std::sqrt(1 - (x * x)) : 0;
    const double units = 8 * (n + 1) * (((n + 1) * largest) + cosecant);
    return within(dtype, last, units * working_epsilon(dtype));
  }
};

void define_polynomials(Registry& registry, std::string_view name, Polynomials polynomials) {
  const auto evaluate = [polynomials](Call& call, const Operand& x, const Operand& n) {
    return Pointwise(call, {x, n}, Domain::ToRealFloat).compute<2>(polynomials);
  };
  define_taking<Operand, Operand>(registry, name, "x n", evaluate, Writes::Pointwise);
}

}  // namespace

void define_polynomial(Registry& registry) {
  using enum Polynomials::Kind;
  define_polynomials(registry, "special_chebyshev_polynomial_t", {T});
  define_polynomials(registry, "special_chebyshev_polynomial_u", {U});
  define_polynomials(registry, "special_chebyshev_polynomial_v", {V});
  define_polynomials(registry, "special_chebyshev_polynomial_w", {W});
  define_polynomials(registry, "special_shifted_chebyshev_polynomial_t", {T, true});
  define_polynomials(registry, "special_shifted_chebyshev_polynomial_u", {U, true});
  define_polynomials(registry, "special_shifted_chebyshev_polynomial_v", {V, true});
  define_polynomials(registry, "special_shifted_chebyshev_polynomial_w", {W, true});
  define_polynomials(registry, "special_hermite_polynomial_h", {Hermite});
  define_polynomials(registry, "special_hermite_polynomial_he", {HermiteE});
  define_polynomials(registry, "special_laguerre_polynomial_l", {Laguerre});
  define_polynomials(registry, "special_legendre_polynomial_p", {Legendre});
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
