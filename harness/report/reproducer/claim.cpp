#include "harness/report/reproducer/claim.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"
#include "harness/execute/peer/protocol.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/report/reproducer/source_text.hpp"
#include "harness/support/text.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::reproducer {
namespace {

/// A finding may come from anywhere, and must not be able to choose any other callee.
bool names_a_reference(std::string_view function) {
  const std::size_t dot = function.rfind('.');
  return is_python_name(function.substr(dot + 1)) &&
         is_one_of(function.substr(0, dot), {"torch._refs", "torch._refs.fft", "torch._refs.linalg",
                                             "torch._refs.special", "torch._refs.nn.functional"});
}

bool is_eager(const TargetRecord& target) {
  return target.name.starts_with("libtorch") || target.name == "python";
}

std::string description_of(const TargetRecord& target) {
  if (target.is_command()) return target.name;
  const bool is_plain = is_eager(target) && capability_in(target.name).empty();
  return fmt::format("{}PyTorch {}", is_plain ? "" : target.name + " of ", target.release);
}

/// The call as that implementation makes it. `function` is what answered there.
ScriptCall made_by(const TargetRecord& target, const std::string& function, Case plain) {
  using Route = ScriptCall::Route;
  // The others run below autograd.
  if (!is_eager(target) && !compiles(target.name))
    for_each_tensor(plain, [](Tensor& tensor) { tensor.requires_grad = false; });
  ScriptCall call = script_call(plain);
  call.device = call.targets_device = target.device;
  if (is_one_of(target.name, {"decomp", "decomp:inductor", "refs"}))
    call.route = Route::Decomposition;
  if (target.name == "decomp:inductor") call.function = "inductor";
  if (target.name == "meta")
    call.route = function == "meta" ? Route::MetaDevice : Route::FakeTensors;
  if (target.is_command()) {
    call.route = Route::Peer;
    call.request = write_request(plain, {}, false);
    call.command = target.name.substr(target.name.find(':') + 1);
  }
  if (call.route == Route::MetaDevice) call.device = "meta";
  if (target.name == "refs" && names_a_reference(function)) call.function = function;
  return call;
}

Case read_stored(const StoredCase& stored, const Catalog& catalog) {
  return read_case(Field(stored.json, "its case"), catalog);
}

void add_equivalent(Claim& claim, Case test_case, Language language, const Catalog& catalog,
                    const TargetRecord& wrong, const TargetRecord& right) {
  const Violation& violation = claim.violation;
  const Outcome& expected = violation.expected;
  const SecondCall wanted = symptom_of(violation).second_call;
  std::string_view prefix = oracle_of(violation).equivalent_prefix;
  if (wanted == SecondCall::None) return;
  if (wanted == SecondCall::Same) {
    claim.equivalent = made_by(wrong, violation.actual.function, test_case);
  } else if (violation.oracle == "against") {
    // A script cannot load two releases or two eager backends, or pair a call with a peer's. It
    // then compares with the stored outcome.
    if (wrong.is_command() || right.is_command() || right.release != wrong.release ||
        right.name == wrong.name || (is_eager(right) && is_eager(wrong)))
      return;
    claim.equivalent = made_by(right, expected.function, test_case);
    if (is_eager(right)) prefix = "eager_";
  } else if (!prefix.empty() && !expected.calls.empty()) {
    // Of several calls, each gives one output, and the last may have been rejected.
    const std::size_t last = expected.calls.size() - 1;
    claim.equivalents_first_output =
        expected.message ? last : std::min(last, expected.output.value_or(0));
    test_case = read_stored(expected.calls[claim.equivalents_first_output], catalog);
    if (claim.defines_function()) test_case = with_inputs_hoisted(std::move(test_case));
    claim.equivalent = made_by(right, expected.function, test_case);
    if (violation.oracle == "device") claim.equivalent->device = "cpu";
  } else {
    return;
  }
  name_variables(*claim.equivalent, test_case, language, prefix.empty() ? "other_" : prefix,
                 &claim.call);
}

/// Whether an output holds the fill byte of fresh memory, which means that it was never written.
/// That is all that tells in a finding which was stored without `needs_guards`.
bool shows_fill(const Outcome& outcome) {
  const auto is_fill = [](DType dtype, const std::optional<Number>& element) {
    Tensor fresh = Tensor::zeros(dtype, {});
    std::ranges::fill(fresh.data, CallOptions{}.fill);
    return element && item_size(dtype) >= 4 &&
           to_json(dtype, *element) == to_json(dtype, fresh.at(0));
  };
  const auto holds_fill = [&](const ReportedOutput& output) {
    return std::ranges::any_of(output.data, std::bind_front(is_fill, output.dtype));
  };
  return (outcome.slope && is_fill(DType::Float64, Number{.real = *outcome.slope})) ||
         (outcome.value && holds_fill(*outcome.value)) ||
         (outcome.outputs && std::ranges::any_of(*outcome.outputs, holds_fill));
}

Precaution precaution_for(const Violation& violation, const ScriptCall& call) {
  const Precaution usual = symptom_of(violation).precaution;
  if (call.route == ScriptCall::Route::Peer) return Precaution::None;
  if (kExit.is_in(violation) && violation.actual.status == 0) return Precaution::ChildProcess;
  if (call.device != "cpu") return usual == Precaution::Alarm ? usual : Precaution::None;
  // Only the `memory` oracle moves the guard to the front.
  if (kOutOfBounds.is_in(violation) && violation.oracle == "memory")
    return Precaution::GuardInFront;
  const bool strays = violation.actual.needs_guards || violation.site.ends_with(kDamagedHeap) ||
                      shows_fill(violation.actual) || shows_fill(violation.expected);
  return usual == Precaution::None && strays ? Precaution::GuardBehind : usual;
}

/// A read past an `int[]` finds other bytes in a script, whose guard pages serve tensors alone.
bool may_depend_on_heap(const Violation& violation, const ScriptCall& call) {
  return violation.actual.signal == "SIGSEGV" &&
         std::ranges::any_of(call.arguments, [](const Argument& argument) {
           const Type& type = argument.parameter.type;
           return argument.value && type.list && type.kind == Type::Kind::Int;
         });
}

std::string verdict_of(const Finding& finding, const TargetRecord& wrong,
                       const TargetRecord& right) {
  if (finding.oracle != "against" || finding.kind != Violation::Kind::Mismatch) {
    return fmt::format("The operator is wrong: {}.", rule_of(finding));
  }
  const std::string pair =
      fmt::format("{} and {} should agree. ", description_of(wrong), description_of(right));
  if (symptom_of(finding).name == "missing-check")
    return pair + "The first lacks a check that the second makes.";
  if (!finding.stage.empty() && finding.blame() != Blame::Against)
    return fmt::format("{}The fault first shows after {}.", pair, finding.stage);
  if (finding.blame() == Blame::Both) return pair + "By an independent reference, both are wrong.";
  if (finding.blame() == Blame::Unknown) return pair + "Which of them is wrong is not known.";
  return pair + "By an independent reference, the first is wrong.";
}

std::string provenance_of(const Finding& finding, const TargetRecord& target) {
  const bool names_kernels = target.device == "cpu" && !target.cpu_capability.empty();
  return fmt::format("Found on {} ({}) by atenfuzz, as {}.", description_of(target),
                     names_kernels ? "cpu, " + target.cpu_capability : target.device, finding.id);
}

}  // namespace

bool Claim::defines_function() const { return compiler || oracle_of(violation).needs_python(); }

bool Claim::needs_python() const {
  return defines_function() || call.route != ScriptCall::Route::Eager ||
         (equivalent && equivalent->route != ScriptCall::Route::Eager) ||
         std::ranges::any_of(libraries, is_python_code);
}

std::string Claim::check(Script& script) const {
  for (const ScriptCall* made : {&call, equivalent ? &*equivalent : &call}) {
    const bool is_on_real_tensors =
        made->route == ScriptCall::Route::Eager || made->route == ScriptCall::Route::Decomposition;
    if (!made->earlier.empty() && !is_on_real_tensors)
      throw NeedsReplay("the fault is in a program that this target runs");
  }
  if (symptom_of(violation).check == nullptr) throw Error("only a compiler has its symptom");
  if (defines_function() && violation.kind != Violation::Kind::Mismatch)
    throw NeedsReplay("the process dies under a transform, whose inputs the finding does not hold");
  script.release = release;
  script.is_on_cpu = call.device == "cpu";
  script.has_equivalent = equivalent.has_value();
  script.must_return = is_valid && style != Style::Operator;
  script.may_reject = !oracle_of(violation).demands_result && !script.must_return;
  script.inputs = call.inputs();
  script.runs_backward = violation.oracle == "backward" && !script.inputs.empty();
  // Under guard pages, the write that damaged the heap may land in a margin and kill nothing.
  const bool damages_heap = is_guarded() && violation.site.ends_with(kDamagedHeap);
  return (damages_heap ? stays_in_bounds : symptom_of(violation).check)(violation, script);
}

const ScriptCall& ClaimScript::call_of(Side side) const {
  if (side == Side::Tested) return claim.call;
  if (!claim.equivalent)
    throw Error(
        "its symptom needs a second call, which takes `expected.calls`, the symptom's "
        "`second_call` and the oracle's `equivalent_prefix`");
  return *claim.equivalent;
}

std::string ClaimScript::argument(std::string_view name) const {
  const Argument* found = claim.call.find(name);
  if (found == nullptr || found->variable.empty())
    throw Error("its case has no tensor argument '{:.80}'", printable(name));
  return found->variable;
}

std::string ClaimScript::returned() const {
  if (claim.call.returned.empty()) throw Error("its case returns nothing");
  return claim.call.returned.front();
}

Claim claim_of(const Finding& finding, Language language, Style style) {
  Claim claim{.settings = finding.settings.value_or(RecordedSettings{}), .violation = finding};
  TargetRecord wrong = finding.target;
  TargetRecord right = finding.oracle == "against" ? finding.against.value() : wrong;
  const bool is_mismatch = finding.kind == Violation::Kind::Mismatch;
  if (compiles(wrong.name)) claim.compiler = wrong;
  if (finding.blame() == Blame::Against) {
    std::swap(wrong, right);
    // A crash or an assert is the actual outcome, whichever side had it.
    if (is_mismatch && !claim.compiler) swap_sides(claim.violation);
  }
  claim.preamble = {finding.title, verdict_of(finding, wrong, right),
                    provenance_of(finding, wrong)};
  claim.style = style;
  claim.is_valid = finding.validity == Validity::Valid;
  if (style != Style::Operator) claim.preamble.erase(claim.preamble.begin() + 1);
  claim.release = parse_release(wrong.release).value_or(kDefaultRelease);
  if (!wrong.is_command()) claim.libraries = wrong.libraries;
  if (const std::string capability = capability_in(wrong.name); !capability.empty())
    claim.settings.environment["ATEN_CPU_CAPABILITY"] = capability;
  // Forcing AVX-512 would crash on a processor that lacks it, and LibTorch picks it elsewhere.
  std::erase_if(claim.settings.environment, [](const auto& variable) {
    return variable.first == "ATEN_CPU_CAPABILITY" && variable.second == "avx512";
  });

  const Catalog catalog = catalog_of(finding);
  Case test_case = read_stored(finding.test_case, catalog);
  if (claim.defines_function()) test_case = with_inputs_hoisted(std::move(test_case));
  claim.call = made_by(wrong, claim.violation.actual.function, test_case);
  if (may_depend_on_heap(finding, claim.call)) {
    claim.preamble.emplace_back(
        "If this passes, ask `atenfuzz replay`: a read past a list of integers may not crash "
        "here.");
  }
  // The `device` oracle's own calls are on the CPU, and so is a crash or a hang in one.
  if (finding.oracle == "device" && !is_mismatch) claim.call.device = "cpu";
  name_variables(claim.call, test_case, language);
  if (!claim.compiler) {
    add_equivalent(claim, test_case, language, catalog, wrong, right);
  } else if (!finding.expected.calls.empty()) {
    const Case resized = with_inputs_hoisted(read_stored(finding.expected.calls.front(), catalog));
    name_variables(claim.equivalent.emplace(made_by(wrong, "", resized)), resized, language);
  }
  claim.precaution = precaution_for(finding, claim.call);
  if (claim.defines_function() && claim.precaution != Precaution::Alarm)
    claim.precaution = Precaution::None;
  return claim;
}

}  // namespace atenfuzz::reproducer
