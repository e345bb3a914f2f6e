#include "harness/oracle/view_writes.hpp"

#include <algorithm>
#include <map>

#include "harness/case/program.hpp"
#include "harness/case/write_json.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

std::string has_written_value(const Violation& violation, const Script& script) {
  const ReportedOutput& right = required(violation.expected.value, "value");
  Tensor value = Tensor::zeros(right.dtype, {});
  value.set(0, right.data.empty() ? Number{} : required(right.data.front(), "data"));
  const std::string got =
      script.element(script.returned(), required(violation.expected.shape, "shape"),
                     required(violation.expected.element, "element"));
  return script.of_result(
      script.expect(script.contents(got) + " == " + script.contents(script.literal(value)),
                    "another tensor does not show just what was written"));
}

/// What a write has left in the storage that its destination had, by address.
using WrittenElements =
    std::map<std::pair<std::int32_t, std::int64_t>, std::pair<const WrittenTensor*, std::int64_t>>;

void report_write(Trial& trial, TensorRef ref, const Tensor& seen, std::int64_t element,
                  const Number& right, bool was_written) {
  Case returning = trial.test_case;
  returning.returns = {ref};
  const std::string name = ref.is_input() ? returning.inputs[ref.index].name
                                          : fmt::format("the result of call {}", ref.call);
  const DType dtype = seen.dtype;
  trial.report({.symptom = was_written ? kLostWrite : kStrayWrite,
                .site = was_written ? "a write through a view reaches its base"
                                    : "a call changes no element that it does not write",
                .detail = fmt::format("element {} of {} is {} afterwards, not {}", element, name,
                                      compact(to_json(dtype, seen.at(element))),
                                      compact(to_json(dtype, right))),
                .expected = {.outcome = "result",
                             .shape = seen.shape,
                             .element = element,
                             .value = ReportedOutput{.dtype = dtype, .data = {right}}},
                .actual = outcome_of(Observation{.outputs = {seen}})},
               returning);
}

void check_after_write(Trial& trial, TensorRef ref, const WrittenElements& written,
                       std::span<const WrittenTensor> destinations) {
  const auto& [before, placement] = *trial.observed().before.find(ref);
  const ObservedTensor* after = trial.observed().after.find(ref);
  if (after == nullptr || !before.is<Tensor>() || !after->value.is<Tensor>() ||
      placement.form != Form::Strided)
    return;
  const auto& old = before.as<Tensor>();
  const auto& now = after->value.as<Tensor>();
  // The elements of a view with other signs or another dtype are not the destination's.
  const auto is_alike = [&](const WrittenTensor& it) {
    return !it.placement.shares_storage_with(placement) ||
           (it.tensor.dtype == old.dtype && it.placement.conj == placement.conj &&
            it.placement.neg == placement.neg);
  };
  if (old.shape != now.shape || old.dtype != now.dtype ||
      !std::ranges::all_of(destinations, is_alike))
    return trial.skip(Skipped::Values);
  const std::vector<std::int64_t> addresses = addresses_of(old, placement);
  for (std::int64_t i = 0; i < old.numel(); ++i) {
    const auto found = written.find({placement.storage, addresses[i]});
    const Number right =
        found != written.end() ? found->second.first->tensor.at(found->second.second) : old.at(i);
    if (distance(old.dtype, now.at(i), right) != 0)
      return report_write(trial, ref, now, i, right, found != written.end());
  }
}

}  // namespace

const Symptom kLostWrite{.name = "lost-write", .check = has_written_value, .is_in_values = true};
const Symptom kStrayWrite{.name = "stray-write", .check = has_written_value, .is_in_values = true};

void check_writes(Trial& trial, std::span<const WrittenTensor> destinations) {
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  WrittenElements written;
  for (const WrittenTensor& destination : destinations) {
    const std::vector<std::int64_t> addresses =
        addresses_of(destination.tensor, destination.placement);
    for (std::int64_t i = 0; i < std::ssize(addresses); ++i)
      written[{destination.placement.storage, addresses[i]}] = {&destination, i};
  }
  for (const TensorRef ref : trial.observed().before.references())
    check_after_write(trial, ref, written, destinations);
}

}  // namespace atenfuzz
