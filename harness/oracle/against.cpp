// The `against` oracle: a second implementation gives the same outcome.
#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/oracle/compiled.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/mirror.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/reference.hpp"

namespace atenfuzz {
namespace {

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
  if (is_of_last_call_alone && trial.context.second->runs_programs && must_pass_on_the_same(trial))
    return trial.run(trial.test_case, kOnSecond);
  return again;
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
  Equivalent equivalent{
      .rule = rule,
      .description = description,
      .observed = observe_second(trial),
      .is_other_implementation = true,
      // One release gives one answer, whichever kernels it has for this processor.
      .is_other_kernel = capability_in(context.second->name).empty() ||
                         context.target.name != "libtorch" ||
                         context.target.release != context.second->release};
  if (is_mirror) take_check_for_rejection(equivalent.observed);
  const Observation& own = trial.observed();
  const Observation& second = equivalent.observed;
  if (!second.is_answer()) {
    if (second.failure->kind == Failure::Kind::Assert) report_assert_of_second(trial, second);
    return trial.skip();
  }
  if (is_mirror && own.accepted() && second.failure && is_eager_only_failure(*second.failure))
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

extern const Oracle kAgainstOracle{
    .name = "against",
    .rule = "the two implementations must agree",
    .bind = bind_against,
    .symptoms = {&kMissingCheck, &kOtherStrides, &kMutation, &kAliasing},
    .judges_in_place = true,
    .demands_result = true};

}  // namespace atenfuzz
