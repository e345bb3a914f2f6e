#include "harness/generate/elements.hpp"

#include <cmath>
#include <limits>

namespace atenfuzz {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::int64_t draw_integer(DType dtype, Elements elements, Rng& rng) {
  const auto [lowest, highest] = integer_range(dtype);
  if (dtype == DType::Bool) return rng.below(2);
  if (elements == Elements::Unit) return rng.between(1, 4);
  const bool is_special = elements == Elements::Special || elements == Elements::NonFinite;
  if (is_special && rng.one_in(2)) {
    return rng.pick<std::int64_t>({0, 1, lowest < 0 ? -1 : 2, lowest, highest, highest - 1});
  }
  const std::int64_t reach = elements == Elements::Whole ? 2 : 9;
  return rng.between(lowest < 0 && dtype != DType::UInt64 ? -reach : 0, reach);
}

double draw_special(DType dtype, Rng& rng) {
  const reference::FloatFormat format = reference::float_format(dtype);
  const double magnitude = rng.pick({0.0, 1.0, 0.5, kInfinity, std::nan(""), format.largest,
                                     std::ldexp(1, 1 - format.bias), 88.0, 1e4, 1e-4});
  return rng.one_in(2) || std::isnan(magnitude) ? magnitude : -magnitude;
}

double draw_real(DType dtype, Elements elements, Rng& rng) {
  if (elements == Elements::Whole) return static_cast<double>(rng.between(-2, 3));
  if (elements == Elements::Special && rng.one_in(2)) return draw_special(dtype, rng);
  // Beside a huge number, a slow call would be excused and a NaN might be an overflow.
  if (elements == Elements::NonFinite && rng.one_in(3)) {
    return rng.pick({std::nan(""), kInfinity, -kInfinity, 0.0});
  }
  // Few digits keep a report readable.
  const bool is_unit = elements == Elements::Unit;
  return static_cast<double>(is_unit ? rng.between(1, 999) : rng.between(-3000, 3000)) / 1000;
}

[[gnu::always_inline]] inline Number draw_element(DType dtype, Elements elements, Rng& rng) {
  if (is_integral(dtype)) return {.integer = draw_integer(dtype, elements, rng)};
  Number number{.real = draw_real(real_dtype(dtype), elements, rng)};
  if (is_complex(dtype)) number.imag = draw_real(real_dtype(dtype), elements, rng);
  return number;
}

}  // namespace

void fill_elements(Tensor& tensor, Elements elements, Rng& rng) {
  const DType dtype = tensor.dtype;
  for (std::size_t at = 0; at < tensor.data.size(); at += item_size(dtype)) {
    store(dtype, &tensor.data[at], draw_element(dtype, elements, rng));
  }
}

DType widest_like(DType dtype) {
  return is_complex(dtype) ? DType::Complex128 : is_integral(dtype) ? DType::Int64 : DType::Float64;
}

Value draw_number(DType dtype, Elements elements, Rng& rng) {
  const Number number = draw_element(dtype, elements, rng);
  if (dtype == DType::Bool) return number.integer != 0;
  if (is_integral(dtype)) return number.integer;
  if (is_complex(dtype)) return Complex{number.real, number.imag};
  return number.real;
}

}  // namespace atenfuzz
