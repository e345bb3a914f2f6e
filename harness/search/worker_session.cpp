#include "harness/search/worker_session.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/crash_record.hpp"
#include "harness/execute/sandbox/resource_limits.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {
namespace {

constexpr Seconds kTimeForReference{10};

/// After a fault on the device the process is as good as dead, and its call is reported as a crash.
void die_if_device_has_crashed(const Observation& observed, const Schema& schema) {
  const auto& failure = observed.backward ? observed.backward->failure : observed.failure;
  if (failure && failure->kind == Failure::Kind::DeviceError) die_of_device_fault(*failure, schema);
}

/// Any code but PyTorch's own for the CPU may import a module or compile a kernel when it first
/// meets a call.
Seconds time_to_prepare(const TargetInfo& callee, bool is_on_cpu, Seconds timeout) {
  const bool is_libtorch = callee.name.starts_with("libtorch");
  // A compiler's timeout allows for that too.
  if (callee.timeout_covers_first_call || callee.compiles()) return {};
  if (is_libtorch && callee.libraries.empty() && is_on_cpu) return {};
  return std::clamp(10 * timeout, Seconds(is_libtorch ? 0 : 10), Seconds(60));
}

}  // namespace

WorkerSession::WorkerSession(const SearchSettings& settings, Tally& tally,
                             CaseInProgress& in_progress, Routine routine)
    : settings_(settings),
      tally_(tally),
      in_progress_(in_progress),
      routine_(std::move(routine)),
      examiner_(settings.context, settings.oracles) {}

void WorkerSession::operator()(std::string_view message, const Worker::Session& session) {
  session_ = &session;
  const auto kind = static_cast<RequestKind>(message.front());
  isolates_calls_ = kind == RequestKind::Isolated;
  in_plain_memory_ = false;
  if (kind == RequestKind::Routine) {
    run_routine(message.substr(1));
  } else if (kind == RequestKind::Trace) {
    trace(decode<Call>(message.substr(1), &settings_.context.catalog));
  } else if (kind == RequestKind::Prepare) {
    prepare(decode<PrepareRequest>(message.substr(1), &settings_.context.catalog));
  } else if (kind == RequestKind::Rule) {
    const auto call = decode<Call>(message.substr(1), &settings_.context.catalog);
    const Worker::Step step(session, "", Worker::Place::Cpu, kTimeForReference);
    session.reply(encode(ruling_on(call, settings_.context.target.release)));
  } else {
    auto [test_case, oracle, scope, stage, in_plain_memory] =
        decode<RunRequest>(message.substr(1), &settings_.context.catalog);
    if (kind == RequestKind::Observe) return session.reply(encode(run(test_case, {}, kProbe)));
    stage_ = stage;
    in_plain_memory_ = in_plain_memory;
    OneCase source(std::move(test_case));
    search(source, scope, oracle);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  tally_.peak_kilobytes = std::max<std::uint64_t>(tally_.peak_kilobytes, usage.ru_maxrss);
}

void WorkerSession::run_routine(std::string_view request) {
  const std::uint64_t calls_before = tally_.calls;
  try {
    routine_(request, *this);
  } catch (const std::bad_alloc&) {
    // A large argument gave a result that fits under the memory cap, but its copies do not.
    if (tally_.calls == calls_before) throw;
    ask_for_replacement();
  } catch (const DamagedMessage&) {
    // An earlier call has written over a case that the routine keeps, as libFuzzer does its inputs.
    if (!has_called_) throw;
    ask_for_replacement();
  }
}

void WorkerSession::trace(const Call& call) {
  constexpr int kMostEvents = 256;
  int events = 0;
  const auto send = [&](const TraceEvent& event) {
    if (++events <= kMostEvents) session_->reply(encode(event));
  };
  const Worker::Step step(*session_, "");
  settings_.target.trace(
      call, {.on_call = [&](Call inner, bool backward) { send({std::move(inner), backward}); },
             .on_throw = [&] { send({.stack = current_stack()}); }});
}

/// The examiner is given each case, only to learn what it will ask of the target.
void WorkerSession::prepare(const PrepareRequest& request) {
  std::vector<PlannedRun> planned;
  const Caller plan = [&](const Case& called, const CallOptions& options, std::string_view oracle) {
    if (options.on_second) return run(called, options, oracle);
    planned.push_back({called, {options.reruns.begin(), options.reruns.end()}, options.backward});
    return unsupported("it is only planned");
  };
  for (const Case& test_case : request.cases) examiner_.examine(test_case, plan, {}, request.scope);
  settings_.target.attach();
  const Worker::Step step(*session_, "", Worker::Place::Device, settings_.limits.timeout);
  const std::vector<std::uint32_t> lines = settings_.target.prepare(planned);
  if (settings_.lines != nullptr) settings_.lines->add(lines);
}

void WorkerSession::search(CaseSource& source, Scope scope, std::string_view oracle) {
  const Caller caller = [this](const Case& called, CallOptions options, std::string_view asker) {
    if (!options.stage) options.stage = stage_;
    if (in_plain_memory_) {
      options.guard = guarded_memory::Side::Front;
      options.fill = std::byte{0};
    }
    return run(called, options, asker);
  };
  source.drive([&] {
    std::optional<Case> test_case = source.next();
    if (!test_case) return false;
    tally_.add_case(*test_case);
    examined_ = &*test_case;
    const Verdict verdict = examiner_.examine(*test_case, caller, oracle, scope);
    tally_.add_verdict(verdict);
    if (settings_.lines != nullptr)
      tally_.new_lines += settings_.lines->add(verdict.observed.lines);
    in_progress_.size = 0;
    if (verdict.observed.spoils_process) ask_for_replacement();
    for (const Hit& hit : verdict.hits) {
      if (!source.wants(hit)) continue;
      // Guard pages and libraries that are loaded late may have used up what there was at the
      // start.
      require_address_space(settings_.limits.memory_mb);
      session_->reply(encode(hit));
    }
    source.learn(std::move(*test_case), verdict.observed);
    return !verdict.observed.spoils_process;
  });
}

GeneratorContext WorkerSession::generator_context(
    std::function<Observation(const Case&)> probe) const {
  return {.catalog = settings_.context.catalog,
          .target = settings_.context.target,
          .max_elements = settings_.max_elements,
          .run = std::move(probe),
          .max_calls = settings_.max_calls,
          .dtypes = settings_.dtypes,
          .makes_special_tensors = settings_.makes_special_tensors};
}

std::optional<Observation> WorkerSession::probe(const Case& test_case, CrashBackoff& backoff,
                                                double draw) {
  if (draw >= backoff.allowance(test_case)) return std::nullopt;
  Observation observed = run(test_case, {}, kProbe);
  backoff.add(test_case, false);
  return observed;
}

Observation WorkerSession::run(const Case& test_case, const CallOptions& options,
                               std::string_view oracle) {
  WireWriter request(step_);  // a `RunRequest`, without a copy of the case
  request(test_case);
  request(std::string(options.on_second ? kSecond : oracle));
  request(Scope::LastCall);
  request(stage_);
  request(in_plain_memory_);
  request.finish();
  if (oracle == kSandbox)
    in_progress_.size = step_.copy(in_progress_.bytes.data(), in_progress_.bytes.size());
  ++tally_.calls;
  has_called_ = true;
  Observation observed = run_step(test_case, options, oracle == kProbe);
  if (observed.spoils_process && !isolates_calls_) {
    die_if_device_has_crashed(observed, test_case.schema());
    // The generator is in the middle of a case, which would be blamed.
    if (oracle == kProbe) _exit(1);
  }
  if (oracle == kSandbox && &test_case == examined_ && observed.accepted()) ++tally_.accepted;
  return observed;
}

Observation WorkerSession::run_step(const Case& test_case, const CallOptions& options,
                                    bool is_probe) {
  // What the generator and the minimizer need to know of a program, eager tells without compiling.
  if (is_probe && settings_.context.target.compiles())
    return run_step(test_case, {.on_second = true}, false);
  Implementation& callee = options.on_second ? *settings_.second : settings_.target;
  if (!isolates_calls_) callee.attach();
  const bool is_on_cpu = options.on_cpu || callee.info().device == "cpu";
  // A device must allocate huge gaps, and has room for few. Jobs share their working folder.
  const Descriptor turn =
      !is_on_cpu && has_huge_gaps(test_case) ? lock_file("./huge-gaps.lock") : Descriptor();
  const auto call = [&](Seconds extra_time) {
    const Worker::Step step(*session_, step_,
                            is_on_cpu ? Worker::Place::Cpu : Worker::Place::Device, extra_time);
    if (!isolates_calls_)
      return is_probe ? settings_.target.probe(test_case) : callee.run(test_case, options);
    const auto reply = ask_child([&] { return encode(callee.run(test_case, options)); });
    if (!reply) _exit(1);  // as if this process had made the call
    return decode<Observation>(*reply);
  };
  const Seconds timeout = settings_.limits.timeout_of_step(is_on_cpu);
  const Seconds extra_time = time_to_prepare(callee.info(), is_on_cpu, timeout);
  if (extra_time == Seconds() || isolates_calls_) return call(extra_time);
  const auto start = std::chrono::steady_clock::now();
  Observation observed = call(extra_time);
  // A call that needed the extra time is a hang if it needs that again.
  if (!observed.spoils_process && std::chrono::steady_clock::now() - start > timeout) {
    observed.spoils_process = call({}).spoils_process;
  }
  return observed;
}

}  // namespace atenfuzz
