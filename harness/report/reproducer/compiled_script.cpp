// The main part of a reproducer for a target that compiles or exports. As PyTorch's maintainers
// ask, it compares with eager at the default tolerances, and shows what float64 gives.
#include <fmt/ranges.h>

#include "harness/oracle/compiled.hpp"
#include "harness/oracle/mirror.hpp"
#include "harness/oracle/symptom.hpp"
#include "harness/report/reproducer/python_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz::reproducer {
namespace {

class CompiledScript {
 public:
  explicit CompiledScript(const Claim& claim)
      : claim_(claim), compiler_(*claim.compiler), violation_(claim.violation), calls_(claim) {}

  std::string text() const {
    std::string lines = calls_.function(claim_.call, claim_.call.tensors()) +
                        maker_of("inputs", claim_.call) +
                        (claim_.equivalent ? maker_of("other_inputs", *claim_.equivalent) : "");
    if (claim_.precaution == Precaution::Alarm) lines += "signal.alarm(120)  # ends the process\n";
    lines += "compiled = " + compilation() + '\n';
    if (claim_.equivalent) lines += "compiled(*inputs())\n";
    lines += fmt::format(
        "eager_xs, xs = {0}(), {0}()\nexpected = f(*eager_xs)\ngot = compiled(*xs)\n", maker());
    return lines + check();
  }

 private:
  std::string_view maker() const { return claim_.equivalent ? "other_inputs" : "inputs"; }

  std::string maker_of(std::string_view name, const ScriptCall& call) const {
    return fmt::format("def {}():\n{}    return [{}]\n\n\n", name,
                       indented(calls_.definitions(call), 4), fmt::join(call.tensors(), ", "));
  }

  std::string compilation() const {
    const std::string& name = compiler_.name;
    if (name.starts_with("compile")) {
      const std::size_t colon = name.find(':');
      return fmt::format("torch.compile(f, {}fullgraph=True, dynamic={})",
                         colon == std::string::npos
                             ? ""
                             : "backend=" + python_string(name.substr(colon + 1)) + ", ",
                         claim_.settings.is_dynamic ? "True" : "False");
    }
    const std::string exported = fmt::format(
        "torch.export.export(Model(), tuple(inputs()){})",
        claim_.settings.is_dynamic
            ? ", dynamic_shapes=(tuple([torch.export.Dim.AUTO] * t.dim() for t in inputs()),)"
            : "");
    return name == "onnx" ? fmt::format("in_onnx_runtime({})", exported)
                          : exported + ".run_decompositions().module()";
  }

  std::string gradient(std::string_view result, std::string_view inputs) const {
    return fmt::format("gradients({}, [t for t in {} if t.requires_grad and t.is_leaf])", result,
                       inputs);
  }

  /// The tensor that is wrong, among the results and the inputs of one run.
  std::string wrong_one(std::string_view result, std::string_view inputs) const {
    const Outcome& expected = violation_.expected;
    if (kMutation.is_in(violation_))
      return fmt::format("{}[{}]", inputs, expected.input.value_or(0));
    if (kWrongGradient.is_in(violation_))
      return fmt::format("{}[{}]", gradient(result, inputs), expected.input.value_or(0));
    return fmt::format("{}[{}]", result, expected.output.value_or(0));
  }

  std::string sharing(std::string_view result, std::string_view inputs) const {
    const Outcome& actual = violation_.actual;
    return fmt::format("share_storage({}, {}[{}])", wrong_one(result, inputs),
                       actual.output ? result : inputs,
                       actual.output.value_or(actual.input.value_or(0)));
  }

  std::string check() const {
    if (kAliasing.is_in(violation_))
      return fmt::format("assert {} == {}\n", sharing("got", "xs"),
                         sharing("expected", "eager_xs"));
    if (kWrongCount.is_in(violation_)) return "assert len(got) == len(expected)\n";
    if (violation_.kind != Violation::Kind::Mismatch || kRejectsValid.is_in(violation_)) {
      const bool has_backward =
          !claim_.call.inputs().empty() && compiler_.name.starts_with("compile");
      return has_backward ? "if differentiable(got):\n    " + gradient("got", "xs") + '\n' : "";
    }
    const std::string both = fmt::format("got, expected = {}, {}\n", wrong_one("got", "xs"),
                                         wrong_one("expected", "eager_xs"));
    if (kOtherStrides.is_in(violation_))
      return both + "assert got.stride() == expected.stride(), (got.stride(), expected.stride())\n";
    return both + (violation_.expected.element ? in_float64() : "") +
           "torch.testing.assert_close(got, expected, equal_nan=True)\n";
  }

  /// Only where wider inputs are all that it takes.
  std::string in_float64() const {
    bool has_narrow_input = false;
    bool names_dtype = false;
    for (const ScriptCall* call : claim_.call.steps()) {
      for (const Argument& argument : call->arguments) {
        names_dtype |= argument.value && argument.value->is<DType>();
        for (const Tensor* tensor : argument.tensors())
          has_narrow_input |= is_floating(tensor->dtype) && tensor->dtype != DType::Float64;
      }
    }
    if (!has_narrow_input || names_dtype) return "";
    return fmt::format(
        "wide = [t.detach().double().requires_grad_(t.requires_grad) "
        "if t.is_floating_point() else t for t in {}()]\n"
        "try:\n    result = f(*wide)\n    print(\"In float64:\", {})\n"
        "except RuntimeError:\n    print(\"It does not run in float64.\")\n",
        maker(), wrong_one("result", "wide"));
  }

  const Claim& claim_;
  const TargetRecord& compiler_;
  const Violation& violation_;
  PythonCalls calls_;
};

}  // namespace

std::string compiled_main(const Claim& claim) { return CompiledScript(claim).text(); }

std::string compiled_setup(const Claim& claim) {
  // transforms/inductor/environment.py writes these words, and gives the reason.
  if (!contains_any(claim.compiler->build, {"SLEEF preloaded"})) return "";
  return R"(# Without this, conda-forge's PyTorch silently compiles scalar code.
if os.path.exists(sleef := sys.prefix + "/lib/libsleef.so"):
    os.environ["LD_PRELOAD"] = ctypes.CDLL(sleef, ctypes.RTLD_GLOBAL)._name
    os.environ.setdefault("CPATH", sys.prefix + "/include")
)";
}

}  // namespace atenfuzz::reproducer
