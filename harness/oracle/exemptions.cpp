#include "harness/oracle/exemptions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

using reference::Exemption;

bool is_any_of(const Schema& schema, std::string_view globs) {
  return schema.is_aten() && matches_any_glob(out_of_place_name(schema.name), globs);
}

bool is_linear_algebra(const Schema& schema) {
  return is_any_of(schema,
                   "*linalg_* *cholesky* lu_* _lu_* *svd* *eig* *solve* *inverse *det* *qr* lstsq "
                   "matrix_* nuclear_norm") &&
         // These call no solver.
         !is_any_of(schema,
                    "*detach* *sqrt* *resolve* linalg_cross linalg_diagonal linalg_matmul "
                    "linalg_multi_dot linalg_vander linalg_vecdot linalg_vector_norm");
}

/// It names a norm, and nothing is computed with it.
bool is_infinite_order(const Parameter& parameter, const Value& value) {
  return value.is<double>() && std::isinf(value.as<double>()) &&
         is_one_of(parameter.name, {"ord", "p"});
}

/// Whether any element of a tensor that the call reads, or any number, passes the test.
template <class Test>
bool any_input(const Case& test_case, const Test& test) {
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
  for (std::size_t i = 0; i < test_case.args.size(); ++i) {
    const Parameter& parameter = test_case.schema->parameters[i];
    const Value& value = test_case.args[i];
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
bool has_stray_pivot(const Case& test_case) {
  const Value* given =
      test_case.find("pivots") != nullptr ? test_case.find("pivots") : test_case.find("LU_pivots");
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

bool has_repeated_index(const Case& test_case) {
  for (const std::string_view name : {"index", "indices"}) {
    const Value* value = test_case.find(name);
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

std::optional<Exemption> why_crash_is_allowed(const Case& test_case) {
  if (!is_linear_algebra(*test_case.schema)) return std::nullopt;
  if (any_input(test_case, is_non_finite)) return Exemption::NonFiniteLinearAlgebra;
  if (has_stray_pivot(test_case)) return Exemption::PivotValues;
  return std::nullopt;
}

bool updates_running_statistics(const Damage& damage) {
  return damage.symptom == Damage::Symptom::WritesReadOnly &&
         is_one_of(damage.place, {"running_mean", "running_var"});
}

bool reads_strides(const Schema& schema) {
  return is_any_of(
      schema,
      "_test_*_view* as_strided* _reshape_alias* *stride *storage_offset *is_contiguous is_conj "
      "is_neg is_set_to "
      "set resize resize_as "
      "_resize_output _has_same_storage_numel _debug_has_internal_overlap _assert_tensor_metadata "
      "_nested_view_from_buffer* "
      "view view_copy view_as* _unsafe_view _new_zeros_with_same_feature_meta slice_inverse");
}

bool leaves_contents_unspecified(const Schema& schema) {
  return is_any_of(
      schema,
      "empty* new_empty* _empty_* resize resize_as _resize_output set _make_dep_token _grouped_mm");
}

std::size_t workspace_outputs(const Schema& schema) {
  if (is_any_of(schema, "embedding_bag _embedding_bag _embedding_bag_forward_only")) return 3;
  if (is_any_of(schema, "_batch_norm_impl_index")) return 4;
  if (is_any_of(schema, "_cudnn_rnn")) return 2;
  // After its output and its log-sum-exp comes the state of dropout, unwritten if there is none.
  if (is_any_of(schema, "_scaled_dot_product_*_attention _*_attention_forward")) {
    return std::max<std::size_t>(schema.returns.size(), 2) - 2;
  }
  return is_any_of(schema,
                   "log_sigmoid_forward _ctc_loss mkldnn_rnn_layer cudnn_batch_norm "
                   "_batch_norm_with_update _batch_norm_no_update")
             ? 1
             : 0;
}

bool holds_saved_factors(const Schema& schema, std::size_t output) {
  return schema.is_aten() &&
         is_one_of(schema.name, {"_linalg_det", "_linalg_slogdet", "_linalg_solve_ex"}) &&
         output < schema.returns.size() && is_one_of(schema.returns[output].name, {"LU", "pivots"});
}

std::optional<Exemption> why_values_may_differ(const Case& test_case, DType output) {
  const Schema& schema = *test_case.schema;
  if (leaves_contents_unspecified(schema)) return Exemption::UnwrittenContents;
  if (schema.is_random) return Exemption::RandomValues;
  if (is_any_of(schema, "topk sort argsort median nanmedian kthvalue mode") &&
      (output == DType::Int64 || schema.name == "topk")) {
    return Exemption::TiedIndices;
  }
  if (is_any_of(schema, "scatter put *index_put* index_copy max_unpool?d") &&
      has_repeated_index(test_case)) {
    return Exemption::RepeatedIndices;
  }
  if (any_input(test_case, is_extreme)) return Exemption::IntermediateOverflow;
  if (!any_input(test_case, is_non_finite)) return std::nullopt;
  if (is_linear_algebra(schema)) return Exemption::NonFiniteLinearAlgebra;
  if (is_integral(output)) return Exemption::FloatToInteger;
  return is_complex(output) ? Exemption::ComplexNonFinite : Exemption::EvaluationOrder;
}

bool has_overlapping_write(const Case& test_case) {
  bool overlaps = false;
  for (std::size_t i = 0; i < test_case.args.size() && test_case.schema->writes(); ++i) {
    const bool written = test_case.schema->parameters[i].written;
    for_each_tensor(test_case.args[i], [&](const Tensor& tensor) {
      overlaps = overlaps || !tensor.alias.empty() || (written && tensor.may_share_storage());
    });
  }
  return overlaps;
}

}  // namespace atenfuzz
