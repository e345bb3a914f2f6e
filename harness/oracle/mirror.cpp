#include "harness/oracle/mirror.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/reference.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

std::string has_eagers_strides(const Violation& violation, const Script& script) {
  constexpr Script::Side kEager = Script::Side::Equivalent;
  const std::size_t index = violation.expected.output.value_or(0);
  const Strides& right = required(violation.expected.strides, "strides");
  const auto wrong =
      std::ranges::mismatch(right, required(violation.actual.strides, "strides")).in1;
  if (wrong == right.end()) throw Error("its outcomes have the same strides");
  const std::string stride = fmt::format(".stride({})", wrong - right.begin());
  const std::string got = script.output(index, violation.actual) + stride;
  if (!script.has_equivalent)
    return script.of_result(script.expect_equal(got, got, std::to_string(*wrong), "layout"));
  const std::string eagers = script.output(index, violation.expected, kEager) + stride;
  return script.unless_rejected(script.run(kEager),
                                script.run() + script.expect_equal(got, got, eagers, "layout"));
}

Call with_values(Call call, double integers, double diagonal, double others) {
  for_each_tensor(call.args, [&](Tensor& tensor) {
    const std::int64_t columns = tensor.rank() < 2 ? 1 : tensor.shape.back();
    const std::int64_t rows = tensor.rank() < 2 ? 1 : tensor.shape[tensor.rank() - 2];
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      const double real = i % columns == i / columns % rows ? diagonal : others;
      tensor.set(i, number_of(tensor.dtype, is_integral(tensor.dtype) ? integers : real));
    }
  });
  settle_shared_storage(call);
  return call;
}

/// Whether the call is rejected for what its tensors hold, which a meta kernel cannot see.
bool is_rejected_for_values(Trial& trial, const Failure& failure, const CallOptions& options) {
  // Zeros are valid indices, ones valid counts, and an identity matrix has every factorisation.
  for (const double integers : {0, 1}) {
    for (const auto& [diagonal, others] : {std::pair(0, 0), {1, 1}, {1, 0}}) {
      const Observation other =
          trial.run(with_values(trial.call(), integers, diagonal, others), options);
      if (other.accepted() || other.failure->message != failure.message) return true;
    }
  }
  // No such values add up to a given size.
  return contains_any(failure.message, {"not resizable", "allocated size does not match",
                                        "to sum to", "is not satisfied"});
}

}  // namespace

const Symptom kMissingCheck{.name = "missing-check",
                            .check = avoids_the_error,
                            .harm = Harm::MissingCheck,
                            .fault = "lacks a check"};

/// Compiled code asserts the strides that it was promised, so the harm is mostly an error.
const Symptom kOtherStrides{.name = "other-strides",
                            .check = has_eagers_strides,
                            .harm = Harm::Error,
                            .second_call = SecondCall::Equivalent};

std::optional<Strides> significant_strides(const ObservedTensor& observed) {
  const auto* tensor = observed.value.get_if<Tensor>();
  if (tensor == nullptr || tensor->numel() == 0 ||
      observed.placement.storage == Placement::kUnknown)
    return std::nullopt;
  Strides strides =
      observed.placement.strides.value_or(reference::contiguous_strides(tensor->shape));
  for (std::int64_t dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->shape[dim] == 1) strides[dim] = 0;
  }
  return strides;
}

bool needs_values(Trial& trial, const Observation& second) {
  const Observation& own = trial.observed();
  if (!trial.context.target.has_values && second.failure) {
    return is_rejected_for_values(trial, *second.failure, kOnSecond);
  }
  return !trial.context.second->has_values && own.failure &&
         is_rejected_for_values(trial, *own.failure, {});
}

bool is_eager_only_failure(const Failure& failure) {
  return failure.is_accident() || contains_any(failure.message, {"pin_memory"});
}

void take_check_for_rejection(Observation& observed) {
  if (!observed.failure || observed.failure->kind != Failure::Kind::Unsupported) return;
  const std::string words = lower_case(first_line(observed.failure->message));
  if (contains_any(words, {"not support", "n't support"}) &&
      contains_any(words, {"complex", "bool"}) &&
      !contains_any(words, {"yet", "currently", "in refs"})) {
    observed.failure->kind = Failure::Kind::Rejection;
  }
}

std::string which_of_meta(std::string_view function) {
  if (function == "meta") return "in the meta kernel alone, ";
  if (function == "fake and meta") return "on fake tensors and in the meta kernel, ";
  if (function == "fake, not meta") return "on fake tensors alone, ";
  return function == "fake" ? "on fake tensors, " : "";
}

void check_rejection(Trial& trial, const Equivalent& equivalent) {
  const Failure& own = *trial.observed().failure;
  const Failure& eager = *equivalent.observed.failure;
  if (!trial.context.target.mirrors_eager || !own.is_accident() || eager.is_accident()) return;
  if (needs_values(trial, equivalent.observed)) return;
  trial.report({.symptom = kMissingCheck,
                .site = fmt::format("{}: {}", equivalent.rule, gist_of(eager.message)),
                .detail = fmt::format("the call is not checked, and {}; it is rejected ({}) {}",
                                      own.site, first_line(eager.message), equivalent.description),
                .expected = outcome_of(equivalent.observed),
                .wrong = Blame::Target});
}

void check_other_of_meta(Trial& trial, const Equivalent& equivalent) {
  const std::string& refuser = trial.observed().function;
  const Failure& eager = *equivalent.observed.failure;
  if (!is_one_of(refuser, {"meta", "fake, not meta"}) || is_eager_only_failure(eager) ||
      has_large_argument(trial.call()) || has_short_list(trial.call()) ||
      needs_values(trial, equivalent.observed)) {
    return;
  }
  const bool is_kernel = refuser != "meta";
  const bool is_eager_right = ask_reference(trial, equivalent.observed).approves();
  trial.report({.symptom = kAcceptsInvalid,
                .site = fmt::format("{}: {}", equivalent.rule, gist_of(eager.message)),
                .detail = fmt::format("{}the call returns, but is rejected ({}) {}",
                                      which_of_meta(is_kernel ? "meta" : "fake, not meta"),
                                      first_line(eager.message), equivalent.description),
                .expected = outcome_of(equivalent.observed),
                .actual = {.outcome = "result", .function = is_kernel ? "meta" : "fake"},
                .wrong = is_eager_right ? Blame::Target : Blame::Unknown});
}

void check_predicted_strides(Trial& trial, const Equivalent& equivalent) {
  const Observation& own = trial.observed();
  const Observation& eager = equivalent.observed;
  if (own.outputs.size() != eager.outputs.size() || has_short_list(trial.call())) return;
  for (std::size_t i = 0; i + workspace_outputs(trial.schema()) < own.outputs.size(); ++i) {
    const auto predicted = significant_strides({own.outputs[i], own.placements.at(i)});
    const auto real = significant_strides({eager.outputs[i], eager.placements.at(i)});
    if (!predicted || !real || predicted == real ||
        own.outputs[i].as<Tensor>().shape != eager.outputs[i].as<Tensor>().shape) {
      continue;
    }
    Violation violation{
        .symptom = kOtherStrides,
        .site = std::string(equivalent.rule),
        .detail = fmt::format("on fake tensors, output {} has strides {}, but {} {}", i, *predicted,
                              *real, equivalent.description),
        .expected = outcome_of(eager),
        .actual = outcome_of(own),
        .wrong = Blame::Unknown};
    violation.expected.output = i;
    violation.expected.strides = real;
    violation.actual.strides = predicted;
    return trial.report(std::move(violation));
  }
}

}  // namespace atenfuzz
