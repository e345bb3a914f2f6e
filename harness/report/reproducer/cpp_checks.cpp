#include "harness/report/reproducer/cpp_checks.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "harness/oracle/tolerance.hpp"
#include "harness/report/reproducer/cpp_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

std::string cpp_attempt(const std::string& calls, const std::string& if_rejected) {
  return fmt::format("try {{\n{}}} catch (const std::exception& error) {{\n{}}}\n",
                     indented(calls, 2), indented(if_rejected, 2));
}

/// `expect` does not throw, so a check may stand among the calls.
std::string cpp_unless_rejected(const std::string& calls, std::string_view then = "") {
  return cpp_attempt(
      calls, fmt::format(R"(std::cout << "Rejected, which is fine: " << error.what() << '\n';{}{})",
                         then.empty() ? "" : "\n", then));
}

std::string cpp_expect(const std::string& holds, std::string_view complaint) {
  return fmt::format("expect({}, {});\n", holds, cpp_string(complaint));
}

std::string cpp_output(Output output) { return fmt::format("result.at({})", output.index); }

class CppCheck {
 public:
  explicit CppCheck(const Claim& claim) : claim_(claim), call_(claim.call) {}

  std::string operator()(const EndsCleanly& check) const {
    return cpp_attempt(everything(), cpp_expect(fmt::format("!std::strstr(message_of(error), {})",
                                                            cpp_string(check.wording)),
                                                "this is no clean rejection"));
  }

  std::string operator()(const FitsStorage& check) const {
    const auto fit = [](const std::string& tensors) {
      return fmt::format("for (const auto& t : tensors_of({})) {{\n  {}}}\n", tensors,
                         cpp_expect("fits_storage(t)", "a shape exceeds its storage"));
    };
    if (const Argument* argument = call_.find(check.place);
        argument != nullptr && argument->value) {
      return cpp_unless_rejected(everything()) + fit(argument->variable);
    }
    return cpp_unless_rejected(own() + fit("result") +
                               (claim_.runs_backward ? fit(gradients()) : ""));
  }

  std::string operator()(const StaysInBounds& check) const {
    std::string calls = cpp_unless_rejected(everything());
    if (check.calls > 1) {
      calls = fmt::format("for (int _ = 0; _ < {}; ++_) {{  // until malloc notices\n{}}}\n",
                          check.calls, indented(calls, 2));
    }
    return calls + cpp_expect("margins_are_intact()", "the operator writes outside a tensor");
  }

  std::string operator()(const LeavesUnchanged& check) const {
    const std::string contents =
        fmt::format("contents_of(tensors_of({}))", call_.find(check.argument)->variable);
    return fmt::format("const auto before = {};\n", contents) + cpp_unless_rejected(everything()) +
           cpp_expect(contents + " == before", "the operator writes to a read-only argument");
  }

  std::string operator()(const Updates& check) const {
    const std::string contents =
        fmt::format("contents_of(tensors_of({}))", call_.find(check.argument)->variable);
    return fmt::format("const auto before = {};\n", contents) +
           cpp_unless_rejected(own() + cpp_expect(contents + " != before", "the update is lost"));
  }

  std::string operator()(const IgnoresFreshMemory& check) const {
    const std::string same = fmt::format(
        "contents_of({{result.at({0})}}) == contents_of({{expected.at({0})}})", check.output.index);
    return cpp_unless_rejected(twin() + "fill = 0xff;\n" + own() +
                               cpp_expect(same, "unwritten memory shows in the result"));
  }

  std::string operator()(const DoesNotWarn& /*check*/) const {
    return fmt::format(
               "std::ostringstream log;\nauto* const before = std::cerr.rdbuf(log.rdbuf());\n"
               "{}std::cerr.rdbuf(before);\n",
               everything()) +
           cpp_expect(R"(log.str().find("was resized") == std::string::npos)",
                      "the operator warns, though `out` has the right shape");
  }

  std::string operator()(const Returns& /*check*/) const {
    const std::string call = "// This should return.\n" + everything();
    return claim_.twin ? cpp_unless_rejected(cpp_statements(*claim_.twin), "return 0;") + call
                       : call;
  }

  std::string operator()(const IsRejected& /*check*/) const {
    const std::string rejected = cpp_unless_rejected(
        everything() + cpp_expect("false", "the operator is wrong to accept this call"));
    return claim_.twin ? cpp_attempt(cpp_statements(*claim_.twin), rejected) : rejected;
  }

  std::string operator()(const HasCount& check) const {
    return of_result(fmt::format("result.size() == {}", check.count), "number of outputs");
  }

  std::string operator()(const HasDType& check) const {
    return of_result(
        fmt::format("{}.scalar_type() == {}", cpp_output(check.output), cpp_dtype(check.dtype)),
        "dtype");
  }

  std::string operator()(const HasShape& check) const {
    return of_result(fmt::format("{}.sizes().vec() == std::vector<int64_t>{}",
                                 cpp_output(check.output), cpp_sizes(check.shape)),
                     "shape");
  }

  std::string operator()(const HasElement& check) const {
    const std::string got = element_of(cpp_output(check.output), check.index) + ".cpu()";
    if (check.is_about_sign) {
      return of_result(fmt::format("{}std::signbit({}.item().toComplexDouble().real())",
                                   std::signbit(check.value.at(0).real) ? "" : "!", got),
                       "sign of zero");
    }
    const double tolerance = std::isfinite(check.tolerance) ? check.tolerance : 0;
    return of_result(close(got, cpp_tensor(check.value), {.atol = tolerance}), "value");
  }

  std::string operator()(const DiffersFromRecord& check) const {
    std::vector<std::string> same;
    same.reserve(check.leading_elements.size());
    for (const auto& [output, elements] : check.leading_elements) {
      same.push_back(close(
          fmt::format("{}.flatten().slice(0, 0, {}).cpu()", cpp_output(output), elements.numel()),
          cpp_tensor(elements), default_closeness(elements.dtype)));
    }
    return "// These values break the rule. Only `atenfuzz replay` can judge others.\n" +
           of_result(fmt::format("!({})", fmt::join(same, " && ")), "result");
  }

  std::string operator()(const MatchesTwin& check) const {
    const std::string ours = cpp_output(check.output);
    const std::string theirs = fmt::format("expected.at({})", check.twins_output.index);
    const std::string same =
        check.aspect == "value"
            ? close(ours + ".cpu()", theirs + ".cpu()", default_closeness(check.dtype))
            : fmt::format("{0}.{2}() == {1}.{2}()", ours, theirs,
                          check.aspect == "dtype" ? "scalar_type" : "sizes");
    const std::string second =
        own() + cpp_expect(same, "the second call has another " + check.aspect);
    return claim_.may_reject ? cpp_unless_rejected(twin() + second) : twin() + second;
  }

  std::string operator()(const HasGradient& check) const {
    const std::string moved = element_of(call_.inputs()[check.input] + ".data()", check.index);
    return cpp_unless_rejected(fmt::format(
        R"({0}const at::Tensor gradient = {1}.at({2});
const double got = gradient.defined() ? {3}.item().toComplexDouble().real() : 0;
{4}.add_(1e-6);
{5}const double above = height(result);
{4}.sub_(2e-6);
{5}const double measured = (above - height(result)) / 2e-6;
{6})",
        own(), gradients(), check.input, element_of("gradient", check.index), moved,
        cpp_statements(call_, "result"),
        cpp_expect("std::abs(got - measured) <= 1e-2 * std::max(0.1, std::abs(measured))",
                   "the gradient is not the slope")));
  }

  std::string operator()(const Differentiates& /*check*/) const {
    return fmt::format("std::vector<at::Tensor> result;\n{}// This should return.\n{};\n",
                       cpp_unless_rejected(cpp_statements(call_, "result"), "return 0;"),
                       gradients());
  }

  std::string operator()(const IsConnected& /*check*/) const {
    return cpp_unless_rejected(own() + cpp_expect("!differentiable(result).empty()",
                                                  "the result is cut off from the graph"));
  }

  std::string operator()(const NeedsReplay& check) const {
    return cpp_expect("false", "This needs `atenfuzz replay`: " + check.reason + '.');
  }

 private:
  std::string own() const { return cpp_statements(call_, "auto result"); }
  std::string twin() const { return cpp_statements(*claim_.twin, "auto expected"); }

  std::string gradients() const {
    return cpp_synchronized(
        call_, fmt::format("gradients(result, {{{}}})", fmt::join(call_.inputs(), ", ")));
  }

  /// The call, and its backward if the fault is there.
  std::string everything() const {
    return claim_.runs_backward ? own() + gradients() + ";\n" : cpp_statements(call_);
  }

  std::string of_result(const std::string& holds, std::string_view aspect) const {
    const std::string lines =
        own() + cpp_expect(holds, fmt::format("the operator's {} is wrong", aspect));
    return claim_.may_reject ? cpp_unless_rejected(lines) : lines;
  }

  static std::string element_of(std::string tensor, const Shape& index) {
    for (const std::int64_t position : index) tensor += fmt::format("[{}]", position);
    return tensor;
  }

  static std::string close(const std::string& a, const std::string& b, Closeness closeness) {
    return fmt::format("at::allclose({}, {}, {:.3g}, {:.3g}, /*equal_nan=*/true)", a, b,
                       closeness.rtol, closeness.atol);
  }

  const Claim& claim_;
  const Call& call_;
};

}  // namespace

std::string cpp_check(const Claim& claim) { return std::visit(CppCheck(claim), claim.check); }

}  // namespace atenfuzz::reproducer
