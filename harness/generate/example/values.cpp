#include "harness/generate/example/values.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace atenfuzz {
namespace {

struct Spread {
  double least = INFINITY;
  double most = -INFINITY;
  double mean = 0;
  double deviation = 0;

  explicit Spread(const Tensor& tensor) {
    double count = 0;
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      const double value = real_part(tensor.dtype, tensor.at(i));
      if (!std::isfinite(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
      mean += value;
      deviation += value * value;
      ++count;
    }
    if (count == 0) least = most = 0;
    mean /= std::max(count, 1.0);
    deviation = std::sqrt(std::max(0.0, (deviation / std::max(count, 1.0)) - (mean * mean)));
  }
};

class Filler {
 public:
  Filler(const Tensor& example, Shape shape, const Features& left_out, Rng& rng)
      : tensor(Tensor::zeros(example.dtype, std::move(shape))),
        example_(example),
        spread_(example),
        left_out_(left_out),
        rng_(rng),
        width_(tensor.rank() > 0 ? std::max<std::int64_t>(tensor.shape.back(), 1) : 1) {}

  Tensor tensor;

  /// Each column keeps its meaning, as those of a box's corners must.
  void copy_rows() {
    if (example_.numel() == 0) return;
    const std::int64_t own_width = example_.rank() > 0 ? example_.shape.back() : 1;
    std::int64_t row = 0;
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      if (i % width_ == 0) row = rng_.below(example_.numel() / own_width);
      tensor.set(i, example_.at((row * own_width) + (i % width_ % own_width)));
    }
  }

  void fill_reals(Values values) {
    const bool is_short = item_size(real_dtype(tensor.dtype)) < 4;
    const double sign = rng_.one_in(3) ? 1 : -1;
    const double large = is_short ? rng_.pick({10, 30, 100}) : rng_.pick({10, 100, 100, 10'000});
    const double mean =
        -sign * (is_short ? rng_.pick({8, 30, 100}) : rng_.pick({30, 300, 3000, 30'000}));
    const double tiny = is_short ? rng_.pick({1e-2, 1e-3}) : rng_.pick({1e-2, 1e-4, 1e-7});
    const double constant = rng_.pick({0.0, 1.0, -1.0, ordinary()});
    const double unit = rng_.pick({1.0, 1.0, 0.5, 0.5, 0.25, 0x1p-4, 0x1p-7});
    switch (values) {
      case Values::Normal: return fill([&] { return normal(); });
      case Values::OneSign: return fill([&] { return sign * (0.5 + std::fabs(normal())); });
      case Values::Large: return fill([&] { return large * normal(); });
      case Values::LargeMean: return fill([&] { return mean + normal(); });
      case Values::Tiny: return fill([&] { return tiny * ordinary(); });
      case Values::Unit: return fill([&] { return std::clamp(rng_.real(-0.1, 1.1), 0.0, 1.0); });
      case Values::Ties:
        return fill([&] { return unit * static_cast<double>(rng_.between(-6, 6)); });
      case Values::Constant: return fill([&] { return constant; });
      case Values::Rising: fill([&] { return 10 * normal(); }); return sort_rows(tensor);
      default: fill([&] { return ordinary(); });
    }
    if (values == Values::Outlier && tensor.numel() > 0) set(rng_.below(tensor.numel()), 10 * mean);
    if (values == Values::ZeroRows) overwrite_part(0);
    if (values == Values::Masked) overwrite_part(-INFINITY);
    if (values == Values::NonFinite) overwrite_part(rng_.pick<double>({NAN, NAN, INFINITY}));
  }

  void fill_flags() {
    fill([&] { return 1; });
    if (rng_.one_in(8)) return;
    overwrite_part(0);
    if (rng_.one_in(2))
      fill([&, i = 0]() mutable { return 1 - real_part(tensor.dtype, tensor.at(i++)); });
  }

  void fill_integers(Values values) {
    const auto [lowest, highest] = integer_range(tensor.dtype);
    // Past what a float32 holds exactly, but a product of two still fits an int64.
    constexpr double kLarge = 1 << 27;
    const double reach = std::max({-spread_.least, spread_.most, 4.0});
    std::pair range(spread_.least, spread_.most);
    if (values == Values::Large || values == Values::Outlier) range = {-kLarge, kLarge};
    if (values == Values::LargeMean)
      range = {std::min<double>(kLarge, static_cast<double>(highest)) - 8, kLarge};
    if (values == Values::Normal || values == Values::OneSign) range = {-reach, reach};
    if (values == Values::Ties || values == Values::Tiny) range = {-3, 3};
    if (values == Values::Constant) range.second = range.first;
    const auto within = [&](double value) {
      return std::clamp(value, static_cast<double>(lowest), static_cast<double>(highest));
    };
    fill([&] { return std::floor(rng_.real(within(range.first), within(range.second) + 1)); });
    if (values == Values::ZeroRows) overwrite_part(0);
  }

  void fill_indices(const Role& role, std::int64_t end, Values values) {
    end = std::min(end - 1, integer_range(tensor.dtype).highest) + 1;
    const bool is_plain = values <= Values::Ordinary;
    const std::int64_t start = role.may_be_negative && !is_plain && rng_.one_in(2) ? -end : 0;
    if (left_out_.contains(Feature::RepeatedIndices) || (is_plain && rng_.one_in(2))) {
      std::vector<std::int64_t> order(std::max<std::int64_t>(end, 1));
      std::iota(order.begin(), order.end(), 0);
      rng_.shuffle(order);
      fill([&, i = std::size_t{0}]() mutable { return order[i++ % order.size()] + start; });
    } else if (!is_plain && rng_.one_in(3)) {
      const std::int64_t other = rng_.between(start, end - 1);
      fill([&] { return rng_.pick({start, end - 1, other}); });
    } else {
      fill([&] { return rng_.between(start, end - 1); });
    }
    if (!role.sentinels.empty() && (end == 0 || rng_.one_in(is_plain ? 4 : 2)))
      overwrite_part(static_cast<double>(rng_.pick(role.sentinels)));
  }

 private:
  double normal() {
    return std::sqrt(-2 * std::log(1 - rng_.real(0, 1))) *
           std::cos(rng_.real(0, 2 * std::numbers::pi));
  }

  double ordinary() {
    if (spread_.least >= 0) return rng_.real(spread_.least, spread_.most);
    return spread_.mean + (spread_.deviation * normal());
  }

  void set(std::int64_t element, double value) {
    if (left_out_.contains(Feature::Negative) && std::isfinite(value)) value = std::fabs(value);
    Number number = number_of(tensor.dtype, value);
    if (is_complex(tensor.dtype)) number.imag = value * normal();
    tensor.set(element, number);
  }

  template <class Draw>
  void fill(Draw draw) {
    for (std::int64_t i = 0; i < tensor.numel(); ++i) set(i, static_cast<double>(draw()));
  }

  /// Scattered elements, the starts or the ends of rows, whole rows, or everything.
  void overwrite_part(double value) {
    const std::int64_t way = rng_.below(9);
    std::int64_t cut = 0;
    bool is_row_chosen = false;
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      if (i % width_ == 0) {
        cut = rng_.below(width_);
        is_row_chosen = rng_.one_in(2);
      }
      const std::array is_chosen = {rng_.one_in(3), i % width_<cut, i % width_> cut, is_row_chosen,
                                    true};
      if (is_chosen.at(way / 2)) tensor.set(i, number_of(tensor.dtype, value));
    }
  }

  const Tensor& example_;
  Spread spread_;
  const Features& left_out_;
  Rng& rng_;
  std::int64_t width_;
};

}  // namespace

Tensor filled(const Tensor& example, Shape shape, const Role& role, std::int64_t end, Values values,
              const Features& left_out, Rng& rng) {
  Filler filler(example, std::move(shape), left_out, rng);
  if (role.kind == Role::Kind::Index) {
    filler.fill_indices(role, end, values);
  } else if (values == Values::Copied) {
    filler.copy_rows();
  } else if (role.kind == Role::Kind::Flag) {
    filler.fill_flags();
  } else if (role.kind == Role::Kind::Integer) {
    filler.fill_integers(values);
  } else {
    filler.fill_reals(values);
  }
  Tensor& tensor = filler.tensor;
  if (role.is_sorted) sort_rows(tensor);
  if (role.starts_at_zero && tensor.numel() > 0) tensor.set(0, {});
  if (role.ends_at_bound && tensor.numel() > 0)
    tensor.set(tensor.numel() - 1, {.integer = end - 1});
  tensor.requires_grad = example.requires_grad;
  return std::move(tensor);
}

}  // namespace atenfuzz
