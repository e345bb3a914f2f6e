#include "harness/report/reproducer/claim.hpp"

#include <algorithm>

#include "harness/case/write_json.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/execute/target.hpp"
#include "harness/report/reproducer/check.hpp"
#include "harness/report/reproducer/source_text.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz::reproducer {
namespace {

constexpr int kCallsToDamageHeap = 50;

std::string text_or(const Field& object, std::string_view name, std::string_view absent = "") {
  const auto member = object.find(name);
  return member ? member->text() : std::string(absent);
}

/// A finding may come from anywhere, and must not be able to choose any other callee.
bool names_a_reference(std::string_view function) {
  const std::size_t dot = function.rfind('.');
  return is_python_name(function.substr(dot + 1)) &&
         is_one_of(function.substr(0, dot), {"torch._refs", "torch._refs.fft", "torch._refs.linalg",
                                             "torch._refs.special", "torch._refs.nn.functional"});
}

/// An implementation, and what it made of the case.
struct Side {
  Field target;
  Field outcome;

  std::string name() const { return text_or(target, "name", "libtorch"); }
  bool is_command() const { return name().starts_with("exec:"); }
  bool is_eager() const { return is_one_of(name(), {"libtorch", "python"}); }

  std::string description() const {
    if (is_command()) return name();
    const std::string what = is_eager() ? "" : name() + " of ";
    return fmt::format("{}PyTorch {}", what, target["release"].text());
  }

  Call making(Call call) const {
    using Route = Call::Route;
    call.device = call.targets_device = target["device"].text();
    const std::string function = text_or(outcome, "function");
    if (is_one_of(name(), {"decomp", "refs"})) call.route = Route::Decomposition;
    if (name() == "meta") call.route = function == "meta" ? Route::MetaDevice : Route::FakeTensors;
    if (is_command()) {
      call.route = Route::Peer;
      call.command = name().substr(name().find(':') + 1);
    }
    if (call.route == Route::MetaDevice) call.device = "meta";
    if (name() == "refs" && names_a_reference(function)) call.function = function;
    // The other routes run below autograd.
    for (Argument& argument : call.arguments) {
      if (call.route == Route::Eager || !argument.value) continue;
      for_each_tensor(*argument.value, [](Tensor& tensor) { tensor.requires_grad = false; });
    }
    return call;
  }
};

/// That of a functional form, or of one tensor's share of a `_foreach_` call.
Signature related_signature(const Field& stored, const Signature& own, bool is_single) {
  Signature related = guess_signature(stored);
  if (is_single) related.returns = {{.type = Type::parse("Tensor")}};
  if (is_single || !own.returns) return related;
  related.returns.emplace();
  for (const Parameter& parameter : own.parameters) {
    const bool is_self = &parameter == own.parameters.data() &&
                         std::ranges::none_of(own.parameters, &Parameter::is_out);
    const bool is_destination = parameter.is_out() || (parameter.written && is_self);
    if (is_destination) related.returns->push_back({.type = parameter.type});
    const auto same = std::ranges::find(related.parameters, parameter.name, &Parameter::name);
    if (same != related.parameters.end()) same->written = parameter.written && !is_destination;
  }
  for (const Parameter& returned : *own.returns) {
    if (!returned.written) related.returns->push_back(returned);
  }
  return related;
}

/// Of the calls that the case was compared with, the one that it differs from.
Call stored_twin(const Field& finding, const Signature& signature) {
  const Field expected = finding["expected"];
  const Field calls = expected["calls"];
  if (calls.length() == 0) calls.fail_expected("a case");
  const std::size_t last = calls.length() - 1;
  const Field stored = calls.item(
      expected.find("message") ? last : std::min(last, number_in_title(finding, "output")));
  const std::string& op = finding["op"].text();
  if (stored["op"].text() == op) {
    return read_call(stored, finding.find("schema") ? signature : guess_signature(stored));
  }
  const bool is_single =
      contains_any(op, {"::_foreach_"}) && !contains_any(stored["op"].text(), {"::_foreach_"});
  return read_call(stored, related_signature(stored, signature, is_single));
}

void add_twin(Claim& claim, const Field& finding, const Signature& signature, const Side& wrong,
              const Side& right) {
  const std::string& oracle = finding["oracle"].text();
  const std::string& symptom = finding["symptom"].text();
  const bool is_mismatch = finding["kind"].text() == "mismatch";
  std::string_view prefix = "other_";
  if (symptom == "uninitialised") {
    claim.twin = claim.call;
  } else if (is_mismatch && oracle == "against") {
    // One process holds one release, and one eager. Otherwise the stored outcome stands in.
    const bool is_at_hand = !wrong.is_command() && !right.is_command() &&
                            right.target["release"].text() == wrong.target["release"].text() &&
                            right.name() != wrong.name() && !(right.is_eager() && wrong.is_eager());
    if (!is_at_hand || symptom == "missing-check") return;
    claim.twin = right.making(read_call(finding["case"], signature));
    if (right.is_eager()) prefix = "eager_";
  } else if (is_mismatch && is_one_of(oracle, {"variant", "layout", "device"}) &&
             !is_one_of(symptom, {"resize-warning", "count", "lost-update"})) {
    claim.twin = right.making(stored_twin(finding, signature));
    if (oracle == "layout") prefix = "plain_";
    if (oracle == "device") {
      prefix = "cpu_";
      claim.twin->device = "cpu";
    }
  } else {
    return;
  }
  name_variables(*claim.twin, prefix, &claim.call);
}

/// Whether an output holds the byte that fills fresh memory, where a plain run would find others.
bool shows_fill(const Field& finding) {
  const std::string outcomes =
      compact(finding["actual"].json()) + compact(finding["expected"].json());
  return std::ranges::any_of(
      std::array{DType::Int32, DType::Int64, DType::Float32, DType::Float64}, [&](DType dtype) {
        Tensor fresh = Tensor::zeros(dtype, {});
        std::ranges::fill(fresh.data, CallOptions{}.fill);
        return contains_any(outcomes, {compact(to_json(dtype, fresh.at(0)))});
      });
}

bool damages_heap(const Field& finding) { return text_or(finding, "site").ends_with(kDamagedHeap); }

Precaution precaution_for(const Field& finding, const Call& call) {
  const std::string& symptom = finding["symptom"].text();
  if (call.route == Call::Route::Peer) return Precaution::None;
  if (symptom == "timeout") return Precaution::Alarm;
  if (symptom == "exit" && finding["actual"].json().value("status", Json()) == 0) {
    return Precaution::ChildProcess;
  }
  if (call.device != "cpu") return Precaution::None;
  if (symptom == "runaway-allocation") return Precaution::MemoryCap;
  // Only the `memory` oracle moves the guard to the front.
  if (symptom == "out-of-bounds" && finding["oracle"].text() == "memory") {
    return Precaution::GuardInFront;
  }
  const bool strays =
      is_one_of(symptom, {"out-of-bounds", "out-of-bounds-write", "uninitialised"}) ||
      damages_heap(finding) || shows_fill(finding);
  return strays ? Precaution::GuardBehind : Precaution::None;
}

/// A read past an `int[]` finds other bytes in a script, whose guard pages serve tensors alone.
bool may_depend_on_heap(const Field& finding, const Call& call) {
  return finding["actual"].json().value("signal", Json()) == "SIGSEGV" &&
         std::ranges::any_of(call.arguments, [](const Argument& argument) {
           const Type& type = argument.parameter.type;
           return argument.value && type.list && type.kind == Type::Kind::Int;
         });
}

std::string verdict_between(const Field& finding, const Side& wrong, const Side& right) {
  const std::string blamed = text_or(finding, "wrong", "unknown");
  const std::string pair = fmt::format("{} and {}", wrong.description(), right.description());
  if (blamed == "both") return pair + " should agree. By an independent reference, both are wrong.";
  if (blamed == "unknown") return pair + " should agree. Which of them is wrong is not known.";
  return pair + " should agree. By an independent reference, the first is wrong.";
}

std::string verdict_of(const Field& finding, const Side& wrong, const Side& right) {
  const std::string& oracle = finding["oracle"].text();
  const std::string& symptom = finding["symptom"].text();
  if (is_one_of(symptom, {"out-of-bounds-write", "shape-exceeds-storage", "writes-read-only"})) {
    return "The operator is wrong: it may reject a call, but must leave its tensors intact.";
  }
  if (finding["kind"].text() != "mismatch") {
    return "The operator is wrong: any call should either return or raise an ordinary error.";
  }
  if (symptom == "missing-check") {
    return fmt::format("{} is wrong: it lacks a check that {} makes.", wrong.description(),
                       right.description());
  }
  if (oracle == "against") return verdict_between(finding, wrong, right);
  if (oracle == "reference") {
    return "The operator is wrong, by an independent implementation of its documentation.";
  }
  if (oracle == "backward") return "The operator's backward is wrong.";
  if (oracle == "batch") return "The operator is wrong: small tensors should be treated as others.";
  if (oracle == "uninit") return "The operator is wrong: it reads memory that nothing has written.";
  if (symptom == "resize-warning") return "The warning is wrong.";
  return "The two calls should agree. The first, which is the more ordinary, is taken to be right.";
}

std::string provenance_of(const Field& finding, const Side& side) {
  const std::string& device = side.target["device"].text();
  const std::string capability = text_or(side.target, "cpu_capability");
  return fmt::format("Found on {} ({}) by atenfuzz, as {}.", side.description(),
                     device == "cpu" && !capability.empty() ? "cpu, " + capability : device,
                     finding["id"].text());
}

}  // namespace

bool Claim::needs_python() const {
  return call.route != Call::Route::Eager || (twin && twin->route != Call::Route::Eager) ||
         std::ranges::any_of(libraries, is_python_file);
}

Claim claim_of(const Json& stored) {
  const std::string source = "finding " + printable(compact(stored.value("id", Json())));
  const Field finding(stored, source);
  const bool is_against = finding["oracle"].text() == "against" && finding.find("against");
  Side wrong{finding["target"], finding["actual"]};
  Side right{finding[is_against ? "against" : "target"], finding["expected"]};
  if (is_against && text_or(finding, "wrong") == "against") {
    std::swap(wrong.target, right.target);
    // A crash or an assert is the actual outcome, whichever side had it.
    if (finding["kind"].text() == "mismatch") std::swap(wrong.outcome, right.outcome);
  }

  const Field stored_case = finding["case"];
  const Signature signature = parse_signature(text_or(finding, "schema"), stored_case)
                                  .value_or(guess_signature(stored_case));
  const std::string& release = wrong.target["release"].text();
  Claim claim{
      .preamble = {finding["title"].text(), verdict_of(finding, wrong, right),
                   provenance_of(finding, wrong)},
      .release = parse_release(release).value_or(kDefaultRelease),
      .settings = settings_of(finding),
      .call = wrong.making(read_call(stored_case, signature)),
      .may_reject = !is_one_of(finding["oracle"].text(), {"reference", "against", "device"})};
  if (const auto libraries = wrong.target.find("libraries"); libraries && !wrong.is_command()) {
    claim.libraries = libraries->texts();
  }
  // LibTorch takes the best that the processor has, and would die of being made to on another.
  if (const auto forced = claim.settings.environment.find("ATEN_CPU_CAPABILITY");
      forced != claim.settings.environment.end() && forced->second == "avx512") {
    claim.settings.environment.erase(forced);
  }
  if (may_depend_on_heap(finding, claim.call)) {
    claim.preamble.emplace_back(
        "If this passes, ask `atenfuzz replay`: a read past a list of integers may not crash "
        "here.");
  }
  // The `device` oracle's own calls are on the CPU, and so is a crash or a hang in one.
  if (finding["oracle"].text() == "device" && finding["kind"].text() != "mismatch") {
    claim.call.device = "cpu";
  }
  name_variables(claim.call);
  add_twin(claim, finding, signature, wrong, right);
  claim.precaution = precaution_for(finding, claim.call);
  // Under guard pages, the write that damaged the heap may land in a margin and kill nothing.
  claim.check = claim.is_guarded() && damages_heap(finding)
                    ? StaysInBounds{.calls = kCallsToDamageHeap}
                    : check_of(finding, {wrong.outcome, right.outcome}, claim);
  claim.runs_backward = finding["oracle"].text() == "backward" && !claim.call.inputs().empty();
  return claim;
}

}  // namespace atenfuzz::reproducer
