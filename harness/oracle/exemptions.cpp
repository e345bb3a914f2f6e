#include "harness/oracle/exemptions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

using reference::Exemption;

/// It names a norm, and nothing is computed with it.
bool is_infinite_order(const Parameter& parameter, const Value& value) {
  return value.is<double>() && std::isinf(value.as<double>()) &&
         is_one_of(parameter.name, {"ord", "p"});
}

/// Whether any element of a tensor that the call reads, or any number, passes the test.
template <class Test>
bool any_input(const Call& call, const Test& test) {
  const auto search = [&](const auto& again, const Value& value) -> bool {
    if (const auto* list = value.get_if<List>()) {
      return std::ranges::any_of(*list, [&](const Value& item) { return again(again, item); });
    }
    if (value.is<double>() || value.is<Complex>()) return again(again, as_zero_dim(value));
    const auto* tensor = value.get_if<Tensor>();
    for (std::int64_t i = 0; tensor != nullptr && i < tensor->numel(); ++i) {
      if (test(tensor->dtype, tensor->at(i))) return true;
    }
    return false;
  };
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    const Value& value = call.args[i];
    if (parameter.is_out() || is_infinite_order(parameter, value)) continue;
    if (search(search, value)) return true;
  }
  return false;
}

bool is_non_finite(DType dtype, const Number& number) {
  return !std::isfinite(magnitude(dtype, number));
}

/// So large or so small that its square is at the edge of its dtype's range.
bool is_extreme(DType dtype, const Number& number) {
  const double size = magnitude(dtype, number);
  if (is_integral(dtype)) return size > 100;
  const double limit = real_dtype(dtype) == DType::Float16 ? 50 : 1e3;
  return std::isfinite(size) && size != 0 && (size > limit || size < 2e-4);
}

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
  for (std::int64_t i = 0; pivots->shape == fitting && i < pivots->numel(); ++i) {
    const double pivot = real_part(pivots->dtype, pivots->at(i));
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

}  // namespace

std::optional<Exemption> why_crash_is_allowed(const Call& call) {
  if (!call.schema->is(Trait::Solver)) return std::nullopt;
  if (any_input(call, is_non_finite)) return Exemption::NonFiniteLinearAlgebra;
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

std::optional<Exemption> why_values_may_differ(const Call& call, DType output) {
  const Schema& schema = *call.schema;
  if (schema.is(Trait::LeavesUnwritten)) return Exemption::UnwrittenContents;
  if (schema.is_random) return Exemption::RandomValues;
  if (schema.is(Trait::BreaksTies) && (output == DType::Int64 || schema.name == "topk")) {
    return Exemption::TiedIndices;
  }
  if (schema.is(Trait::WritesByIndex) && has_repeated_index(call)) {
    return Exemption::RepeatedIndices;
  }
  if (any_input(call, is_extreme)) return Exemption::IntermediateOverflow;
  if (!any_input(call, is_non_finite)) return std::nullopt;
  if (schema.is(Trait::Solver)) return Exemption::NonFiniteLinearAlgebra;
  if (is_integral(output)) return Exemption::FloatToInteger;
  return is_complex(output) ? Exemption::ComplexNonFinite : Exemption::EvaluationOrder;
}

}  // namespace atenfuzz
