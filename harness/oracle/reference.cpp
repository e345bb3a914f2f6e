// The `reference` oracle: a call does what the reference does.
#include "harness/oracle/reference.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <ranges>

#include "harness/case/write_json.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

using reference::Expectation;
using reference::ExpectedTensor;
using reference::Outputs;

Outcome expected_outcome(const Outputs& outputs) {
  Outcome outcome{.outcome = "result", .outputs = std::vector<ReportedOutput>()};
  for (const auto& [dtype, shape, elements, is_auxiliary] : outputs.tensors) {
    auto& data = outcome.outputs->emplace_back(ReportedOutput{.dtype = dtype, .shape = shape}).data;
    for (const Expectation& element : elements | std::views::take(kMaxReportedElements)) {
      data.push_back(element.kind < Expectation::Kind::Checked ? std::optional(element.value)
                                                               : std::nullopt);
    }
  }
  return outcome;
}

class Comparison {
 public:
  Comparison(const Trial& trial, const Observation& observed)
      : trial_(trial), observed_(observed) {}

  ReferenceOpinion with(const reference::Answer& answer) && {
    if (const auto* outputs = std::get_if<Outputs>(&answer)) {
      expected_ = outputs;
      judge_valid_call();
    } else if (const auto* rejection = std::get_if<reference::Rejection>(&answer)) {
      judge_invalid_call(std::string(rejection->rule));
    } else if (const auto* unspecified = std::get_if<reference::Unspecified>(&answer)) {
      exempt(unspecified->exemption);
      for_each_tensor(observed_.outputs, [&](const Tensor& output) { count_as_exempt(output); });
    }
    return std::move(opinion_);
  }

 private:
  void judge_invalid_call(const std::string& rule) {
    opinion_.compared = true;
    if (!observed_.accepted()) return;
    opinion_.violation = {.symptom = kAcceptsInvalid,
                          .site = rule,
                          .detail = "the call returns, although " + rule,
                          .expected = {.outcome = "rejection", .rule = rule}};
  }

  void judge_valid_call() {
    const auto& failure = observed_.failure;
    if (failure && expected_->may_reject) return exempt(*expected_->may_reject);
    opinion_.compared = true;
    if (!failure) return judge_outputs(observed_.outputs);
    report(kRejectsValid, failure->is_accident() ? failure->site : "a valid call returns",
           "a valid call is rejected: " + first_line(failure->message));
  }

  void judge_outputs(const List& outputs) {
    if (outputs.size() != expected_->tensors.size()) {
      report(kWrongCount, "the number of outputs",
             fmt::format("there are {}, not {}", counted(outputs.size(), "output"),
                         expected_->tensors.size()));
      return;
    }
    List numbers;  // as tensors, each at its position. They are rare.
    std::vector<reference::Tensor> to_check;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // A backward operator leaves the gradients that were not asked for undefined.
      if (outputs[i].is<None>() && !expected_->check) continue;
      if (outputs[i].is<std::string>() || outputs[i].is<None>()) {
        opinion_.compared = false;
        return;
      }
      if (!outputs[i].is<Tensor>()) {
        numbers.resize(outputs.size());
        numbers[i] = as_zero_dim(outputs[i]);
      }
      const auto& actual = (outputs[i].is<Tensor>() ? outputs[i] : numbers[i]).as<Tensor>();
      judge_output(expected_->tensors[i], actual, i);
      if (opinion_.violation) {
        opinion_.violation->expected.output = i;
        return;
      }
      if (expected_->check) to_check.push_back(as_contiguous(actual));
    }
    if (const auto broken = expected_->check ? expected_->check(to_check) : std::nullopt) {
      report(kWrongValue, broken->rule, broken->detail);
    }
  }

  void judge_output(const ExpectedTensor& expected, const Tensor& actual, std::size_t index) {
    if (expected.is_auxiliary) {
      exempt(Exemption::AuxiliaryOutput);
      count_as_exempt(actual);
    } else if (actual.dtype != expected.dtype) {
      report(
          kWrongDType, "the result's dtype",
          fmt::format("output {} is {}, not {}", index, name(actual.dtype), name(expected.dtype)));
    } else if (actual.shape != expected.shape) {
      report(kWrongShape, "the result's shape",
             fmt::format("output {} has shape {}, not {}", index, actual.shape, expected.shape));
    } else {
      judge_values(expected, actual, index);
    }
  }

  void judge_values(const ExpectedTensor& expected, const Tensor& actual, std::size_t index) {
    const DType dtype = actual.dtype;
    const OracleContext& context = trial_.context;
    const Closeness given = context.tolerances.widen({}, trial_.schema(), dtype);
    const Closeness usual =
        context.strict ? given
                       : context.tolerances.widen(default_closeness(dtype), trial_.schema(), dtype);
    std::int64_t position = -1;
    for (const Expectation& element : expected.elements) {
      const Number value = actual.at(++position);
      ++opinion_.elements.all;
      if (element.kind == Expectation::Kind::Unspecified) {
        exempt(element.exemption);
        ++opinion_.elements.exempt;
      }
      if (element.kind >= Expectation::Kind::Checked) continue;
      // A real NaN may have become complex before the arithmetic that passed it on.
      if (std::isnan(element.value.real) && element.value.imag == 0 && std::isnan(value.real) &&
          std::isnan(value.imag))
        continue;
      const double error = distance(dtype, value, element.value);
      const bool has_wrong_sign = element.kind == Expectation::Kind::ExactSign && value.real == 0 &&
                                  std::signbit(value.real) != std::signbit(element.value.real);
      if (error <= element.bound && !has_wrong_sign) continue;
      const Closeness& closeness = element.kind == Expectation::Kind::Bounded ? usual : given;
      if (!has_wrong_sign && std::isfinite(error) &&
          error <= closeness.around(magnitude(dtype, element.value)))
        continue;
      report(kWrongValue, "the result's values",
             fmt::format("element {} of output {} is {}, not {}", position, index,
                         compact(to_json(dtype, value)), compact(to_json(dtype, element.value))));
      Outcome& right = opinion_.violation->expected;
      point_at_element(right, position, dtype, element.value);
      right.deviation = error;
      right.bound = element.bound;
      return;
    }
  }

  void count_as_exempt(const Tensor& output) {
    const auto count = static_cast<std::uint64_t>(output.numel());
    opinion_.elements += {count, count};
  }

  void exempt(Exemption exemption) {
    opinion_.exemptions |= std::uint64_t{1} << static_cast<int>(exemption);
  }

  void report(const Symptom& symptom, std::string_view rule, std::string detail) {
    opinion_.violation = {.symptom = symptom,
                          .site = std::string(rule),
                          .detail = std::move(detail),
                          .expected = expected_outcome(*expected_)};
  }

  const Trial& trial_;
  const Observation& observed_;
  const Outputs* expected_ = nullptr;
  ReferenceOpinion opinion_;
};

void check_against_reference(Trial& trial) {
  ReferenceOpinion opinion = ask_reference(trial, trial.observed());
  for (std::uint64_t rest = opinion.exemptions; rest != 0; rest &= rest - 1) {
    trial.exempt(static_cast<Exemption>(std::countr_zero(rest)));
  }
  trial.verdict.elements = opinion.elements;
  if (!opinion.compared) return trial.skip();
  trial.verdict.compared = true;
  if (opinion.violation) trial.report(std::move(*opinion.violation));
}

Judge bind_reference(const Schema& schema, const OracleContext& context) {
  return find_reference(schema, context.backend) ? check_against_reference : Judge();
}

}  // namespace

ReferenceOpinion ask_reference(Trial& trial, const Observation& observed) {
  const reference::Answer* answer = observed.is_answer() ? trial.answer() : nullptr;
  return answer != nullptr ? Comparison(trial, observed).with(*answer) : ReferenceOpinion();
}

ReferenceOpinion ask_reference(Trial& trial, const Call& call) {
  const reference::Overload overload = find_reference(*call.schema, reference::Backend::Cpu);
  if (!overload) return {};
  const Observation observed = trial.run(call);
  const ReferenceCall asked(overload, call, trial.context.target.release);
  return observed.is_answer() ? Comparison(trial, observed).with(asked.answer())
                              : ReferenceOpinion();
}

extern const Oracle kReferenceOracle{
    .name = "reference",
    .rule = "a call must do as the reference does, which follows PyTorch's documentation",
    .bind = bind_reference,
    .needs = &TargetInfo::has_values,
    .demands_result = true};

}  // namespace atenfuzz
