// The `layout` oracle: the result does not depend on strides, offset, lazy signs or origin.
#include <algorithm>

#include "harness/oracle/latitude.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/twin.hpp"

namespace atenfuzz {
namespace {

/// An operator may ask for a layout, and say so.
bool asks_for_a_layout(const Outcome& outcome) {
  return outcome.failure && !outcome.failure->is_accident() &&
         contains_any(lower_case(outcome.failure->message),
                      {"contig", "single memory location", "stride", "resizable", "memory format",
                       "memory_format", "channels last", "conj", "neg bit", "negative bit",
                       "column major", "column-major", "row-major", "row major", "aligned"});
}

void check_layout(Trial& trial) {
  if (std::ranges::all_of(tensors_in(trial.test_case.args), &Tensor::is_plain) ||
      asks_for_a_layout(trial.outcome())) {
    return;
  }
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
  return reads_strides(schema) ? Oracle() : check_layout;
}

}  // namespace atenfuzz
