// The symptoms of a call that ends otherwise than it should.
#include <fmt/ranges.h>

#include <cmath>

#include "harness/case/write_json.hpp"
#include "harness/oracle/symptom.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz {
namespace {

constexpr Script::Side kOther = Script::Side::Equivalent;

std::string is_rejected(const Violation& /*violation*/, const Script& script) {
  if (script.must_return) throw Error("the fault is in the call that it was compared with");
  const std::string rejected = script.unless_rejected(
      script.run_all(),
      script.expect(script.choose("False", "false"), "the operator is wrong to accept this call"));
  return script.has_equivalent ? script.attempt(script.run(kOther, false), rejected) : rejected;
}

std::string returns(const Violation& violation, const Script& script) {
  // Where no other call returns, a deliberate rejection will do in place of this one.
  if (script.may_reject && !script.has_equivalent) return avoids_the_error(violation, script);
  const std::string call = script.comment("This should return.") + script.run_all();
  return script.has_equivalent ? script.unless_rejected(script.run(kOther, false), call) : call;
}

/// With two implementations, either may be the one that a reproducer runs.
std::string ends_rightly(const Violation& violation, const Script& script) {
  return (violation.actual.message ? returns : is_rejected)(violation, script);
}

std::string has_count(const Violation& violation, const Script& script) {
  const std::size_t count = required(violation.expected.outputs, "outputs").size();
  return script.of_result(script.expect_equal(fmt::format("len({})", script.outputs()),
                                              script.outputs() + ".size()", std::to_string(count),
                                              "number of outputs"));
}

/// The output that is wrong, as it should have been.
const ReportedOutput& right_output(const Violation& violation) {
  const auto& outputs = required(violation.expected.outputs, "outputs");
  const std::size_t index = violation.expected.output.value_or(0);
  if (index >= outputs.size()) throw Error("its expected outputs lack number {}", index);
  return outputs[index];
}

std::string wrong_output(const Violation& violation, const Script& script) {
  return script.output(violation.expected.output.value_or(0), violation.actual);
}

/// Makes both calls, and gives `compare` the output of each.
template <class Compare>
std::string matches_equivalent(const Violation& violation, const Script& script,
                               const Compare& compare) {
  const std::string comparison =
      compare(wrong_output(violation, script),
              script.output(violation.expected.output.value_or(0), violation.expected, kOther));
  return script.may_reject ? script.unless_rejected(script.run(kOther) + script.run(), comparison)
                           : script.unless_rejected(script.run(kOther), script.run() + comparison);
}

/// Checks a property of the wrong output, such as its dtype, which each language has a name for.
std::string has_property(const Violation& violation, const Script& script,
                         const std::string& python, const std::string& cpp,
                         const std::string& right) {
  const auto compare = [&](const std::string& output, const std::string& wanted) {
    return script.expect_equal(output + '.' + python, output + '.' + cpp, wanted, python);
  };
  if (!script.has_equivalent)
    return script.of_result(compare(wrong_output(violation, script), right));
  return matches_equivalent(violation, script,
                            [&](const std::string& ours, const std::string& theirs) {
                              return compare(ours, theirs + '.' + script.choose(python, cpp));
                            });
}

std::string has_dtype(const Violation& violation, const Script& script) {
  return has_property(violation, script, "dtype", "scalar_type()",
                      script.literal(right_output(violation).dtype));
}

std::string has_shape(const Violation& violation, const Script& script) {
  const Shape& shape =
      violation.expected.shape ? *violation.expected.shape : right_output(violation).shape;
  return has_property(violation, script, "shape", "sizes().vec()", script.literal(shape));
}

Tensor tensor_of(DType dtype, Shape shape, std::span<const std::optional<Number>> elements) {
  Tensor tensor = Tensor::zeros(dtype, std::move(shape));
  for (std::int64_t i = 0; i < tensor.numel(); ++i) tensor.set(i, required(elements[i], "data"));
  return tensor;
}

/// The recorded outputs break a rule that it takes the reference to test.
std::string differs_from_record(const Violation& violation, const Script& script) {
  const auto& outputs = required(violation.actual.outputs, "outputs");
  std::vector<std::string> same;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& [kind, dtype, shape, data, description] = outputs[i];
    if (kind == ReportedOutput::Kind::Other) continue;
    const std::string got = script.output(i, violation.actual) + ".flatten()";
    const std::string recorded = script.literal(tensor_of(dtype, {std::ssize(data)}, data));
    same.push_back(script.choose(fmt::format("torch.allclose({}[:{}].cpu(), {}, equal_nan=True)",
                                             got, data.size(), recorded),
                                 cpp_allclose(fmt::format("{}.slice(0, 0, {})", got, data.size()),
                                              recorded, default_closeness(dtype))));
  }
  return script.comment("These values break the rule. Only `atenfuzz replay` can judge others.") +
         script.of_result(
             script.expect(fmt::format("{}({})", script.choose("not ", "!"),
                                       fmt::join(same, script.choose(" and ", " && "))),
                           "the operator's result is wrong"));
}

std::string has_element(const Violation& violation, const Script& script) {
  const Outcome& expected = violation.expected;
  const ReportedOutput& output = right_output(violation);
  const auto position = static_cast<std::size_t>(expected.element.value_or(-1));
  const bool is_listed = position < output.data.size();
  if (!is_listed && (!expected.value || expected.value->data.empty())) {
    throw NeedsReplay("the finding holds only the first elements of the right result");
  }
  const std::optional<Number>& stated = is_listed ? output.data[position] : expected.value->data[0];
  Tensor right = tensor_of(output.dtype, {}, {&stated, 1});
  if (stated && is_integral(right.dtype) && stated->integer != right.at(0).integer)
    throw NeedsReplay("the result's dtype cannot hold the right value");
  double tolerance = default_closeness(right.dtype).around(magnitude(right.dtype, right.at(0)));
  if (expected.bound && expected.deviation &&
      std::isfinite(*expected.bound + *expected.deviation)) {
    // An error within the usual tolerance was found by a stricter one.
    tolerance = std::max(*expected.bound, *expected.deviation > tolerance ? tolerance : 0);
  }
  if (!std::isfinite(tolerance)) tolerance = 0;

  std::string got =
      script.element(wrong_output(violation, script), output.shape, *expected.element);
  // Rounded to 16 bits, the right value may come within the tolerance of the wrong one. But one
  // that fits the dtype is stored with few digits, and is exact only once it is rounded.
  if (tolerance > 0 && is_floating(right.dtype) && item_size(right.dtype) == 2 &&
      to_json(right.dtype, right.at(0)) != stated->real) {
    right = tensor_of(DType::Float32, {}, {&stated, 1});
    got += script.choose("", ".to(at::kFloat)");
  }
  const std::string exact = script.literal(right.dtype, right.at(0));
  std::string python =
      tolerance > 0 ? fmt::format("abs(got - {}) <= {:.3g}", exact, tolerance) : "got == " + exact;
  std::string cpp = cpp_allclose(got, script.literal(right), {.atol = tolerance});
  if (std::isnan(right.at(0).real) || std::isnan(right.at(0).imag)) python = "cmath.isnan(got)";
  if (expected.deviation == 0) {
    const bool is_negative = std::signbit(right.at(0).real);
    python = fmt::format("got == 0 and math.copysign(1, got.real) == {}", is_negative ? -1 : 1);
    cpp = fmt::format("std::signbit({}.item().toComplexDouble().real()) == {}", got, is_negative);
  }
  return script.of_result(script.choose(
      fmt::format("got = {}.item()\nassert {}, f\"the operator is wrong to give {{got}}\"\n", got,
                  python),
      script.expect(cpp, "the operator's value is wrong")));
}

std::string has_values(const Violation& violation, const Script& script) {
  if (!script.has_equivalent) {
    const bool is_by_rule = violation.oracle == "reference" && !violation.expected.bound;
    return (is_by_rule ? differs_from_record : has_element)(violation, script);
  }
  return matches_equivalent(
      violation, script, [&](const std::string& ours, const std::string& theirs) {
        return script.expect_close(ours, theirs, right_output(violation).dtype);
      });
}

}  // namespace

const Symptom kAcceptsInvalid{.name = "accepts-invalid",
                              .check = ends_rightly,
                              .harm = Harm::MissingCheck,
                              .second_call = SecondCall::Equivalent,
                              .fault = "accepts an invalid call"};
const Symptom kRejectsValid{.name = "rejects-valid",
                            .check = ends_rightly,
                            .harm = Harm::Error,
                            .second_call = SecondCall::Equivalent};
const Symptom kWrongCount{.name = "count", .check = has_count};
const Symptom kWrongDType{.name = "dtype",
                          .check = has_dtype,
                          .second_call = SecondCall::Equivalent,
                          .fault = "gives a wrong dtype"};
const Symptom kWrongShape{
    .name = "shape", .check = has_shape, .second_call = SecondCall::Equivalent};
const Symptom kWrongValue{.name = "value",
                          .check = has_values,
                          .is_in_values = true,
                          .second_call = SecondCall::Equivalent};

}  // namespace atenfuzz
