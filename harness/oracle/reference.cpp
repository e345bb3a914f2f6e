// The `reference` oracle: the outcome is the one that the reference gives.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/case/write_json.hpp"
#include "harness/oracle/oracle.hpp"

namespace atenfuzz {
namespace {

using reference::Expectation;
using reference::ExpectedTensor;
using reference::Outputs;

Json describe(const Outputs& outputs) {
  Json tensors = Json::array();
  for (const ExpectedTensor& tensor : outputs.tensors) {
    Json data = Json::array();
    for (const Expectation& element :
         std::span(tensor.elements)
             .first(std::min<std::size_t>(tensor.elements.size(), kMaxReportedElements))) {
      data.push_back(element.kind >= Expectation::Kind::Checked
                         ? Json()
                         : to_json(tensor.dtype, element.value));
    }
    tensors.push_back(
        {{"dtype", name(tensor.dtype)}, {"shape", tensor.shape}, {"data", std::move(data)}});
  }
  return {{"outcome", "result"}, {"outputs", std::move(tensors)}};
}

class Comparison {
 public:
  Comparison(Trial& trial, const Outputs& expected) : trial_(trial), expected_(expected) {}

  void run() {
    const List& outputs = trial_.outcome().outputs;
    if (outputs.size() != expected_.tensors.size()) {
      report("count", "the number of outputs",
             fmt::format("there are {}, not {}", counted(outputs.size(), "output"),
                         expected_.tensors.size()));
      return;
    }
    List numbers(outputs.size());
    std::vector<reference::Tensor> to_check;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // A backward operator leaves the gradients that were not asked for undefined.
      if (outputs[i].is<None>() && !expected_.check) continue;
      if (outputs[i].is<std::string>() || outputs[i].is<None>()) {
        trial_.verdict.compared = false;
        return;
      }
      if (!outputs[i].is<Tensor>()) numbers[i] = as_zero_dim(outputs[i]);
      const auto& actual = (outputs[i].is<Tensor>() ? outputs[i] : numbers[i]).as<Tensor>();
      if (!matches(i, actual)) return;
      if (expected_.check) to_check.push_back(as_contiguous(actual));
    }
    if (!expected_.check) return;
    if (const auto violation = expected_.check(to_check)) {
      report("value", violation->rule, violation->detail);
    }
  }

 private:
  bool matches(std::size_t index, const Tensor& actual) {
    const ExpectedTensor& expected = expected_.tensors[index];
    if (expected.is_auxiliary) {
      trial_.exempt(Exemption::AuxiliaryOutput);
      return true;
    }
    if (actual.dtype != expected.dtype) {
      report(
          "dtype", "the result's dtype",
          fmt::format("output {} is {}, not {}", index, name(actual.dtype), name(expected.dtype)));
    } else if (actual.shape != expected.shape) {
      report("shape", "the result's shape",
             fmt::format("output {} has shape {}, not {}", index, actual.shape, expected.shape));
    } else {
      return values_match(index, actual);
    }
    return false;
  }

  bool values_match(std::size_t index, const Tensor& actual) {
    const DType dtype = actual.dtype;
    const OracleContext& context = trial_.context;
    const Closeness given = context.tolerances.widen({}, trial_.schema(), dtype);
    const Closeness usual =
        context.strict ? given
                       : context.tolerances.widen(default_closeness(dtype), trial_.schema(), dtype);
    std::int64_t position = -1;
    for (const Expectation& element : expected_.tensors[index].elements) {
      const Number value = actual.at(++position);
      if (element.kind == Expectation::Kind::Unspecified) trial_.exempt(element.exemption);
      if (element.kind >= Expectation::Kind::Checked) continue;
      const double error = distance(dtype, value, element.value);
      const bool has_wrong_sign = element.kind == Expectation::Kind::ExactSign && value.real == 0 &&
                                  std::signbit(value.real) != std::signbit(element.value.real);
      if (error <= element.bound && !has_wrong_sign) continue;
      const Closeness& closeness = element.kind == Expectation::Kind::Bounded ? usual : given;
      if (!has_wrong_sign && std::isfinite(error) &&
          error <= closeness.around(magnitude(dtype, element.value))) {
        continue;
      }
      report("value", "the result's values",
             fmt::format("element {} of output {} is {}, not {}", position, index,
                         compact(to_json(dtype, value)), compact(to_json(dtype, element.value))),
             {{"output", index},
              {"element", position},
              {"error", real_to_json(error)},
              {"bound", real_to_json(element.bound)}});
      return false;
    }
    return true;
  }

  void report(std::string symptom, std::string_view rule, std::string detail,
              const Json& where = Json::object()) {
    Json expected = describe(expected_);
    expected.update(where);
    trial_.report({.symptom = std::move(symptom),
                   .site = std::string(rule),
                   .detail = std::move(detail),
                   .expected = std::move(expected),
                   .actual = to_json(trial_.outcome())});
  }

  Trial& trial_;
  const Outputs& expected_;
};

void judge_valid_call(Trial& trial, const Outputs& expected) {
  const auto& failure = trial.outcome().failure;
  if (failure && expected.may_reject) return trial.exempt(*expected.may_reject);
  trial.verdict.compared = true;
  if (!failure) return Comparison(trial, expected).run();
  trial.report({.symptom = "rejects-valid",
                .site = failure->is_accident() ? failure->site : "a valid call returns",
                .detail = "a valid call is rejected: " + first_line(failure->message),
                .expected = describe(expected),
                .actual = to_json(trial.outcome())});
}

void judge_invalid_call(Trial& trial, const reference::Rejection& rejection) {
  trial.verdict.compared = true;
  if (!trial.outcome().accepted()) return;
  trial.report({.symptom = "accepts-invalid",
                .site = std::string(rejection.rule),
                .detail = fmt::format("the call returns, although {}", rejection.rule),
                .expected = {{"outcome", "rejection"}, {"rule", rejection.rule}},
                .actual = to_json(trial.outcome())});
}

void check_against_reference(Trial& trial) {
  const auto& failure = trial.outcome().failure;
  if (failure && failure->kind != Failure::Kind::Rejection) return trial.skip();
  const reference::Answer* answer = trial.answer();
  if (const auto* outputs = std::get_if<Outputs>(answer)) judge_valid_call(trial, *outputs);
  if (const auto* rejection = std::get_if<reference::Rejection>(answer)) {
    judge_invalid_call(trial, *rejection);
  }
  if (const auto* unspecified = std::get_if<reference::Unspecified>(answer)) {
    trial.exempt(unspecified->exemption);
  }
  if (!trial.verdict.compared) trial.skip();
}

}  // namespace

Oracle reference_oracle(const Schema& schema, const OracleContext& context) {
  return find_reference(schema, context.backend) ? check_against_reference : Oracle();
}

}  // namespace atenfuzz
