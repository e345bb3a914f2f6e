#include "harness/search/case_runner.hpp"

#include <algorithm>

#include "harness/case/program.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/execute/sandbox/symbolizer.hpp"
#include "harness/oracle/exemptions.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {

namespace {

/// One serves all the runners of a process, since it takes long to fill.
Symbolizer& symbolizer() {
  static Symbolizer shared;
  return shared;
}

bool is_kill(const std::optional<Death>& death) {
  if (!death || !death->stack.empty()) return false;
  return violation_of(*death, symbolizer()).actual.signal == "SIGKILL";
}

}  // namespace

CaseRunner::CaseRunner(const SearchSettings& settings, const Path& scratch,
                       WorkerSession::Routine routine)
    : settings_(settings),
      worker_(WorkerSession(settings, *tally_, *in_progress_, std::move(routine)), settings.limits,
              scratch) {}

std::optional<Death> CaseRunner::attempt(const Request& request, Wait wait, const OnHit& on_hit) {
  const Catalog& catalog = settings_.context.catalog;
  bool must_be_replaced = false;
  const auto on_reply = [&](std::string_view reply) {
    must_be_replaced = must_be_replaced || reply.empty();
    if (!reply.empty()) on_hit(decode<Hit>(reply, &catalog));
  };
  const auto is_worth_waiting_for = [&](std::string_view step) {
    if (wait != Wait::UnlessLarge) return wait == Wait::Fully;
    return !has_large_argument(decode<RunRequest>(step, &catalog).test_case);
  };
  in_progress_->size = 0;
  std::optional<Death> death =
      worker_.ask(static_cast<char>(request.kind) + request.bytes, on_reply, is_worth_waiting_for);
  if (must_be_replaced) worker_.retire();
  return death;
}

std::string CaseRunner::request_in_progress(const Request& request) const {
  if (request.kind != RequestKind::Routine) return request.bytes;
  const std::string_view held(in_progress_->bytes.data(), in_progress_->size);
  if (held.empty()) return "";
  return encode(RunRequest{decode<RunRequest>(held, &settings_.context.catalog).test_case});
}

std::optional<Death> CaseRunner::attempt_again_if_killed(const Request& request, Wait wait,
                                                         const OnHit& on_hit) {
  constexpr int kMostKills = 5;
  std::optional<Death> death = attempt(request, wait, on_hit);
  if (!is_kill(death)) return death;
  const std::string step = request_in_progress(request);
  const Tally counted = tally();
  for (int kills = 1; kills < kMostKills && is_kill(death); ++kills) {
    death = step.empty() ? std::nullopt : attempt({RequestKind::Examine, step}, wait, on_hit);
  }
  *tally_ = counted;
  if (is_kill(death)) return death;
  is_disturbed_ = true;
  fmt::print(stderr, "atenfuzz: a worker was killed from outside, and another does its work\n");
  return death;
}

void CaseRunner::throw_if_harness_is_at_fault(const std::string& step) {
  if (step.empty()) return;
  const Tally counted = tally();
  std::optional<Death> death;
  try {
    death = attempt({RequestKind::Isolated, step}, Wait::Fully, [](const Hit&) {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the outcomes' copies may not fit
  }
  *tally_ = counted;
  refresh();
  if (!death || death->in_step || is_kill(death)) return;
  std::string stack;
  for (const Frame& frame : symbolizer().name(death->stack)) {
    stack += fmt::format("  {:.200} ({}+{:#x})\n", frame.function, frame.module, frame.offset);
  }
  throw Error(
      "a worker died while it judged a case, so the fault is in atenfuzz and not in the "
      "target: {}\n{}{:.100000}",
      violation_of(*death, symbolizer()).detail, stack,
      compact(to_json(decode<RunRequest>(step, &settings_.context.catalog).test_case)));
}

std::optional<Call> CaseRunner::last_call_with_arguments(const Case& test_case) {
  if (test_case.calls.size() == 1) {
    Call call = test_case.last();
    for (Value& argument : call.args)
      replace_references(argument,
                         [&](TensorRef ref) { return test_case.inputs[ref.index].tensor; });
    return call;
  }
  Case earlier = test_case;
  earlier.calls.pop_back();
  earlier.returns.clear();
  const std::optional<Observation> observed = observe(earlier);
  refresh();
  return observed ? call_as_made(test_case, {.before = observed->after}) : std::nullopt;
}

std::optional<CaseRunner::LastStep> CaseRunner::ask(const Request& request, const Schema& schema,
                                                    Wait wait, const OnHit& on_hit) try {
  const bool was_fresh = worker_.is_fresh();
  const std::optional<Death> death = attempt_again_if_killed(request, wait, on_hit);
  if (!death) return std::nullopt;

  ++tally_->deaths;
  Hit hit{violation_of(*death, symbolizer())};
  if (death->last_step.empty()) {
    // An earlier request has damaged the heap, and lived.
    if (!was_fresh) return ask(request, schema, wait, on_hit);
    throw Error("a worker died before its first call of {}, so the fault is in atenfuzz: {}",
                schema.op, hit.detail);
  }
  if (!death->in_step) throw_if_harness_is_at_fault(request_in_progress(request));
  LastStep step{decode<RunRequest>(death->last_step, &settings_.context.catalog)};
  const bool is_hang = hit.kind == Violation::Kind::Hang;
  const std::optional<Call> made = is_hang || step.test_case.schema().is(Trait::Solver)
                                       ? last_call_with_arguments(step.test_case)
                                       : std::nullopt;
  step.is_slow_for_its_size = is_hang && settings_.context.target.large_calls_may_be_slow &&
                              (!made || has_large_argument(*made));
  // A death between calls is attributed to the last one, which may have damaged the heap. Whether
  // it did shows when the case is run alone.
  hit.oracle = step.oracle;
  hit.test_case = step.test_case;
  // A call that an oracle or the generator has derived is for its own overload's search to report.
  const std::string held =
      step.oracle == kSandbox ? "" : request_in_progress({RequestKind::Routine});
  const Schema& judged =
      held.empty() ? schema
                   : decode<RunRequest>(held, &settings_.context.catalog).test_case.schema();
  if (step.oracle == kProbe || (step.oracle != kSandbox && &step.test_case.schema() != &judged))
    return step;
  const OracleContext& context = settings_.context;
  if (step.oracle == kSecond) {
    blame_second(hit, *context.second);
    step.oracle = hit.oracle;
    // Eager's own faults are for its own target to report.
    if (context.target.mirrors_eager) return step;
  } else if (context.target.name != "libtorch" && context.target.is_named_in_crashes) {
    hit.detail = fmt::format("on {}, {}", label_of(context.target), hit.detail);
  }
  if (step.oracle == "device") hit.detail = "on the CPU, " + hit.detail;
  if (const auto exemption = made ? why_crash_is_allowed(*made) : std::nullopt) {
    ++tally_->exemptions.at(static_cast<std::size_t>(*exemption));
  } else if (!step.is_slow_for_its_size) {
    on_hit(std::move(hit));
  }
  return step;
} catch (const DamagedMessage&) {
  fmt::print(stderr, "atenfuzz: a worker's copy of a case of {} was overwritten, and is dropped\n",
             printable(schema.op));
  ++tally_->deaths;
  refresh();
  return std::nullopt;
}

std::optional<CaseRunner::LastStep> CaseRunner::perform(std::string_view request,
                                                        const Schema& schema, Wait wait,
                                                        const OnHit& on_hit) {
  return ask({RequestKind::Routine, std::string(request)}, schema, wait, [&](Hit hit) {
    // A fault in making a sparse, quantized or nested argument is for that constructor's own
    // search.
    const Schema& at_fault = hit.test_case.schema();
    const bool is_constructor = at_fault.is(Trait::Converts) || at_fault.is(Trait::TrustsIndices) ||
                                at_fault.is(Trait::MakesSpecialTensor);
    if (&at_fault == &schema || !is_constructor) on_hit(std::move(hit));
  });
}

void CaseRunner::reset() {
  constexpr int kResetsForEachWorker = 64;
  *tally_ = {};
  is_disturbed_ = false;
  resets_ = worker_.is_fresh() ? 0 : resets_ + 1;
  if (resets_ == kResetsForEachWorker) refresh();
}

bool CaseRunner::replay(const Case& test_case, const OnHit& on_hit) {
  const auto examine_by = [&](std::string_view oracle) {
    return ask({RequestKind::Examine,
                encode(RunRequest{test_case, std::string(oracle), Scope::EveryCall})},
               test_case.schema(), Wait::Fully, on_hit);
  };
  const auto step = examine_by("");
  if (!step) return true;
  if (step->oracle == kSandbox) {
    if (step->is_slow_for_its_size) return false;
    // What the oracles found in the earlier calls went with the worker.
    const std::size_t earlier = step->test_case.calls.size() - 1;
    const Tally counted = tally();
    if (earlier > 0) replay(first_calls(test_case, earlier), on_hit);
    *tally_ = counted;
    return true;
  }
  // One oracle's call has killed the worker, and with it what the others found.
  const Tally counted = tally();
  for (const Oracle* oracle : settings_.oracles) {
    if (oracle->name != step->oracle) examine_by(oracle->name);
  }
  tally_->cases = counted.cases;
  tally_->edges = counted.edges;
  tally_->accepted = counted.accepted;
  return true;
}

std::optional<Observation> CaseRunner::observe(const Case& test_case) {
  std::optional<Observation> observed;
  const auto on_reply = [&](std::string_view reply) { observed = decode<Observation>(reply); };
  try {
    worker_.ask(static_cast<char>(RequestKind::Observe) + encode(RunRequest{test_case}), on_reply);
  } catch (const DamagedMessage&) {
    refresh();
  }
  return observed;
}

CaseRunner::Trace CaseRunner::trace(const Call& call) {
  Trace trace;
  std::vector<std::uintptr_t> stack;
  const auto on_reply = [&](std::string_view reply) {
    auto event = decode<TraceEvent>(reply, &settings_.context.catalog);
    if (event.call) return trace.calls.push_back(std::move(event));
    stack = std::move(event.stack);
  };
  try {
    worker_.ask(static_cast<char>(RequestKind::Trace) + encode(call), on_reply,
                [&](std::string_view) { return !has_large_argument(call); });
  } catch (const Error&) {  // the arguments of its inner calls may not fit in memory
    refresh();
  }
  trace.last_throw = symbolizer().name(stack);
  return trace;
}

Ruling CaseRunner::ruling_on(const Case& test_case) {
  Ruling ruling;
  if (test_case.is_program() || !find_reference(test_case.schema(), reference::Backend::Cpu))
    return ruling;
  try {
    worker_.ask(static_cast<char>(RequestKind::Rule) + encode(test_case.last()),
                [&](std::string_view reply) { ruling = decode<Ruling>(reply); });
  } catch (const Error&) {  // the answer may not fit in memory
    refresh();
  }
  return ruling;
}

bool CaseRunner::prepare(std::span<const Case> cases, Scope scope) {
  const PrepareRequest request{{cases.begin(), cases.end()}, scope};
  return !attempt({RequestKind::Prepare, encode(request)}, Wait::Fully, [](const Hit&) {});
}

std::vector<Hit> CaseRunner::examine(const Case& test_case, std::string_view oracle, Wait wait,
                                     Scope scope, std::optional<std::size_t> stage) {
  const TargetInfo& target = settings_.context.target;
  if (wait == Wait::UnlessLarge && !target.large_calls_may_be_slow) wait = Wait::Fully;
  // Compiling any program takes longer than a brief wait.
  if (target.compiles()) wait = Wait::Fully;
  const auto asked = std::ranges::find(settings_.oracles, oracle, &Oracle::name);
  if (asked != settings_.oracles.end() && (*asked)->needs_fresh_worker) refresh();
  std::vector<Hit> hits;
  ask({RequestKind::Examine, encode(RunRequest{test_case, std::string(oracle), scope, stage})},
      test_case.schema(), wait, [&](Hit hit) { hits.push_back(std::move(hit)); });
  return hits;
}

bool CaseRunner::depends_on_guarded_memory(const Hit& hit) {
  const RunRequest request{
      .test_case = hit.test_case, .oracle = hit.oracle, .in_plain_memory = true};
  bool is_same = false;
  ask({RequestKind::Examine, encode(request)}, hit.test_case.schema(), Wait::Fully,
      [&](const Hit& other) {
        is_same |= kFatalSignal.is_in(hit) ? kFatalSignal.is_in(other) : other.detail == hit.detail;
      });
  return !is_same;
}

}  // namespace atenfuzz
