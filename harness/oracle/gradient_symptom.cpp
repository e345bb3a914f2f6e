// The symptom of a wrong gradient, and its reproducer.
#include <utility>
#include <vector>

#include "harness/oracle/symptom.hpp"

namespace atenfuzz {
namespace {

/// Measures the slope again, unless the finding has a `bound` around a slope that it has stored.
std::string has_gradient(const Violation& violation, const Script& script) {
  const Outcome& expected = violation.expected;
  const std::size_t input = required(violation.actual.input, "input");
  if (input >= script.inputs.size()) throw Error("its case has no input {} with a gradient", input);
  const auto& [variable, shape] = script.inputs[input];
  const bool is_imaginary = violation.actual.imaginary;
  // Each with its sign. Two elements of a Hermitian matrix move together.
  std::vector<std::pair<std::int64_t, std::string>> elements = {
      {required(violation.actual.element, "element"), "+"}};
  if (expected.element && expected.element != violation.actual.element)
    elements.emplace_back(*expected.element, is_imaginary ? "-" : "+");

  std::string got;
  for (const auto& [position, sign] : elements) {
    got += fmt::format("{}{}.item(){}{}{}", got.empty() ? "" : ' ' + sign + ' ',
                       script.element("gradient", shape, position),
                       script.choose("", ".toComplexDouble()"), is_imaginary ? ".imag" : ".real",
                       script.choose("", "()"));
  }
  const auto move = [&](const std::string& step) {
    const std::string change =
        is_imaginary ? script.choose(step + 'j', fmt::format("c10::complex<double>(0, {})", step))
                     : step;
    std::string lines;
    for (const auto& [position, sign] : elements) {
      lines +=
          fmt::format("{} {}= {}{}\n",
                      script.element(variable + script.choose(".data", ".data()"), shape, position),
                      sign, change, script.choose("", ";"));
    }
    return lines + script.run();
  };
  const std::string slope =
      expected.bound
          ? script.assign("slope", fmt::format("{:.6g}", required(expected.slope, "slope")))
          : move("1e-6") + script.assign("above", "weighted_sum(result)") + move("-2e-6") +
                script.assign("slope", "(above - weighted_sum(result)) / 2e-6");
  const std::string bound = expected.bound ? fmt::format("{:.3g}", *expected.bound)
                                           : script.choose("1e-2 * max(0.1, abs(slope))",
                                                           "1e-2 * std::max(0.1, std::abs(slope))");
  return script.unless_rejected(
      script.run() + script.backward(true),
      script.assign("gradient", fmt::format("computed[{}]", input)) +
          script.assign("got", script.choose("0.0 if gradient is None else " + got,
                                             fmt::format("gradient.defined() ? {} : 0", got))) +
          slope +
          script.choose(
              fmt::format(
                  "assert abs(got - slope) <= {}, f\"the gradient is {{got}}, not {{slope}}\"\n",
                  bound),
              script.expect("std::abs(got - slope) <= " + bound, "the gradient is not the slope")));
}

}  // namespace

const Symptom kWrongGradient{.name = "gradient", .check = has_gradient, .is_in_values = true};

}  // namespace atenfuzz
