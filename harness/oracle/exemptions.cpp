#include "harness/oracle/exemptions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/case/storage.hpp"
#include "harness/oracle/numbers.hpp"

namespace atenfuzz {
namespace {

using reference::Exemption;

/// Pivots of the right shape, one of which names no row.
bool has_stray_pivot(const Call& call) {
  const Value* given =
      call.find("pivots") != nullptr ? call.find("pivots") : call.find("LU_pivots");
  const auto* pivots = given != nullptr ? given->get_if<Tensor>() : nullptr;
  const auto* factors = pivots != nullptr ? (given - 1)->get_if<Tensor>() : nullptr;
  if (factors == nullptr || factors->rank() < 2) return false;
  Shape fitting(factors->shape.begin(), factors->shape.end() - 1);
  const std::int64_t rows = fitting.back();
  fitting.back() = std::min(rows, factors->shape.back());
  const auto at = [&](std::int64_t i) { return real_part(pivots->dtype, pivots->at(i)); };
  const bool has_blocks = call.schema->name == "linalg_ldl_solve";
  for (std::int64_t i = 0; pivots->shape == fitting && i < pivots->numel(); ++i) {
    // A block of two rows has its pivot twice, and negated.
    const bool is_block = has_blocks && at(i) < 0 && (i + 1) % rows != 0 && at(i + 1) == at(i);
    const double pivot = is_block ? -at(++i) : at(i);
    if (pivot < 1 || pivot > static_cast<double>(rows)) return true;
  }
  return false;
}

bool has_repeated_index(const Call& call) {
  for (const std::string_view name : {"index", "indices"}) {
    const Value* value = call.find(name);
    if (value == nullptr) continue;
    for (const Tensor* index : tensors_in(*value)) {
      std::set<std::int64_t> seen;
      for (std::int64_t i = 0; i < index->numel(); ++i) {
        const std::int64_t position = index->at(i).integer;
        // A negative index may name the same place as a positive one.
        if (!seen.insert(position).second || (position < 0 && index->numel() > 1)) return true;
      }
    }
  }
  return false;
}

bool has_argument(const Call& call, std::string_view name, const Value& value) {
  const Value* given = call.find(name);
  return given != nullptr && *given == value;
}

bool has_ties(const Tensor& tensor) {
  std::set<double> seen;
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    const double value = real_part(tensor.dtype, tensor.at(i));
    if (!seen.insert(std::isnan(value) ? INFINITY : value).second) return true;
  }
  return false;
}

bool may_break_ties(const Call& call, DType output) {
  const Tensor* self = call.find_tensor("self");
  if (!call.schema->is(Trait::BreaksTies) || self == nullptr) return false;
  return has_argument(call, "sorted", false) ||
         (output == DType::Int64 && !has_argument(call, "stable", true) && has_ties(*self));
}

/// Whether a float of the call is one that the integer dtype cannot hold.
bool casts_out_of_range(const Call& call, DType integer) {
  const auto [lowest, highest] = integer_range(integer);
  return any_number(call, [=](DType dtype, const Number& number) {
    const bool fits = number.real > static_cast<double>(lowest) - 1 &&
                      number.real < static_cast<double>(highest) + 1;
    return !is_integral(dtype) && !fits;
  });
}

}  // namespace

std::optional<Exemption> why_crash_is_allowed(const Call& call) {
  if (!call.schema->is(Trait::Solver)) return std::nullopt;
  if (has_non_finite(call)) return Exemption::NonFiniteLinearAlgebra;
  if (has_stray_pivot(call)) return Exemption::PivotValues;
  return std::nullopt;
}

bool updates_running_statistics(const Damage& damage) {
  return damage.symptom == Damage::Symptom::WritesReadOnly &&
         is_one_of(damage.place, {"running_mean", "running_var"});
}

std::size_t workspace_outputs(const Schema& schema) {
  if (schema.is(Trait::Attention)) return std::max<std::size_t>(schema.returns.size(), 2) - 2;
  if (schema.is(Trait::FourWorkspaces)) return 4;
  if (schema.is(Trait::ThreeWorkspaces)) return 3;
  if (schema.is(Trait::TwoWorkspaces)) return 2;
  return schema.is(Trait::OneWorkspace) ? 1 : 0;
}

bool holds_saved_factors(const Schema& schema, std::size_t output) {
  return schema.is(Trait::SavesFactors) && output < schema.returns.size() &&
         is_one_of(schema.returns[output].name, {"LU", "pivots"});
}

bool draws_random_values(const Call& call) {
  const Schema& schema = *call.schema;
  const auto is_zero = [&](std::string_view name) { return has_argument(call, name, 0.0); };
  return schema.is_random && !has_argument(call, "train", false) &&
         !has_argument(call, "training", false) && !is_zero("dropout") && !is_zero("dropout_p") &&
         !(schema.find("train") && is_zero("p"));
}

bool has_competing_writes(const Call& call) {
  return call.schema->is(Trait::WritesByIndex) && !has_argument(call, "accumulate", true) &&
         call.find("reduce") == nullptr && has_repeated_index(call);
}

std::optional<Exemption> why_values_may_vary(const Call& call, DType output) {
  if (call.schema->is(Trait::LeavesUnwritten)) return Exemption::UnwrittenContents;
  if (draws_random_values(call)) return Exemption::RandomValues;
  if (may_break_ties(call, output)) return Exemption::TiedIndices;
  if (has_competing_writes(call)) return Exemption::RepeatedIndices;
  if (category(output) == Category::Integer && !call.schema->is(Trait::BreaksTies) &&
      casts_out_of_range(call, output)) {
    return Exemption::FloatToInteger;
  }
  return why_crash_is_allowed(call);
}

bool lets_values_vary(Exemption exemption, const Schema& schema) {
  using enum Exemption;
  // Only a sum or a product of several terms has an order of evaluation to choose.
  if (exemption == IntermediateOverflow) return !schema.is_elementwise();
  constexpr std::array kHaveOneAnswer = {
      SignedOverflow,   NegativeIntegerPower, ShiftCount,        EvaluationOrder, ComplexNonFinite,
      NanOrder,         OutsideDomain,        UndefinedForDType, Deprecated,      UnusedArgument,
      UndocumentedCall, UndocumentedPromotion};
  return std::ranges::count(kHaveOneAnswer, exemption) == 0;
}

bool may_overflow(const Call& call, DType dtype) {
  const Magnitudes sizes(call);
  return sizes.sum * sizes.sum > float_format(dtype).largest ||
         sizes.least * sizes.least < smallest_normal(dtype);
}

bool may_overflow_an_index(const Call& call) {
  std::int64_t extent = 2;
  for_each_tensor(call, [&](const Tensor& tensor) {
    extent = std::max(extent, storage_bytes(tensor));
    for (const std::int64_t stride : tensor.actual_strides()) extent = std::max(extent, stride);
  });
  bool overflows = false;
  for_each<std::int64_t>(call, [&](std::int64_t integer) {
    overflows = overflows || __builtin_mul_overflow(integer, extent, &integer);
  });
  return overflows;
}

std::optional<Exemption> why_formulas_may_differ(const Call& call, DType output) {
  if (is_complex(output) && has_non_finite(call)) return Exemption::ComplexNonFinite;
  const auto is_infinite = [](DType dtype, const Number& number) {
    return std::isinf(magnitude(dtype, number));
  };
  if (any_number(call, is_infinite)) return Exemption::EvaluationOrder;
  if (may_overflow(call, coarsest_dtype(call, output))) return Exemption::IntermediateOverflow;
  return std::nullopt;
}

}  // namespace atenfuzz
