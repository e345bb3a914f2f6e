// Twists of the values in a call's operands.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/case/storage.hpp"
#include "harness/generate/twists.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz::twist {
namespace {

using Numbers = std::vector<Number>;
/// Gives some values of a dtype, or none if it has no such values.
using Palette = Numbers (*)(DType, Rng&);

/// Each, for a complex dtype, as either part or as both.
Numbers numbers_from(DType dtype, const std::vector<double>& reals, Rng& rng) {
  Numbers numbers;
  for (const double real : reals) {
    Number number{.real = real};
    if (is_complex(dtype)) number.imag = rng.pick({0.0, 0.0, 1.0, real});
    if (is_complex(dtype) && rng.one_in(3)) std::swap(number.real, number.imag);
    numbers.push_back(number);
  }
  return numbers;
}

Numbers special_values(DType dtype, Rng& rng) {
  if (is_integral(dtype)) return {};
  return numbers_from(dtype, {NAN, INFINITY, -INFINITY, -0.0, 0.0}, rng);
}

/// The ends of the range, and where a float32, an int32 or a double no longer holds each integer.
Numbers integer_limits(DType dtype) {
  const auto [lowest, highest] = integer_range(dtype);
  constexpr std::int64_t kOne = 1;
  Numbers numbers;
  for (const std::int64_t integer :
       {highest, lowest, highest - 1, lowest + 1, (highest / 2) + 1, -kOne, (kOne << 24) + 1,
        kOne << 31, (kOne << 32) + 1, (kOne << 53) + 1, -(kOne << 53) - 1}) {
    if (integer >= lowest && integer <= highest) numbers.push_back({.integer = integer});
  }
  return numbers;
}

Numbers limit_values(DType dtype, Rng& rng) {
  if (is_integral(dtype)) return integer_limits(dtype);
  const reference::FloatFormat format = reference::float_format(real_dtype(dtype));
  const double normal = std::ldexp(1, 1 - format.bias);
  const double epsilon = std::ldexp(1, -format.fraction_bits);
  // Whole numbers, so that the cases do not depend on the machine's logarithm.
  const double exp_overflows = std::ceil((format.bias + 1) * std::numbers::ln2);
  std::vector<double> reals = {
      format.largest,
      format.largest / 2,
      std::ldexp(1.625, (format.bias + 1) / 2),  // its square overflows
      std::ldexp(0.875, (format.bias + 1) / 2),  // a sum of two squares does
      std::ldexp(1, -format.bias * 3 / 4),       // its square underflows
      normal,
      normal / 4,
      normal * epsilon,
      exp_overflows,
      exp_overflows - 1,
      (1 / epsilon) + 1,    // odd, and with no bit left for a half
      0.5 - (epsilon / 4),  // adding a half rounds it up to one
      1 - (epsilon / 2),
      epsilon / 4,
      std::min(format.largest, 0x1p32)};
  for (double& real : reals) real = rng.one_in(3) ? -real : real;
  return numbers_from(dtype, reals, rng);
}

/// Sets each element to `value(its position, its old value)`.
template <class Function>
void rewrite(Tensor& tensor, const Function& value) {
  for (std::int64_t i = 0, count = tensor.numel(); i < count; ++i)
    tensor.set(i, value(i, tensor.at(i)));
  settle_overlap(tensor);
}

void fill_with(Tensor& tensor, Number value) {
  rewrite(tensor, [&](std::int64_t, const Number&) { return value; });
}

/// Each alone in turn, and then all together.
std::vector<Tensor*> one_or_all(std::vector<Tensor*> operands, Rng& rng) {
  if (operands.size() < 2) return operands;
  const auto turn = static_cast<std::size_t>(rng.in_turn(std::ssize(operands) + 1));
  return turn < operands.size() ? std::vector{operands[turn]} : operands;
}

/// The real numbers that the call computes with, as opposed to orders, rates and the like.
std::vector<Value*> scalar_operands(Call& call) {
  std::vector<Value*> scalars;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (parameter.type.kind == Type::Kind::Scalar && !parameter.type.list &&
        is_one_of(parameter.name, {"self", "other", "value", "fill_value", "exponent", "scalar"}))
      scalars.push_back(&call.args[i]);
  }
  return scalars;
}

/// A period has three parts. In the first one operand has the palette's values, in the second
/// another, and in the third all do.
bool repeat_in_periods(Call& call, Palette palette, Rng& rng) {
  constexpr std::int64_t kPart = 5;
  std::vector<Tensor*> operands = operands_of(call);
  rng.shuffle(operands);
  bool has_changed = false;
  for (std::int64_t k = 0; k < std::ssize(operands); ++k) {
    Tensor& operand = *operands[k];
    Numbers values = palette(operand.dtype, rng);
    if (values.empty()) continue;
    rng.shuffle(values);
    Numbers period;
    for (std::int64_t i = 0; i < 3 * kPart; ++i) {
      const std::int64_t part = i / kPart;
      const bool is_own = part == 2 || part % std::ssize(operands) == k;
      period.push_back(is_own ? values[i % values.size()] : operand.at(i % operand.numel()));
    }
    rewrite(operand, [&](std::int64_t i, const Number&) { return period[i % period.size()]; });
    has_changed = true;
  }
  return has_changed;
}

/// The other operands may become constant too: then every element of a pointwise result is the
/// same.
bool fill_from(Call& call, Palette palette, Rng& rng) {
  const std::vector<Tensor*> operands = operands_of(call);
  const std::vector<Tensor*> chosen = one_or_all(operands, rng);
  const std::vector<Value*> scalars = scalar_operands(call);
  const Numbers values = chosen.empty() ? Numbers() : palette(chosen.front()->dtype, rng);
  if (values.empty()) return false;
  if (rng.one_in(2)) {
    for (Tensor* operand : operands) fill_with(*operand, operand->at(0));
  }
  if (!scalars.empty() && rng.one_in(2)) {
    const Number& value = rng.pick(values);
    *rng.pick(scalars) = is_integral(chosen.front()->dtype) ? Value(value.integer) : value.real;
    if (rng.one_in(2)) return true;
  }
  for (Tensor* operand : chosen) {
    const Numbers own = palette(operand->dtype, rng);
    if (!own.empty()) fill_with(*operand, rng.pick(own));
  }
  return true;
}

bool is_mask(const Parameter& parameter, const Value& value) {
  return value.is<Tensor>() && has_elements(value.as<Tensor>()) &&
         (parameter.name.ends_with("mask") || parameter.name == "condition");
}

}  // namespace

std::vector<Tensor*> operands_of(Call& call) {
  std::vector<Tensor*> operands;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    // A polynomial's degree is a count of steps, whatever its dtype.
    if (parameter.is_out() || parameter.name == "n" || is_mask(parameter, call.args[i])) continue;
    const bool names_places =
        contains_any(parameter.name, {"ind", "offs", "length", "target", "size", "shape", "repeat",
                                      "pivot", "sorter", "zero_point"});
    for_each_tensor(call.args[i], [&](Tensor& tensor) {
      if (has_elements(tensor) && is_computed(tensor.dtype) &&
          !(names_places && is_integral(tensor.dtype)))
        operands.push_back(&tensor);
    });
  }
  return operands;
}

std::vector<Tensor*> inexact_operands(Call& call) {
  std::vector<Tensor*> operands = operands_of(call);
  std::erase_if(operands, [](const Tensor* operand) { return is_integral(operand->dtype); });
  return operands;
}

bool specials_in_body_and_tail(Call& call, Draft& draft) {
  return repeat_in_periods(call, special_values, draft.rng);
}

bool limits_in_body_and_tail(Call& call, Draft& draft) {
  return repeat_in_periods(call, limit_values, draft.rng);
}

bool all_special(Call& call, Draft& draft) { return fill_from(call, special_values, draft.rng); }

bool all_at_a_limit(Call& call, Draft& draft) { return fill_from(call, limit_values, draft.rng); }

bool one_special(Call& call, Draft& draft) {
  const std::vector<Tensor*> operands = inexact_operands(call);
  if (operands.empty()) return false;
  Rng& rng = draft.rng;
  Tensor& operand = *rng.pick_in_turn(operands);
  const Numbers values = special_values(operand.dtype, rng);
  const std::int64_t last = operand.numel() - 1;
  const auto position = rng.pick<std::int64_t>({0, last, rng.below(last + 1)});
  operand.set(position, values[rng.pick({0, 0, 1, 2})]);
  settle_overlap(operand);
  return true;
}

bool large_mean(Call& call, Draft& draft) {
  std::vector<Tensor*> operands = inexact_operands(call);
  if (operands.empty()) return false;
  // The input alone, as for a normalization; or else all, as for a distance.
  if (draft.rng.one_in(2)) operands.resize(1);
  const int fifths = draft.rng.pick({3, 3, 4});
  const double factor = draft.rng.pick({1.125, 1.125, -1.125});
  for (Tensor* operand : operands) {
    const int bits = reference::float_format(real_dtype(operand->dtype)).fraction_bits;
    const double mean = std::ldexp(factor, bits * fifths / 5);
    rewrite(*operand, [&](std::int64_t, Number value) {
      value.real += mean;
      return value;
    });
  }
  return true;
}

bool far_magnitudes(Call& call, Draft& draft) {
  const std::vector<Tensor*> operands = inexact_operands(call);
  if (operands.empty()) return false;
  Rng& rng = draft.rng;
  const Tensor* chosen = rng.pick_in_turn(operands);
  const int bias = reference::float_format(real_dtype(chosen->dtype)).bias;
  const int exponent = rng.pick({bias - 2, bias * 2 / 3, bias / 4, 2 - bias, -bias * 2 / 3});
  const int others = rng.one_in(2) ? -exponent : 0;
  for (Tensor* operand : operands) {
    const int shift = operand == chosen ? exponent : others;
    rewrite(*operand, [&](std::int64_t, const Number& value) {
      return Number{.real = std::ldexp(value.real, shift), .imag = std::ldexp(value.imag, shift)};
    });
  }
  return true;
}

bool constant(Call& call, Draft& draft) {
  const std::vector<Tensor*> chosen = one_or_all(operands_of(call), draft.rng);
  for (Tensor* operand : chosen) {
    const Number usual = number_of(operand->dtype, draft.rng.pick({0.0, 1.0}));
    fill_with(*operand, draft.rng.one_in(2) ? usual : operand->at(0));
  }
  return !chosen.empty();
}

bool long_sum(Call& call, Draft& draft) {
  const std::vector<Tensor*> operands = operands_of(call);
  if (operands.empty() || !has_dims(*operands.front())) return false;
  if (draft.rng.one_in(2)) {
    for (Tensor* operand : operands) fill_with(*operand, number_of(operand->dtype, 1));
  }
  // Other tensors, as an `out=` or an index, may have to fit the dim that was drawn.
  Value* dim = tensors_in(call.args).size() == 1 ? call.find("dim") : nullptr;
  const Shape& shape = operands.front()->shape;
  const std::int64_t longest = std::ranges::max_element(shape) - shape.begin();
  if (dim != nullptr && dim->is<std::int64_t>()) *dim = longest;
  if (dim != nullptr && dim->is<List>() && dim->as<List>().size() == 1) *dim = List{longest};
  return true;
}

bool one_destination(Call& call, Draft& /*draft*/) {
  Value* index = call.find("index") != nullptr ? call.find("index") : call.find("indices");
  if (index == nullptr) return false;
  for_each_tensor(*index, [](Tensor& tensor) { fill_with(tensor, {}); });
  for (Tensor* operand : operands_of(call)) {
    rewrite(*operand, [&](std::int64_t i, const Number&) {
      return number_of(operand->dtype, i % 3 == 0 ? 1 : 0);
    });
  }
  return true;
}

bool exact_zeros(Call& call, Draft& draft) {
  const std::vector<Tensor*> chosen = one_or_all(inexact_operands(call), draft.rng);
  for (Tensor* operand : chosen) {
    for (int zeros = draft.rng.pick({1, 1, 2, 3}); zeros > 0; --zeros)
      operand->set(draft.rng.below(operand->numel()), {});
    settle_overlap(*operand);
  }
  return !chosen.empty();
}

bool singular_matrices(Call& call, Draft& draft) {
  std::vector<Tensor*> operands = inexact_operands(call);
  std::erase_if(operands, [](const Tensor* operand) { return operand->rank() < 2; });
  if (operands.empty()) return false;
  Tensor& matrices = *draft.rng.pick_in_turn(operands);
  const std::int64_t columns = matrices.shape.back();
  const std::int64_t rows = matrices.shape[matrices.rank() - 2];
  const Tensor old = matrices;
  // The first column is zero; so is the first row; or the two repeat the last ones. The latter
  // ways keep a Hermitian matrix so.
  const std::int64_t way = draft.rng.below(3);
  // One matrix of a batch may spoil the next, or be spoilt by it.
  const std::int64_t spared =
      draft.rng.one_in(2) && matrices.numel() > rows * columns ? rows * columns : 0;
  rewrite(matrices, [&](std::int64_t i, const Number& value) {
    if (i < spared) return value;
    const bool is_left = i % columns == 0;
    const bool is_top = i / columns % rows == 0;
    if (way < 2) return is_left || (is_top && way == 1) ? Number{} : value;
    return old.at(i + (is_left ? columns - 1 : 0) + (is_top ? (rows - 1) * columns : 0));
  });
  return true;
}

bool equal_operands(Call& call, Draft& draft) {
  std::vector<Tensor*> operands = operands_of(call);
  if (operands.size() < 2) return false;
  draft.rng.shuffle(operands);
  const Tensor model = with_dtype(*operands[0], operands[1]->dtype);
  rewrite(*operands[1], [&](std::int64_t i, const Number&) { return model.at(i % model.numel()); });
  return true;
}

bool on_thresholds(Call& call, Draft& draft) {
  std::vector<double> thresholds;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Value& value = call.args[i];
    if (value.is<double>()) thresholds.push_back(value.as<double>());
    if (value.is<std::int64_t>() && call.schema->parameters[i].type.kind == Type::Kind::Scalar)
      thresholds.push_back(static_cast<double>(value.as<std::int64_t>()));
  }
  // Those that activations and roundings have built in.
  const std::vector<double> usual = {0.5, 1.0, 1.5, 2.5, 3.0, 6.0, 20.0};
  const std::vector<Tensor*> operands = inexact_operands(call);
  for (Tensor* operand : operands) {
    rewrite(*operand, [&](std::int64_t, const Number& value) {
      if (draft.rng.one_in(3)) return value;
      const bool is_usual = thresholds.empty() || draft.rng.one_in(3);
      const double threshold = draft.rng.pick(is_usual ? usual : thresholds);
      return Number{.real = draft.rng.one_in(3) ? -threshold : threshold};
    });
  }
  return !operands.empty();
}

bool zero_factor(Call& call, Draft& draft) {
  const auto position = pick_argument(call, draft, [](const Parameter& parameter, const Value&) {
    return parameter.type.kind == Type::Kind::Scalar && !parameter.type.list;
  });
  if (!position) return false;
  call.args[*position] = std::int64_t{0};
  return (draft.rng.one_in(3) ? exact_zeros : one_special)(call, draft);
}

bool mask_out(Call& call, Draft& draft) {
  const auto position = pick_argument(call, draft, is_mask);
  const std::vector<Tensor*> operands = inexact_operands(call);
  if (!position && (operands.empty() || !has_dims(*operands.front()))) return false;
  Tensor& mask = position ? call.args[*position].as<Tensor>() : *operands.front();
  const std::int64_t count =
      has_dims(mask) && draft.rng.one_in(2) ? mask.shape.back() : mask.numel();
  const Number value =
      number_of(mask.dtype, !is_integral(mask.dtype) ? -INFINITY : draft.rng.pick({0.0, 0.0, 1.0}));
  rewrite(mask, [&](std::int64_t i, const Number& old) { return i < count ? value : old; });
  return true;
}

}  // namespace atenfuzz::twist
