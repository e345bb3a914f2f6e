// `Script` for C++, with which symptoms write their checks.
#include <fmt/ranges.h>
#include "harness/report/reproducer/claim.hpp"
#include "harness/report/reproducer/cpp_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"
#include "harness/search/death.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz::reproducer {
namespace {

class CppScript final : public ClaimScript {
 public:
  using ClaimScript::ClaimScript;

  std::string choose(std::string /*python*/, std::string cpp) const override { return cpp; }
  std::string literal(std::string_view text) const override { return cpp_string(text); }
  std::string literal(const Tensor& tensor) const override { return cpp_tensor(tensor); }
  std::string literal(DType dtype, const Number& element) const override {
    return cpp_number(dtype, element);
  }
  std::string literal(DType dtype) const override { return cpp_dtype(dtype); }
  std::string literal(const Shape& sizes) const override {
    return "std::vector<int64_t>" + cpp_sizes(sizes);
  }

  std::string output(std::size_t index, const Outcome& /*stored*/, Side side) const override {
    const std::string place = fmt::format("{}.at({})", result_of(side), position_of(index, side));
    return call_of(side).reads_special ? fmt::format("dense({})", place) : place;
  }

  std::string outputs() const override { return "result"; }

  std::string function(const std::vector<std::string>& /*parameters*/) const override {
    throw NeedsReplay("the fault shows only in Python");
  }

  std::string run(Side side, bool keeps) const override {
    const ScriptCall& call = call_of(side);
    std::string lines = claim.repeats_earlier_calls() ? cpp_earlier_calls(call) : "";
    const bool uses_result = call.reads_special && is_fatal(claim.violation);
    lines += cpp_statements(call, keeps || uses_result ? result_of(side) : "");
    if (uses_result) {
      for (const std::string& tensors : with_earlier_results(result_of(side), call))
        lines += fmt::format("for (const auto& t : {}) dense(t);\n", tensors);
    }
    if (claim.repeats_earlier_calls() && !call.returned.empty())
      lines += fmt::format("result = {{{}}};\n", fmt::join(call.returned, ", "));
    return lines;
  }

  std::string backward(bool keeps) const override {
    return fmt::format(
        "{}{};\n", keeps ? "computed = " : "",
        cpp_synchronized(claim.call, fmt::format("gradients(result, {{{}}})", listed(inputs))));
  }

  std::string expect(const std::string& holds, std::string_view complaint) const override {
    return fmt::format("expect({}, {});\n", holds, cpp_string(complaint));
  }

  std::string attempt(const std::string& calls, const std::string& if_rejected,
                      const std::string& if_returned) const override {
    return fmt::format("try {{\n{}}} catch (const std::exception& error) {{\n{}{}}}\n{}",
                       indented(calls, 2), indented(if_rejected, 2),
                       if_returned.empty() ? "" : "  return 0;\n", if_returned);
  }
};

}  // namespace

std::string cpp_check(const Claim& claim) {
  constexpr Prerequisite kVariables[] = {{"result =", "std::vector<at::Tensor> result;"},
                                         {"expected =", "std::vector<at::Tensor> expected;"},
                                         {"computed =", "std::vector<at::Tensor> computed;"}};
  CppScript script(claim);
  const std::string statements = claim.check(script);
  return needed_by(statements, kVariables, "\n") + statements;
}

}  // namespace atenfuzz::reproducer
