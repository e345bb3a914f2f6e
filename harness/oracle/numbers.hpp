// The numbers that a call computes with.
#pragma once

#include <cmath>

#include "harness/case/case.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

inline bool is_finite(DType dtype, const Number& number) {
  return is_integral(dtype) || (std::isfinite(number.real) && std::isfinite(number.imag));
}

inline bool is_nan(DType dtype, const Number& number) {
  return std::isnan(magnitude(dtype, number));
}

/// As C does, it takes a complex number with one infinite part for infinite, whatever the other is.
inline bool are_alike_and_not_finite(DType dtype, const Number& a, const Number& b) {
  return is_complex(dtype) && !is_finite(dtype, a) && !is_finite(dtype, b) &&
         std::isinf(magnitude(dtype, a)) == std::isinf(magnitude(dtype, b));
}

template <class Test>
bool any_element(const Tensor& tensor, const Test& test) {
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    if (test(tensor.dtype, tensor.at(i))) return true;
  }
  return false;
}

inline bool holds_nan(const Tensor& tensor) { return any_element(tensor, is_nan); }

inline bool holds_non_finite(const Tensor& tensor) {
  return any_element(tensor, std::not_fn(is_finite));
}

/// The tensors of a case that require a gradient, in the order of its gradients.
auto differentiated_inputs(auto& test_case) {
  auto inputs = tensors_in(test_case);
  std::erase_if(inputs, std::not_fn(&Tensor::requires_grad));
  return inputs;
}

/// Whether any element of a tensor that the call reads, or any floating scalar, passes the test.
template <class Test>
bool any_number(const Call& call, const Test& test) {
  const auto search = [&](const auto& again, const Value& value) -> bool {
    if (const auto* list = value.get_if<List>()) {
      return std::ranges::any_of(*list, [&](const Value& item) { return again(again, item); });
    }
    if (value.is<double>() || value.is<Complex>()) return any_element(as_zero_dim(value), test);
    return value.is<Tensor>() && any_element(value.as<Tensor>(), test);
  };
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    const Value& value = call.args[i];
    // An infinite order names a norm, and nothing is computed with it.
    const bool names_a_norm = value.is<double>() && std::isinf(value.as<double>()) &&
                              is_one_of(parameter.name, {"ord", "p"});
    if (!parameter.is_out() && !names_a_norm && search(search, value)) return true;
  }
  return false;
}

inline bool has_non_finite(const Call& call) { return any_number(call, std::not_fn(is_finite)); }

/// Of those that are finite and not zero.
struct Magnitudes {
  double least = INFINITY;
  double sum = 0;

  explicit Magnitudes(const Call& call) {
    any_number(call, [this](DType dtype, const Number& number) {
      const double size = magnitude(dtype, number);
      if (size == 0 || !is_finite(dtype, number)) return false;
      least = std::min(least, size);
      sum += size;
      return false;
    });
  }
};

/// The floating dtype of least precision among a call's tensors, its dtype arguments and `output`.
DType coarsest_dtype(const CallOrCase auto& call, DType output = DType::Float64) {
  DType coarsest = DType::Float64;
  const auto include = [&](DType dtype) {
    if (!is_integral(dtype) && epsilon(dtype) > epsilon(coarsest)) coarsest = real_dtype(dtype);
  };
  include(output);
  for_each_tensor(call, [&](const Tensor& tensor) { include(tensor.dtype); });
  for_each<DType>(call, include);
  return coarsest;
}

/// The same values and layouts in double precision.
inline Case in_double_precision(Case program) {
  const auto widened = [](DType dtype) {
    if (is_integral(dtype) || !is_computed(dtype)) return dtype;
    return is_complex(dtype) ? DType::Complex128 : DType::Float64;
  };
  const bool was_narrow = coarsest_dtype(program) != DType::Float64;
  for_each_tensor(program, [&](Tensor& it) { it = with_dtype(it, widened(it.dtype)); });
  // Views of one storage in two dtypes no longer fit it.
  if (!has_valid_aliases(program)) for_each_tensor(program, [](Tensor& it) { it.alias.clear(); });
  for_each<DType>(program, [&](DType& dtype) { dtype = widened(dtype); });
  for (Call& call : program.calls) {
    if (was_narrow && call.schema->is(Trait::EpsOfDType) && call.find("eps")->is<None>())
      *call.find("eps") = epsilon(DType::Float32);
  }
  return program;
}

/// The call with each float moved up or down, by one to three times `error` of itself. An odd
/// `pattern` makes the opposite moves to the even one before it.
template <CallOrCase Holder>
Holder nudged(Holder call, double error, std::uint64_t pattern) {
  std::uint64_t state = 1 + (pattern / 2);
  const auto nudge = [&](double value, DType dtype) {
    state = (state * 6364136223846793005) + 1442695040888963407;
    // Equal steps would leave the rounding of a mean or a difference as it was.
    const double size =
        (1 + static_cast<double>((state >> 40) % 8) / 4) * std::max(error, epsilon(dtype));
    const double step = state >> 63 == pattern % 2 ? size : -size;
    // A zero part of a complex number may lie on a branch cut.
    return value == 0 && is_complex(dtype) ? step : value * (1 + step);
  };
  for_each_tensor(call, [&](Tensor& tensor) {
    if (tensor.may_share_storage()) tensor = with_plain_layout(tensor);
    for (std::int64_t i = 0; !is_integral(tensor.dtype) && i < tensor.numel(); ++i) {
      const Number number = tensor.at(i);
      tensor.set(
          i, {.real = nudge(number.real, tensor.dtype), .imag = nudge(number.imag, tensor.dtype)});
    }
  });
  return call;
}

}  // namespace atenfuzz
