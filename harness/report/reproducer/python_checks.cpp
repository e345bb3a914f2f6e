// `Script` for Python, with which symptoms write their checks.
#include <fmt/ranges.h>
#include "harness/report/reproducer/claim.hpp"
#include "harness/report/reproducer/literals.hpp"
#include "harness/report/reproducer/python_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"
#include "harness/search/death.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz::reproducer {
namespace {

class PythonScript final : public ClaimScript {
 public:
  explicit PythonScript(const Claim& claim) : ClaimScript(claim), calls_(claim) {}

  std::string choose(std::string python, std::string /*cpp*/) const override { return python; }
  std::string literal(std::string_view text) const override { return python_string(text); }
  std::string literal(const Tensor& tensor) const override { return calls_.tensor(tensor); }
  std::string literal(DType dtype, const Number& element) const override {
    return python_number(widest_of(dtype), element);
  }
  std::string literal(DType dtype) const override { return fmt::format("torch.{}", name(dtype)); }
  std::string literal(const Shape& sizes) const override { return python_tuple(sizes); }

  std::string output(std::size_t index, const Outcome& stored, Side side) const override {
    const std::string place =
        python_output(call_of(side), result_of(side), position_of(index, side));
    if (call_of(side).reads_special) return fmt::format("dense({})", place);
    const bool is_number = stored.outputs && index < stored.outputs->size() &&
                           (*stored.outputs)[index].kind == ReportedOutput::Kind::Number;
    return is_number && call_of(side).route != ScriptCall::Route::Peer
               ? fmt::format("torch.as_tensor(np.array({}))", place)
               : place;
  }

  std::string outputs() const override {
    return claim.call.written().empty() ? "leaves(result)"
                                        : fmt::format("[{}]", listed(claim.call.written()));
  }

  std::string function(const std::vector<std::string>& parameters) const override {
    return '\n' + calls_.function(claim.call, parameters);
  }

  std::string run(Side side, bool keeps) const override {
    const ScriptCall& call = call_of(side);
    std::string lines = claim.repeats_earlier_calls() ? calls_.earlier_calls(call) : "";
    // A crash may come only when a result or an argument is read.
    const bool uses_result = call.reads_special && is_fatal(claim.violation);
    lines += calls_.statements(call, keeps || uses_result ? result_of(side) : "");
    if (uses_result)
      lines += fmt::format("[dense(t) for t in leaves([{}])]\n",
                           fmt::join(with_earlier_results(result_of(side), call), ", "));
    if (claim.repeats_earlier_calls() && !call.returned.empty())
      lines += fmt::format("result = [{}]\n", fmt::join(call.returned, ", "));
    return lines;
  }

  std::string backward(bool keeps) const override {
    const auto& returns = claim.call.returns;
    const bool is_plain = !keeps && claim.call.returned.empty() && !claim.call.reads_special &&
                          returns.size() == 1 && returns.front().type.text == "Tensor";
    return python_synchronized(claim.call,
                               is_plain ? "result.backward(result.new_ones(result.shape))\n"
                                        : fmt::format("{}gradients(result, [{}])\n",
                                                      keeps ? "computed = " : "", listed(inputs)));
  }

  std::string expect(const std::string& holds, std::string_view complaint) const override {
    return fmt::format("assert {}, {}\n", holds, python_string(complaint));
  }

  std::string attempt(const std::string& calls, const std::string& if_rejected,
                      const std::string& if_returned) const override {
    // Any other error, such as that of a missing operator, must not pass for a fix.
    const bool raises_anything =
        claim.needs_python() && claim.call.route != ScriptCall::Route::Peer;
    const std::string_view rejections =
        raises_anything ? "Exception" : "(RuntimeError, IndexError, TypeError, ValueError)";
    const std::string lines = fmt::format("try:\n{}except {} as error:\n{}", indented(calls, 4),
                                          rejections, indented(if_rejected, 4));
    return if_returned.empty() ? lines : lines + "else:\n" + indented(if_returned, 4);
  }

 private:
  PythonCalls calls_;
};

}  // namespace

std::string python_check(const Claim& claim) {
  PythonScript script(claim);
  return claim.check(script);
}

}  // namespace atenfuzz::reproducer
