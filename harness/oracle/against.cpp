// The `against` oracle: a second implementation gives the same outcome.
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "harness/case/write_json.hpp"
#include "harness/oracle/equivalent.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/reference_opinion.hpp"

namespace atenfuzz {
namespace {

constexpr CallOptions kOnSecond{.on_second = true};

Case with_values(Case test_case, double integers, double diagonal, double others) {
  for_each_tensor(test_case.args, [&](Tensor& tensor) {
    const std::int64_t columns = tensor.rank() < 2 ? 1 : tensor.shape.back();
    const std::int64_t rows = tensor.rank() < 2 ? 1 : tensor.shape[tensor.rank() - 2];
    for (std::int64_t i = 0; i < tensor.numel(); ++i) {
      const double real = i % columns == i / columns % rows ? diagonal : others;
      tensor.set(i, number_of(tensor.dtype, is_integral(tensor.dtype) ? integers : real));
    }
  });
  settle_shared_storage(test_case);
  return test_case;
}

/// Whether the call is rejected for what its tensors hold, which a meta kernel cannot see.
bool is_rejected_for_values(Trial& trial, const Failure& failure, const CallOptions& options) {
  // Zeros are valid indices, ones valid counts, and an identity matrix has every factorisation.
  for (const double integers : {0, 1}) {
    for (const auto& [diagonal, others] : {std::pair(0, 0), {1, 1}, {1, 0}}) {
      const Observation other =
          trial.run(with_values(trial.test_case, integers, diagonal, others), options);
      if (other.accepted() || other.failure->message != failure.message) return true;
    }
  }
  // No such values add up to a given size.
  return contains_any(failure.message, {"not resizable", "allocated size does not match",
                                        "to sum to", "is not satisfied"});
}

/// Whether the two disagree only because the side that has no values cannot do otherwise.
bool needs_values(Trial& trial, const Observation& second) {
  const Observation& own = trial.outcome();
  if (!trial.context.target.has_values && second.failure) {
    return is_rejected_for_values(trial, *second.failure, kOnSecond);
  }
  return !trial.context.second->has_values && own.failure &&
         is_rejected_for_values(trial, *own.failure, {});
}

/// A mirror need not trip where eager does, nor know that this machine has no memory to pin.
bool is_eagers_own_trouble(const Trial& trial, const Observation& second) {
  return trial.context.target.mirrors_eager && trial.outcome().accepted() && second.failure &&
         (second.failure->is_accident() || contains_any(second.failure->message, {"pin_memory"}));
}

/// Eager rounds a number to the dtype of a 16-bit tensor, where a mirror computes in a wider one.
bool may_skip_a_rounding(const Trial& trial) {
  const List& args = trial.test_case.args;
  bool is_narrow = false;
  for_each_tensor(args, [&](const Tensor& tensor) {
    is_narrow = is_narrow || tensor.dtype == DType::Float16 || tensor.dtype == DType::BFloat16;
  });
  return is_narrow && trial.context.target.mirrors_eager &&
         std::ranges::any_of(args, [](const Value& value) { return value.is<double>(); });
}

void report_assert_of_second(Trial& trial, const Observation& second) {
  if (trial.context.target.mirrors_eager || why_crash_is_allowed(trial.test_case)) return;
  trial.report(blamed_on_second({.kind = Violation::Kind::Assert,
                                 .symptom = "internal-assert",
                                 .site = second.failure->site,
                                 .detail = "internal assert in " + second.failure->site,
                                 .expected = to_json(trial.outcome()),
                                 .actual = to_json(second)},
                                *trial.context.second));
}

/// The first plain words of a message, which tell one check from another whatever it was given.
std::string gist_of(const std::string& message) {
  constexpr std::size_t kWords = 6;
  std::vector<std::string> words;
  std::istringstream line(first_line(message));
  for (std::string word; words.size() < kWords && line >> word;) {
    // A later word with a capital may name a dtype.
    if (words.empty()) word = lower_case(word);
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos &&
        word.front() != '-') {
      words.push_back(std::move(word));
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

/// A mirror that lacks one of eager's checks may still fail, further on and for no stated reason.
void check_rejection(Trial& trial, const Equivalent& equivalent) {
  const Failure& own = *trial.outcome().failure;
  const Failure& eager = *equivalent.outcome.failure;
  if (!trial.context.target.mirrors_eager || !own.is_accident() || eager.is_accident()) return;
  if (needs_values(trial, equivalent.outcome)) return;
  trial.report({.symptom = "missing-check",
                .site = fmt::format("{}: {}", equivalent.rule, gist_of(eager.message)),
                .detail = fmt::format("the call is not checked, and {}; it is rejected ({}) {}",
                                      own.site, first_line(eager.message), equivalent.description),
                .expected = to_json(equivalent.outcome),
                .actual = to_json(trial.outcome()),
                .wrong = "target"});
}

void check_against(Trial& trial) {
  const OracleContext& context = trial.context;
  const auto is_answer = [](const Observation& outcome) {
    return outcome.accepted() || outcome.failure->kind == Failure::Kind::Rejection;
  };
  if (!is_answer(trial.outcome())) return trial.skip();
  if (has_overlapping_write(trial.test_case)) return trial.exempt(Exemption::OverlappingWrite);
  // What mirrors eager runs below autograd, and knows nothing of its rules.
  if ((context.target.mirrors_eager || context.second->mirrors_eager) &&
      writes_under_autograd(trial.test_case)) {
    return trial.skip();
  }

  const std::string rule =
      fmt::format("{} agrees with {}", kind_of(context.target), kind_of(*context.second));
  const std::string description = "on " + label_of(*context.second);
  const Equivalent equivalent{.rule = rule,
                              .description = description,
                              .outcome = trial.run(trial.test_case, kOnSecond),
                              .is_other_implementation = true};
  const Observation& second = equivalent.outcome;
  if (!is_answer(second)) {
    if (second.failure->kind == Failure::Kind::Assert) report_assert_of_second(trial, second);
    return trial.skip();
  }
  if (is_eagers_own_trouble(trial, second)) return trial.skip();
  trial.verdict.compared = trial.verdict.paired = true;
  if (trial.outcome().failure && second.failure) return check_rejection(trial, equivalent);
  if (!may_differ(trial, equivalent)) return;

  std::optional<Violation> fault = difference_from_equivalent(trial, equivalent);
  if (!fault && !context.compares_values()) return;
  const ReferenceOpinion opinion(trial, second);
  if (fault && fault->symptom == "value" && opinion.finds_both_right()) return;
  if (fault && needs_values(trial, second)) return;
  const bool asks_reference = !fault && !trial.schema().is_random && !may_skip_a_rounding(trial);
  if (const Violation* wrong = asks_reference ? opinion.one_sided_value() : nullptr) {
    // The reference judges the extreme and non-finite inputs that a bare comparison must let pass.
    const bool is_own = opinion.wrong_side() == "target";
    fault = {.symptom = "value",
             .site = rule,
             .detail = fmt::format("{}{} as it is {}", is_own ? "" : description + ", ",
                                   wrong->detail, is_own ? description : "on the target"),
             .expected = to_json(second),
             .actual = to_json(trial.outcome())};
  }
  if (!fault) return;
  if (const auto& rejection = second.failure ? second.failure : trial.outcome().failure) {
    fault->site += ": " + gist_of(rejection->message);
  }
  fault->wrong = opinion.wrong_side();
  trial.report(std::move(*fault));
}

}  // namespace

Oracle against_oracle(const Schema& /*schema*/, const OracleContext& context) {
  return context.second == nullptr ? Oracle() : check_against;
}

}  // namespace atenfuzz
