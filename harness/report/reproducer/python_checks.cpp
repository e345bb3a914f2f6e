#include "harness/report/reproducer/python_checks.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "harness/report/reproducer/python_calls.hpp"
#include "harness/report/reproducer/source_text.hpp"

namespace atenfuzz::reproducer {
namespace {

std::string python_subscript(const Shape& index) {
  return index.empty() ? "[()]" : fmt::format("[{}]", fmt::join(index, ", "));
}

class PythonCheck {
 public:
  explicit PythonCheck(const Claim& claim) : claim_(claim), call_(claim.call), calls_(claim) {}

  std::string operator()(const EndsCleanly& check) const {
    // A message that is not UTF-8 reaches Python only as the bytes that it could not decode.
    std::string is_clean = fmt::format("{} not in {}(error)", python_string(check.wording),
                                       check.is_garbled ? "repr" : "str");
    if (!check.error_type.empty()) {
      const std::string same_type = "type(error).__name__ == " + python_string(check.error_type);
      const std::string other_words = check.wording.empty() ? "str(error)" : is_clean;
      return attempt(everything(), fmt::format(R"(if {}:
    assert {}, "this is no clean rejection")",
                                               same_type, other_words));
    }
    return attempt(everything(),
                   fmt::format(R"(assert {}, "this is no clean rejection")", is_clean));
  }

  std::string operator()(const FitsStorage& check) const {
    const auto fit = [](const std::string& tensors, bool is_one) {
      return fmt::format(R"(assert {}, "the operator leaves a shape that exceeds the storage")"
                         "\n",
                         is_one ? "fits_storage(" + tensors + ')'
                                : "all(map(fits_storage, strided(" + tensors + ")))");
    };
    if (const Argument* argument = call_.find(check.place);
        argument != nullptr && argument->value) {
      return unless_rejected(everything()) + fit(argument->variable, argument->value->is<Tensor>());
    }
    const std::string backward = claim_.runs_backward ? "result = result, " + gradients() : "";
    return unless_rejected(own() + backward, fit("result", false));
  }

  std::string operator()(const StaysInBounds& check) const {
    std::string calls = unless_rejected(everything());
    if (check.calls > 1) {
      calls = fmt::format("for _ in range({}):  # until malloc notices\n{}", check.calls,
                          indented(calls, 4));
    }
    return calls + R"(assert margins_are_intact(), "the operator writes outside a tensor")" + '\n';
  }

  std::string operator()(const LeavesUnchanged& check) const {
    const Argument& argument = *call_.find(check.argument);
    const std::string values =
        argument.value->is<Tensor>()
            ? fmt::format("repr({}.tolist())", argument.variable)
            : fmt::format("repr([t.tolist() for t in {} if t is not None])", argument.variable);
    return fmt::format(R"(before = {0}
{1}assert {0} == before, "the operator writes to an argument that is read-only"
)",
                       values, unless_rejected(everything()));
  }

  std::string operator()(const Updates& check) const {
    return fmt::format(
        "before = {0}.tolist()\n{1}", call_.find(check.argument)->variable,
        unless_rejected(own(), fmt::format("assert {}.tolist() != before, \"the update is lost\"\n",
                                           call_.find(check.argument)->variable)));
  }

  std::string operator()(const IgnoresFreshMemory& check) const {
    return unless_rejected(
        fmt::format("{}fill = 0xff\n{}", twin(), own()),
        fmt::format(R"(first, second = {}.tolist(), {}.tolist()
assert repr(first) == repr(second), f"unwritten memory shows in {{first}} and {{second}}"
)",
                    python_output(*claim_.twin, "expected", check.output), output(check.output)));
  }

  std::string operator()(const DoesNotWarn& /*check*/) const {
    return fmt::format(R"(# Some releases print the warning without telling Python.
log, stderr = tempfile.TemporaryFile(), os.dup(2)
os.dup2(log.fileno(), 2)
try:
{}finally:
    os.dup2(stderr, 2)
log.seek(0)
assert b"was resized" not in log.read(), "the operator warns, though `out` has the right shape"
)",
                       indented(everything(), 4));
  }

  std::string operator()(const Returns& /*check*/) const {
    const std::string call = "# This should return.\n" + everything();
    return claim_.twin ? unless_rejected(calls_.statements(*claim_.twin), call) : call;
  }

  std::string operator()(const IsRejected& /*check*/) const {
    const std::string rejected =
        attempt(everything(), R"(print("Rejected, as it should be:", error))",
                R"(raise AssertionError("the operator is wrong to accept this call"))");
    return claim_.twin ? attempt(calls_.statements(*claim_.twin), rejected) : rejected;
  }

  std::string operator()(const HasCount& check) const {
    const std::vector<std::string> written = call_.written();
    const std::string outputs =
        written.empty() ? "leaves(result)" : fmt::format("[{}]", fmt::join(written, ", "));
    return equals(fmt::format("len({})", outputs), std::to_string(check.count));
  }

  std::string operator()(const HasDType& check) const {
    return equals(output(check.output) + ".dtype", fmt::format("torch.{}", name(check.dtype)));
  }

  std::string operator()(const HasShape& check) const {
    return equals(output(check.output) + ".shape", python_tuple(check.shape));
  }

  std::string operator()(const HasElement& check) const {
    const DType dtype = check.value.dtype;
    const Number right = check.value.at(0);
    // In full, as `item` gives it.
    const std::string exact = python_number(widest_of(dtype), right);
    std::string holds = "got == " + exact;
    if (std::isnan(right.real) || std::isnan(right.imag)) {
      holds = "cmath.isnan(got)";
    } else if (check.is_about_sign) {
      holds = fmt::format("got == 0 and math.copysign(1, got.real) == {}",
                          std::signbit(right.real) ? -1 : 1);
    } else if (check.tolerance > 0 && std::isfinite(check.tolerance)) {
      holds = fmt::format("abs(got - {}) <= {:.3g}", exact, check.tolerance);
    }
    return of_result(fmt::format("got = {}{}.item()\n{}", output(check.output),
                                 check.index.empty() ? "" : python_subscript(check.index),
                                 complaint_unless(holds)));
  }

  std::string operator()(const DiffersFromRecord& check) const {
    std::string lines = "# These values break the rule. Only `atenfuzz replay` can judge others.\n";
    lines += "wrong = True\n";
    for (const auto& [place, elements] : check.leading_elements) {
      lines += fmt::format("wrong &= torch.allclose({}.flatten()[:{}], {}, equal_nan=True)\n",
                           output(place), elements.numel(), calls_.tensor(elements, call_.device));
    }
    return of_result(lines + R"(assert not wrong, "the operator's result is wrong")");
  }

  std::string operator()(const MatchesTwin& check) const {
    const std::string ours = output(check.output);
    const std::string theirs = python_output(*claim_.twin, "expected", check.twins_output);
    const std::string comparison =
        check.aspect == "value"
            ? fmt::format("torch.testing.assert_close({}, {}, equal_nan=True{}{})", ours, theirs,
                          claim_.twin->device == call_.device ? "" : ", check_device=False",
                          claim_.release < Release{1, 10, 0} ? ", check_stride=False" : "")
            : fmt::format("got = {}.{}\n{}", ours, check.aspect,
                          complaint_unless(fmt::format("got == {}.{}", theirs, check.aspect)));
    return claim_.may_reject ? unless_rejected(twin() + own(), comparison)
                             : unless_rejected(twin(), own() + comparison);
  }

  std::string operator()(const HasGradient& check) const {
    return unless_rejected(fmt::format(R"({0}gradient = {1}[{2}]
{3}.data{4} += 1e-6
{0}above = height(result)
{3}.data{4} -= 2e-6
{0}below = height(result)
)",
                                       own(), gradients(), check.input, call_.inputs()[check.input],
                                       python_subscript(check.index)),
                           fmt::format(R"(got = 0.0 if gradient is None else gradient{}.item().real
measured = (above - below) / 2e-6
is_close = math.isclose(got, measured, rel_tol=1e-2, abs_tol=1e-3)
assert is_close, f"the gradient is wrong: it is {{got}}, and the slope {{measured}}"
)",
                                       python_subscript(check.index)));
  }

  std::string operator()(const Differentiates& /*check*/) const {
    return unless_rejected(own(), "# This should return.\n" + backward());
  }

  std::string operator()(const IsConnected& /*check*/) const {
    return of_result(R"(assert differentiable(result), "the result is cut off from the graph")");
  }

  std::string operator()(const NeedsReplay& check) const {
    return fmt::format("{}sys.exit({})\n", comment("#", "The call: " + call_.op),
                       python_string("This needs `atenfuzz replay`: " + check.reason + '.'));
  }

 private:
  std::string attempt(const std::string& calls, const std::string& if_rejected,
                      const std::string& if_returned = "") const {
    // Any other error, such as that of a missing operator, must not pass for a fix.
    const bool raises_anything = claim_.needs_python() && call_.route != Call::Route::Peer;
    const std::string_view rejections =
        raises_anything ? "Exception" : "(RuntimeError, IndexError, TypeError, ValueError)";
    const std::string lines = fmt::format("try:\n{}except {} as error:\n{}", indented(calls, 4),
                                          rejections, indented(if_rejected, 4));
    return if_returned.empty() ? lines : lines + "else:\n" + indented(if_returned, 4);
  }

  std::string unless_rejected(const std::string& calls, const std::string& check = "") const {
    return attempt(calls, R"(print("Rejected, which is fine:", error))", check);
  }

  std::string own() const { return calls_.statements(call_, "result"); }
  std::string twin() const { return calls_.statements(*claim_.twin, "expected"); }
  std::string output(Output place) const { return python_output(call_, "result", place); }

  std::string gradients() const {
    return fmt::format("gradients(result, [{}])", fmt::join(call_.inputs(), ", "));
  }

  std::string backward() const {
    const bool is_one_tensor =
        call_.returns && call_.returns->size() == 1 && call_.returns->front().type.text == "Tensor";
    return python_synchronized(call_, is_one_tensor
                                          ? "result.backward(result.new_ones(result.shape))\n"
                                          : gradients() + '\n');
  }

  /// The call, and its backward if the fault is there.
  std::string everything() const {
    return claim_.runs_backward ? own() + backward() : calls_.statements(call_);
  }

  std::string of_result(const std::string& check) const {
    return claim_.may_reject ? unless_rejected(own(), check) : own() + indented(check, 0);
  }

  static std::string complaint_unless(const std::string& holds) {
    return fmt::format(R"(assert {}, f"the operator is wrong to give {{got}}")", holds);
  }

  std::string equals(const std::string& got, const std::string& right) const {
    return of_result(fmt::format("got = {}\n{}", got, complaint_unless("got == " + right)));
  }

  const Claim& claim_;
  const Call& call_;
  PythonCalls calls_;
};

}  // namespace

std::string python_check(const Claim& claim) { return std::visit(PythonCheck(claim), claim.check); }

}  // namespace atenfuzz::reproducer
