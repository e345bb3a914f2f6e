#include "harness/oracle/program_comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/oracle/compiled.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/mirror.hpp"
#include "harness/oracle/numbers.hpp"
#include "harness/oracle/rounding.hpp"

namespace atenfuzz {
namespace {

using ResultRole = ProgramResult::Role;

class ProgramComparison {
 public:
  ProgramComparison(EagerRun& eager, const Observation& compiled, Verdict& verdict)
      : eager_(eager), compiled_(compiled), verdict_(verdict) {
    for (ProgramResult own : results_of(eager.test_case, compiled)) {
      const ProgramResult* found = counterpart_of(own, eager.results);
      if (found == nullptr) continue;
      if (own.role == ResultRole::Output && eager.auxiliary_outputs.contains(own.index)) {
        verdict.add(Exemption::AuxiliaryOutput);
        continue;
      }
      ProgramResult theirs = *found;
      make_comparable(own, theirs);
      make_comparable(theirs, own);
      // A backward operator need not give the gradients that were not asked for.
      if (own.value.is<Tensor>() && theirs.value.is<Tensor>())
        pairs_.push_back({std::move(own), std::move(theirs)});
    }
  }

  std::vector<Violation> violations() {
    if (compiled_.failure) return failure();
    if (auto other = other_form()) return {std::move(*other)};
    std::vector<Violation> found;
    for (const auto& violation : {other_values(), other_sharing(), other_strides()}) {
      if (violation) found.push_back(*violation);
    }
    return found;
  }

 private:
  struct Pair {
    ProgramResult own;
    ProgramResult eager;

    const Tensor& own_tensor() const { return own.value.as<Tensor>(); }
    const Tensor& eager_tensor() const { return eager.value.as<Tensor>(); }
  };

  Violation violation_of(const Symptom& symptom, const std::string& detail) const {
    Outcome expected{.outcome = "result", .outputs = std::vector<ReportedOutput>()};
    for (const ProgramResult& result : eager_.results) {
      if (result.role == ResultRole::Output)
        expected.outputs->push_back(ReportedOutput::of(result.value));
    }
    const OracleContext& context = eager_.context;
    return {
        .oracle = "against",
        .symptom = symptom,
        .site = fmt::format("{} agrees with {}", kind_of(context.target), kind_of(*context.second)),
        .detail = detail + " in eager mode",
        .expected = std::move(expected),
        .actual = outcome_of(compiled_),
        .wrong = Blame::Unknown};
  }

  Violation violation_in(const Pair& pair, const Symptom& symptom,
                         const std::string& detail) const {
    Violation violation = violation_of(symptom, detail);
    point_at_result(violation.expected, pair.own);
    return violation;
  }

  std::vector<Violation> failure() {
    if (eager_.acceptance) {
      verdict_.add(*eager_.acceptance);
      verdict_.skipped = Skipped::Everything;
      return {};
    }
    const Failure& failure = *compiled_.failure;
    Violation violation =
        violation_of(kRejectsValid, fmt::format("the program fails ({}: {}), but returns",
                                                failure.type, first_line(failure.message)));
    violation.site = fmt::format("{}: {}", failure.site, gist_of(failure.message));
    violation.wrong = Blame::Target;
    return {std::move(violation)};
  }

  std::optional<Violation> other_form() {
    const auto count = std::ranges::count(eager_.results, ResultRole::Output, &ProgramResult::role);
    if (count != std::ssize(compiled_.outputs)) {
      return violation_of(
          kWrongCount,
          fmt::format("there are {}, but {}", counted(compiled_.outputs.size(), "output"), count));
    }
    for (const Pair& pair : pairs_) {
      const auto difference = difference_in_form(pair.own, pair.eager);
      if (!difference) continue;
      Violation violation = violation_in(pair, *difference->symptom, difference->detail);
      if (const auto opinions = eager_.ask_reference_about(compiled_))
        violation.wrong = blame_by(*opinions);
      return violation;
    }
    return std::nullopt;
  }

  static Blame blame_by(const EagerRun::Opinions& opinions) {
    if (opinions.of_compiled.violation)
      return opinions.of_eager.violation ? Blame::Both : Blame::Target;
    return opinions.of_eager.violation ? Blame::Against : Blame::Unknown;
  }

  Closeness closeness_for(DType dtype) const {
    Closeness closeness = default_closeness(dtype);
    for (const Call& call : eager_.test_case.calls)
      closeness = eager_.context.tolerances.widen(closeness, *call.schema, dtype);
    return closeness;
  }

  Violation wrong_element(const Pair& pair, std::int64_t element, Blame blame) const {
    const auto [symptom, detail] = difference_in_element(pair.own, pair.eager, element);
    Violation violation = violation_in(pair, *symptom, detail);
    point_at_element(violation.expected, element, pair.own_tensor().dtype,
                     pair.eager_tensor().at(element));
    violation.wrong = blame;
    return violation;
  }

  bool is_exempt(const std::optional<Exemption>& exemption) {
    if (!exemption) return false;
    verdict_.add(*exemption);
    verdict_.skipped = std::max(verdict_.skipped, Skipped::Values);
    return true;
  }

  /// Whether it is one of the outputs that the reference gives for the program's one call.
  bool is_known_to_reference(const Pair& pair) const {
    const Case& program = eager_.test_case;
    return pair.own.role == ResultRole::Output ||
           (pair.own.role == ResultRole::Input &&
            tensors_in(program)[pair.own.index]->data != pair.eager_tensor().data &&
            program.schema().writes());
  }

  std::optional<Violation> by_reference(const Pair& pair, std::span<const std::int64_t> differing,
                                        const EagerRun::Opinions& opinions) {
    verdict_.exemptions |= opinions.of_compiled.exemptions;
    const Blame blame = blame_by(opinions);
    if (blame == Blame::Unknown || draws_random_values(eager_.test_case.last()))
      return std::nullopt;
    const Violation& wrong =
        *(blame == Blame::Against ? opinions.of_eager : opinions.of_compiled).violation;
    // The other elements that differ may be ones that the reference leaves open.
    const std::int64_t element = wrong.expected.element.value_or(differing.front());
    if (std::ranges::count(differing, element) == 0) return std::nullopt;
    return wrong_element(pair, element, blame);
  }

  std::optional<Violation> by_float64(const Pair& pair, std::vector<std::int64_t> differing) {
    if (is_exempt(eager_.values) ||
        (pair.own.role == ResultRole::Gradient && is_exempt(eager_.gradients)))
      return std::nullopt;
    const DType dtype = pair.own_tensor().dtype;
    std::erase_if(differing, [&](std::int64_t i) {
      const bool are_finite =
          is_finite(dtype, pair.own_tensor().at(i)) && is_finite(dtype, pair.eager_tensor().at(i));
      // An earlier call's infinity or NaN may have become any number.
      return (!are_finite || eager_.test_case.calls.size() > 1) && is_exempt(eager_.finiteness);
    });
    if (differing.empty()) return std::nullopt;
    if (!rounding_) rounding_.emplace(eager_);
    const auto found = rounding_->first_unexplained(pair.eager, pair.own_tensor(), differing);
    if (!found) return std::nullopt;
    Violation violation = wrong_element(pair, found->element, Blame::Unknown);
    if (found->in_float64 && !is_integral(dtype) && real_dtype(dtype) != DType::Float64) {
      const DType wide = is_complex(dtype) ? DType::Complex128 : DType::Float64;
      violation.detail +=
          fmt::format(", and {} in float64", compact(to_json(wide, *found->in_float64)));
    }
    return violation;
  }

  std::optional<Violation> other_values() {
    bool has_forward_differed = false;
    for (const Pair& pair : pairs_) {
      std::vector<std::int64_t> differing = differing_elements(
          pair.own_tensor(), pair.eager_tensor(), closeness_for(pair.own_tensor().dtype));
      if (differing.empty()) continue;
      const bool is_gradient = pair.own.role == ResultRole::Gradient;
      // Rounding has taken another branch, or the call has chosen another of several right answers.
      if (is_gradient && has_forward_differed && is_exempt(Exemption::AtAJump)) continue;
      has_forward_differed |= !is_gradient;
      const auto opinions =
          is_known_to_reference(pair) ? eager_.ask_reference_about(compiled_) : std::nullopt;
      if (auto violation = opinions ? by_reference(pair, differing, *opinions)
                                    : by_float64(pair, std::move(differing)))
        return violation;
    }
    return std::nullopt;
  }

  static bool is_placed(const Pair& pair) {
    return pair.own.placement.storage != Placement::kUnknown && pair.own_tensor().numel() > 0;
  }

  std::optional<Violation> other_sharing() const {
    const auto may_copy = [](const Call& call) {
      return call.schema->is(Trait::MayCopy) || call.schema->is(Trait::MayReturnInput);
    };
    if (std::ranges::any_of(eager_.test_case.calls, may_copy)) return std::nullopt;
    for (const Pair& one : pairs_) {
      for (const Pair& other : pairs_) {
        const bool shares = one.own.placement.shares_storage_with(other.own.placement);
        if (one.own.role != ResultRole::Output || !is_placed(one) || !is_placed(other) ||
            shares == one.eager.placement.shares_storage_with(other.eager.placement))
          continue;
        Violation violation =
            violation_in(one, kAliasing,
                         fmt::format("{} {} storage with {}, but does{}", label_of(one.own),
                                     shares ? "shares" : "does not share", label_of(other.own),
                                     shares ? " not" : ""));
        point_at_result(violation.actual, other.own);
        return violation;
      }
    }
    return std::nullopt;
  }

  std::optional<Violation> other_strides() const {
    for (const Pair& pair : pairs_) {
      const auto own = significant_strides(pair.own);
      const auto theirs = significant_strides(pair.eager);
      if (pair.own.role != ResultRole::Output || !own || !theirs || own == theirs) continue;
      Violation violation =
          violation_in(pair, kOtherStrides,
                       fmt::format("{} has strides {}, but {}", label_of(pair.own), *own, *theirs));
      violation.expected.strides = theirs;
      violation.actual.strides = own;
      return violation;
    }
    return std::nullopt;
  }

  EagerRun& eager_;
  const Observation& compiled_;
  Verdict& verdict_;
  std::vector<Pair> pairs_;
  std::optional<Rounding> rounding_;
};

}  // namespace

std::vector<Violation> compare_programs(EagerRun& eager, const Observation& compiled,
                                        Verdict& verdict) {
  return ProgramComparison(eager, compiled, verdict).violations();
}

}  // namespace atenfuzz
