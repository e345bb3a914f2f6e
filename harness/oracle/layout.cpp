// The `layout` oracle: the result does not depend on strides, offset, lazy signs or origin.
#include <algorithm>

#include "harness/oracle/latitude.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/twin.hpp"

namespace atenfuzz {
namespace {

/// Operators that are about a tensor's storage, and not just its values.
constexpr std::string_view kReadStrides =
    "as_strided* _reshape_alias* *stride *storage_offset *is_contiguous is_conj is_neg is_set_to "
    "set resize resize_as "
    "_resize_output _has_same_storage_numel _debug_has_internal_overlap _assert_tensor_metadata "
    "_nested_view_from_buffer* "
    "view view_copy view_as* _unsafe_view _new_zeros_with_same_feature_meta slice_inverse";

/// An operator may ask for a layout, and say so.
bool asks_for_a_layout(const Outcome& outcome) {
  return outcome.failure && !outcome.failure->is_accident() &&
         contains_any(lower_case(outcome.failure->message),
                      {"contiguous", "strides", "stride(", "resizable", "memory format",
                       "memory_format", "channels last", "conj", "neg bit", "negative bit",
                       "column major", "column-major", "row-major", "row major", "aligned"});
}

void check_layout(Trial& trial) {
  const auto is_plain = [](const Tensor* t) {
    return t->has_plain_layout() && t->origin == Origin::Torch && t->alias.empty();
  };
  if (std::ranges::all_of(tensors_in(trial.test_case.args), is_plain) ||
      asks_for_a_layout(trial.outcome()))
    return;
  if (has_overlapping_write(trial.test_case)) return trial.exempt(Exemption::OverlappingWrite);

  Twin twin{.rule = "the result does not depend on the layout",
            .description = "with new, contiguous tensors"};
  Case& plain = twin.calls.emplace_back(trial.test_case);
  for_each_tensor(plain.args, [](Tensor& tensor) { tensor = with_plain_layout(tensor); });
  twin.outcome = trial.run(plain);
  if (!asks_for_a_layout(twin.outcome)) compare_with_twin(trial, twin);
}

}  // namespace

Oracle layout_oracle(const Schema& schema, const Bench& /*bench*/) {
  return schema.is_aten() && matches_any_glob(out_of_place_name(schema.name), kReadStrides)
             ? Oracle()
             : check_layout;
}

}  // namespace atenfuzz
