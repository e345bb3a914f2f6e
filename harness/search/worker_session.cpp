#include "harness/search/worker_session.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "harness/case/storage.hpp"
#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/resource_limits.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {
namespace {

constexpr char kRoutine = '*';
constexpr char kIsolated = '!';
constexpr char kSeparator = '\n';

/// The case comes first, so that a step can be described without copying it.
void write_run_request(std::string_view oracle, const Case& test_case, std::string& bytes) {
  encode(test_case, bytes);
  bytes += kSeparator;
  bytes += oracle;
}

std::string write_fault(const Violation& fault) {
  const Json members = Json::array({fault.kind, fault.oracle, fault.symptom, fault.site,
                                    fault.detail, fault.expected, fault.actual, fault.wrong});
  return run_request(compact(members), fault.test_case);
}

void count(const Verdict& verdict, Tally& tally) {
  tally.compared += verdict.compared ? 1 : 0;
  tally.paired += verdict.paired ? 1 : 0;
  tally.judged += verdict.judged ? 1 : 0;
  tally.skipped = std::max(tally.skipped, verdict.skipped);
  for (std::uint64_t rest = verdict.exemptions; rest != 0; rest &= rest - 1) {
    ++tally.exemptions.at(std::countr_zero(rest));
  }
  const auto& failure = verdict.outcome.failure;
  if (!failure) return;
  const bool is_unsupported = failure->kind == Failure::Kind::Unsupported;
  tally.unsupported += is_unsupported ? 1 : 0;
  if (tally.accepted == 0 && (tally.rejection[0] == '\0' || (tally.cases < 3 && !is_unsupported))) {
    tally.rejection[first_line(failure->message)
                        .copy(tally.rejection.data(), tally.rejection.size() - 1)] = '\0';
  }
}

/// If the call's process dies, so does this one, as if it had made the call.
Observation in_own_process(const std::function<Observation()>& call) {
  const Child child([&](const Channel& parent) { parent.send(encode(call())); });
  const auto reply = child.channel().receive();
  if (!reply) _exit(1);
  return decode_outcome(*reply);
}

/// After a fault on the device the process is as good as dead, and its call is reported as a crash.
void die_if_device_has_crashed(const Observation& outcome, const Schema& schema) {
  const auto& failure = outcome.backward ? outcome.backward->failure : outcome.failure;
  if (failure && failure->kind == Failure::Kind::DeviceError) die_of_device_fault(*failure, schema);
}

/// Any code but PyTorch's own for the CPU may import a module or compile a kernel when it first
/// meets a call.
Seconds time_to_prepare(const TargetInfo& callee, bool is_on_cpu, Seconds timeout) {
  const bool is_libtorch = callee.name == "libtorch";
  if (is_libtorch && callee.libraries.empty() && is_on_cpu) return {};
  return std::clamp(10 * timeout, Seconds(is_libtorch ? 0 : 10), Seconds(60));
}

}  // namespace

std::string routine_request(std::string_view request) { return std::string(request) + kRoutine; }

bool is_routine_request(std::string_view request) { return request.ends_with(kRoutine); }

std::string run_request(std::string_view oracle, const Case& test_case) {
  std::string bytes;
  write_run_request(oracle, test_case, bytes);
  return bytes;
}

std::string isolated_request(std::string_view step) { return std::string(step) + kIsolated; }

RunRequest read_run_request(std::string_view bytes, const Catalog& catalog) {
  return {std::string(bytes.substr(bytes.rfind(kSeparator) + 1)), decode(bytes, catalog)};
}

Violation read_fault(std::string_view reply, const Catalog& catalog) {
  auto [text, test_case] = read_run_request(reply, catalog);
  Json members = Json::parse(text);
  return {members[0],
          members[1],
          members[2],
          members[3],
          members[4],
          std::move(members[5]),
          std::move(members[6]),
          std::move(test_case),
          members[7]};
}

WorkerSession::WorkerSession(const Settings& settings, Tally& tally, CaseInProgress& in_progress,
                             Routine routine)
    : settings_(settings),
      tally_(tally),
      in_progress_(in_progress),
      routine_(std::move(routine)),
      examiners_(settings.context.catalog.schemas().size()) {}

void WorkerSession::operator()(std::string_view request, const Worker::Session& session) {
  session_ = &session;
  isolates_calls_ = request.ends_with(kIsolated);
  if (isolates_calls_) request.remove_suffix(1);
  if (is_routine_request(request)) {
    const std::uint64_t calls_before = tally_.calls;
    try {
      routine_(request.substr(0, request.size() - 1), *this);
    } catch (const std::bad_alloc&) {
      // A large argument gave a result that fits under the memory cap, but its copies do not.
      if (tally_.calls == calls_before) throw;
      ask_for_replacement();
    }
  } else {
    const RunRequest step = read_run_request(request, settings_.context.catalog);
    for (const Violation& fault : examine(step.test_case, step.oracle).faults) report(fault);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  tally_.peak_kilobytes = std::max<std::uint64_t>(tally_.peak_kilobytes, usage.ru_maxrss);
}

Verdict WorkerSession::examine(const Case& test_case, std::string_view oracle) {
  auto& examiner = examiners_[test_case.schema->index];
  if (!examiner) {
    examiner = std::make_shared<OracleSet>(*test_case.schema, settings_.context, settings_.oracles);
  }
  ++tally_.cases;
  ++tally_.edges.at(static_cast<std::size_t>(edge_class(test_case)));
  const Caller caller = [this](const auto&... arguments) { return run(arguments...); };
  Verdict verdict = examiner->examine(test_case, caller, oracle);
  count(verdict, tally_);
  in_progress_.size = 0;
  if (verdict.outcome.spoils_process) ask_for_replacement();
  return verdict;
}

void WorkerSession::report(const Violation& fault) const {
  // Guard pages and libraries that are loaded late may have used up what there was at the start.
  require_address_space(settings_.limits.memory_mb);
  session_->reply(write_fault(fault));
}

Observation WorkerSession::run(const Case& test_case, const CallOptions& options,
                               std::string_view oracle) {
  Implementation& callee = options.on_second ? *settings_.second : settings_.target;
  if (!isolates_calls_) callee.attach();
  write_run_request(options.on_second ? kSecond : oracle, test_case, step_);
  if (oracle == kSandbox)
    in_progress_.size = step_.copy(in_progress_.bytes.data(), in_progress_.bytes.size());
  ++tally_.calls;
  const bool is_on_cpu = options.on_cpu || callee.info().device == "cpu";
  // A device must allocate huge gaps, and has room for few. Jobs share their working folder.
  const Descriptor turn =
      !is_on_cpu && has_huge_gaps(test_case) ? lock_file("./huge-gaps.lock") : Descriptor();
  const auto call = [&](Seconds extra_time) {
    const Worker::Place place = is_on_cpu ? Worker::Place::Cpu : Worker::Place::Device;
    const Worker::Step step(*session_, step_, place, extra_time);
    if (isolates_calls_) return in_own_process([&] { return callee.run(test_case, options); });
    return oracle == kProbe ? settings_.target.probe(test_case) : callee.run(test_case, options);
  };
  const Seconds timeout = settings_.limits.timeout_of_step(is_on_cpu);
  const Seconds extra_time = time_to_prepare(callee.info(), is_on_cpu, timeout);
  const auto start = std::chrono::steady_clock::now();
  Observation outcome = call(extra_time);
  if (isolates_calls_) return outcome;
  // A call that needed the extra time is a hang if it needs that again.
  if (extra_time > Seconds() && !outcome.spoils_process &&
      std::chrono::steady_clock::now() - start > timeout) {
    outcome.spoils_process = call({}).spoils_process;
  }
  if (outcome.spoils_process) {
    die_if_device_has_crashed(outcome, *test_case.schema);
    // The generator is in the middle of a case, which would be blamed.
    if (oracle == kProbe) _exit(1);
  }
  if (oracle == kSandbox && outcome.accepted()) ++tally_.accepted;
  return outcome;
}

}  // namespace atenfuzz
