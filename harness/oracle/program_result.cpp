#include "harness/oracle/program_result.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/oracle/compiled.hpp"

namespace atenfuzz {
namespace {

std::vector<ObservedTensor> returned_by(const Case& program, const Observation& observed) {
  std::vector<ObservedTensor> returned;
  const Snapshot& after = observed.after;
  if (after.rows.size() <= 1) {
    for (std::size_t i = 0; i < observed.outputs.size(); ++i)
      returned.push_back({observed.outputs[i], observed.placements.at(i)});
    return returned;
  }
  for (const TensorRef ref : program.returns)
    returned.push_back(after.find(ref) != nullptr ? *after.find(ref) : ObservedTensor());
  return program.returns.empty() ? after.rows.back() : returned;
}

/// Any difference in an input is a mutation, and any in a gradient is a wrong gradient.
const Symptom* symptom_for(const ProgramResult& result, const Symptom* of_output) {
  if (result.role == ProgramResult::Role::Output) return of_output;
  return result.role == ProgramResult::Role::Input ? &kMutation : &kWrongGradient;
}

}  // namespace

ProgramResults results_of(const Case& program, const Observation& observed) {
  using Role = ProgramResult::Role;
  ProgramResults results;
  const auto add = [&](Role role, const auto& all) {
    for (std::size_t i = 0; i < all.size(); ++i) results.push_back({{all[i]}, role, i});
  };
  add(Role::Output, returned_by(program, observed));
  if (!observed.after.rows.empty()) add(Role::Input, observed.after.rows.front());
  if (observed.backward) add(Role::Gradient, observed.backward->gradients);
  return results;
}

const ProgramResult* counterpart_of(const ProgramResult& result, const ProgramResults& among) {
  const auto found = std::ranges::find_if(among, [&](const ProgramResult& other) {
    return other.role == result.role && other.index == result.index;
  });
  return found != among.end() ? &*found : nullptr;
}

std::string label_of(const ProgramResult& result) {
  return fmt::format("{} {}", name(result.role), result.index);
}

void make_comparable(ProgramResult& result, const ProgramResult& other) {
  Value& value = result.value;
  if (value.is<None>() && result.role == ProgramResult::Role::Gradient &&
      other.value.is<Tensor>()) {
    value = Tensor::zeros(other.value.as<Tensor>().dtype, other.value.as<Tensor>().shape);
  } else if (!value.is<Tensor>() && !value.is<None>() && !value.is<std::string>()) {
    value = as_zero_dim(value);
  }
}

std::optional<ResultDifference> difference_in_form(const ProgramResult& own,
                                                   const ProgramResult& right) {
  const auto& tensor = own.value.as<Tensor>();
  const auto& expected = right.value.as<Tensor>();
  if (tensor.dtype != expected.dtype) {
    return ResultDifference{
        symptom_for(own, &kWrongDType),
        fmt::format("{} is {}, but {}", label_of(own), name(tensor.dtype), name(expected.dtype))};
  }
  if (tensor.shape != expected.shape) {
    return ResultDifference{
        symptom_for(own, &kWrongShape),
        fmt::format("{} has shape {}, but {}", label_of(own), tensor.shape, expected.shape)};
  }
  return std::nullopt;
}

ResultDifference difference_in_element(const ProgramResult& own, const ProgramResult& right,
                                       std::int64_t element) {
  const auto text_of = [&](const ProgramResult& result) {
    const auto& tensor = result.value.as<Tensor>();
    return compact(to_json(tensor.dtype, tensor.at(element)));
  };
  return {symptom_for(own, &kWrongValue), fmt::format("element {} of {} is {}, but {}", element,
                                                      label_of(own), text_of(own), text_of(right))};
}

void point_at_result(Outcome& outcome, const ProgramResult& result) {
  (result.role == ProgramResult::Role::Output ? outcome.output : outcome.input) = result.index;
}

}  // namespace atenfuzz
