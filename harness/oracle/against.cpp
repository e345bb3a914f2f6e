// The `against` oracle: a second implementation gives the same outcome.
#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/reference.hpp"

namespace atenfuzz {
namespace {

const Symptom kMissingCheck{
    .name = "missing-check", .check = avoids_the_error, .harm = Harm::MissingCheck};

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

/// Compiled code asserts the strides that it was promised, so the harm is mostly an error.
const Symptom kOtherStrides{.name = "other-strides",
                            .check = has_eagers_strides,
                            .harm = Harm::Error,
                            .second_call = SecondCall::Equivalent};

constexpr CallOptions kOnSecond{.on_second = true};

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

/// Whether the two disagree only because the side that has no values cannot do otherwise.
bool needs_values(Trial& trial, const Observation& second) {
  const Observation& own = trial.observed();
  if (!trial.context.target.has_values && second.failure) {
    return is_rejected_for_values(trial, *second.failure, kOnSecond);
  }
  return !trial.context.second->has_values && own.failure &&
         is_rejected_for_values(trial, *own.failure, {});
}

/// `decomp`, `refs` and `meta` need not fail with an internal error where eager does, nor know that
/// this machine has no memory to pin.
bool is_eagers_own_trouble(const Failure& failure) {
  return failure.is_accident() || contains_any(failure.message, {"pin_memory"});
}

/// An operator that says it does not support complex numbers or bools has a check for them, and no
/// gap in its kernels. So its mirror needs that check too, and must not run into another's.
void take_check_for_rejection(Observation& observed) {
  if (!observed.failure || observed.failure->kind != Failure::Kind::Unsupported) return;
  const std::string words = lower_case(first_line(observed.failure->message));
  if (contains_any(words, {"not support", "n't support"}) &&
      contains_any(words, {"complex", "bool"}) &&
      !contains_any(words, {"yet", "currently", "in refs"})) {
    observed.failure->kind = Failure::Kind::Rejection;
  }
}

/// For a finding of `meta`, by the `function` of its outcome, which transforms/meta.py sets.
std::string which_of_meta(std::string_view function) {
  if (function == "meta") return "in the meta kernel alone, ";
  if (function == "fake and meta") return "on fake tensors and in the meta kernel, ";
  if (function == "fake, not meta") return "on fake tensors alone, ";
  return function == "fake" ? "on fake tensors, " : "";
}

/// Eager rounds a number to the dtype of a 16-bit tensor, where its decomposition computes in a
/// wider one.
bool may_skip_a_rounding(const Trial& trial) {
  const List& args = trial.call().args;
  const bool is_narrow = any_tensor(args, [](const Tensor& tensor) {
    return tensor.dtype == DType::Float16 || tensor.dtype == DType::BFloat16;
  });
  return is_narrow && trial.context.target.mirrors_eager &&
         std::ranges::any_of(args, [](const Value& value) { return value.is<double>(); });
}

void report_assert_of_second(Trial& trial, const Observation& second) {
  if (trial.context.target.mirrors_eager || why_crash_is_allowed(trial.call())) return;
  Violation violation{.kind = Violation::Kind::Assert,
                      .symptom = kInternalAssert,
                      .site = second.failure->site,
                      .detail = "internal assert in " + second.failure->site,
                      .expected = outcome_of(trial.observed()),
                      .actual = outcome_of(second)};
  blame_second(violation, *trial.context.second);
  trial.report(std::move(violation));
}

/// A decomposition or a meta kernel that lacks one of eager's checks may still fail, further on and
/// for no stated reason.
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

/// Under `meta` a call is rejected if fake tensors or the meta kernel refuse it. Where eager
/// refuses it too, the other of the two may still lack the check.
void check_other_of_meta(Trial& trial, const Equivalent& equivalent) {
  const std::string& refuser = trial.observed().function;
  const Failure& eager = *equivalent.observed.failure;
  if (!is_one_of(refuser, {"meta", "fake, not meta"}) || is_eagers_own_trouble(eager) ||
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

/// Those that place any element, and zero for the others. Nothing if the output has none to tell.
std::optional<Strides> significant_strides(const Observation& observed, std::size_t index) {
  const auto* tensor = observed.outputs[index].get_if<Tensor>();
  if (tensor == nullptr || tensor->numel() == 0 || index >= observed.placements.size())
    return std::nullopt;
  const Placement& placement = observed.placements[index];
  if (placement.storage == Placement::kUnknown) return std::nullopt;
  Strides strides = placement.strides.value_or(reference::contiguous_strides(tensor->shape));
  for (std::int64_t dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->shape[dim] == 1) strides[dim] = 0;
  }
  return strides;
}

/// A compiler lays out its buffers by the strides that fake tensors predict.
void check_predicted_strides(Trial& trial, const Equivalent& equivalent) {
  const Observation& own = trial.observed();
  const Observation& eager = equivalent.observed;
  if (own.outputs.size() != eager.outputs.size() || has_short_list(trial.call())) return;
  for (std::size_t i = 0; i + workspace_outputs(trial.schema()) < own.outputs.size(); ++i) {
    const auto predicted = significant_strides(own, i);
    const auto real = significant_strides(eager, i);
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

/// The difference between the two that matters, if any, and which side the reference blames.
std::optional<Violation> disagreement(Trial& trial, const Equivalent& second) {
  std::optional<Violation> violation = difference_from_equivalent(trial, second);
  const bool has_values = trial.context.compares_values();
  if (!violation && !has_values) return std::nullopt;
  std::array opinions = {ask_reference(trial, trial.observed()),
                         ask_reference(trial, second.observed)};
  for (ReferenceOpinion& opinion : opinions) {
    auto& wrong = opinion.violation;
    if (wrong && !has_values && kWrongValue.is_in(*wrong)) wrong.reset();
  }
  const auto& [own, other] = opinions;
  if (violation) {
    if (kWrongValue.is_in(*violation) && own.approves() && other.approves()) return std::nullopt;
    if (needs_values(trial, second.observed)) return std::nullopt;
  } else {
    // The reference judges the extreme and non-finite inputs that a bare comparison must let pass.
    if (draws_random_values(trial.call()) || may_skip_a_rounding(trial)) return std::nullopt;
    const auto& wrong = own.approves() ? other.violation : own.violation;
    if (!wrong || !kWrongValue.is_in(*wrong) || (!own.approves() && !other.approves()))
      return std::nullopt;
    violation = {.symptom = kWrongValue,
                 .site = std::string(second.rule),
                 .detail = own.violation
                               ? fmt::format("{} as it is {}", wrong->detail, second.description)
                               : fmt::format("{}, {} as it is on the target", second.description,
                                             wrong->detail),
                 .expected = outcome_of(second.observed)};
    violation->expected.output = wrong->expected.output;
    violation->expected.element = wrong->expected.element;
  }
  violation->wrong = own.violation ? (other.violation ? Blame::Both : Blame::Target)
                                   : (other.violation ? Blame::Against : Blame::Unknown);
  return violation;
}

/// Whether the two sides must give a program's last call the same values, since a write is all that
/// could set them apart: each earlier call gives both the same outputs, bit for bit.
bool must_pass_on_the_same(Trial& trial) {
  const auto earlier = std::span(trial.test_case.calls).first(trial.test_case.calls.size() - 1);
  const auto may_share_or_not = [](const Schema* schema) {
    return schema->is(Trait::MayCopy) || schema->is(Trait::MayReturnInput) ||
           schema->is(Trait::ReadsStrides) || schema->has_out();
  };
  if (trial.follows_overlapping_write || trial.context.target.mirrors_eager ||
      trial.context.second->mirrors_eager ||
      std::ranges::none_of(earlier, &Schema::writes, &Call::schema) ||
      std::ranges::any_of(earlier, may_share_or_not, &Call::schema)) {
    return false;
  }
  for (std::size_t count = 1; count <= earlier.size(); ++count) {
    const Case so_far = first_calls(trial.test_case, count);
    const Observation own = trial.run(so_far);
    const Observation second = trial.run(so_far, kOnSecond);
    if (!own.accepted() || !second.accepted() || own.outputs != second.outputs) return false;
  }
  return true;
}

/// The last call is compared on the target's values, unless that would hide a write which reaches
/// other tensors on one side alone.
Observation observe_second(Trial& trial) {
  Observation again = trial.rerun(kOnSecond);
  const bool is_of_last_call_alone = trial.test_case.is_program() && again.before.rows.empty();
  return is_of_last_call_alone && trial.context.second->runs_programs &&
                 must_pass_on_the_same(trial)
             ? trial.run(trial.test_case, kOnSecond)
             : again;
}

void check_against(Trial& trial) {
  const OracleContext& context = trial.context;
  const bool is_mirror = context.target.mirrors_eager;
  if (is_mirror) take_check_for_rejection(trial.verdict.observed);
  if (!trial.observed().is_answer()) return trial.skip();
  if (trial.has_overlapping_write()) return trial.exempt(Exemption::OverlappingWrite);
  // `decomp`, `refs` and `meta` run below autograd, and take only strided tensors.
  if ((is_mirror || context.second->mirrors_eager) &&
      (writes_under_autograd(trial.call()) || trial.form() != Form::Strided)) {
    return trial.skip();
  }

  const std::string rule =
      fmt::format("{} agrees with {}", kind_of(context.target), kind_of(*context.second));
  const std::string description = "on " + label_of(*context.second);
  Equivalent equivalent{.rule = rule,
                        .description = description,
                        .observed = observe_second(trial),
                        .is_other_implementation = true};
  if (is_mirror) take_check_for_rejection(equivalent.observed);
  const Observation& own = trial.observed();
  const Observation& second = equivalent.observed;
  if (!second.is_answer()) {
    if (second.failure->kind == Failure::Kind::Assert) report_assert_of_second(trial, second);
    return trial.skip();
  }
  if (is_mirror && own.accepted() && second.failure && is_eagers_own_trouble(*second.failure))
    return trial.skip();
  trial.verdict.compared = trial.verdict.paired = true;
  const bool is_meta = is_mirror && !context.target.has_values;
  if (own.failure && second.failure) {
    if (is_meta) check_other_of_meta(trial, equivalent);
    return check_rejection(trial, equivalent);
  }
  if (is_meta) check_predicted_strides(trial, equivalent);
  if (!may_differ(trial, equivalent)) return;

  if (auto violation = disagreement(trial, equivalent)) {
    if (const auto& rejection = second.failure ? second.failure : own.failure) {
      violation->site += ": " + gist_of(rejection->message);
      if (is_meta) violation->detail.insert(0, which_of_meta(own.function));
    }
    trial.report(std::move(*violation));
  }
}

Judge bind_against(const Schema& /*schema*/, const OracleContext& context) {
  return context.second == nullptr ? Judge() : check_against;
}

}  // namespace

extern const Oracle kAgainstOracle{.name = "against",
                                   .rule = "the two implementations must agree",
                                   .bind = bind_against,
                                   .symptoms = {&kMissingCheck, &kOtherStrides},
                                   .judges_in_place = true,
                                   .demands_result = true};

}  // namespace atenfuzz
