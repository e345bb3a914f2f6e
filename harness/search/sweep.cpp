#include "harness/search/sweep.hpp"

#include <cstring>

#include "harness/generate/generator.hpp"
#include "harness/search/probe.hpp"

namespace atenfuzz {
namespace {

/// What the reference, if the overload has one, says of the call.
Validity validity(const reference::Overload& overload, const Case& test_case, Release release) {
  if (!overload) return Validity::Valid;
  const ReferenceCall call(overload, test_case, release);
  const auto* outputs = std::get_if<reference::Outputs>(&call.answer());
  if (outputs == nullptr) return Validity::Invalid;
  return outputs->may_reject ? Validity::MayBeRejected : Validity::Valid;
}

}  // namespace

Sweep::Sweep(const Settings& settings, const Path& scratch)
    : settings_(settings),
      runner_(settings, scratch, [this](std::string_view index, WorkerSession& session) {
        go_on(settings_.context.catalog.schemas()[std::stoul(std::string(index))], session);
      }) {}

void Sweep::sweep(const Schema& schema, const CaseRunner::OnFault& on_fault) {
  constexpr int kMostHangs = 20;
  Progress& progress = *progress_;
  std::memset(&progress, 0, sizeof progress);
  int hangs = 0;
  while (progress.next_index < settings_.cases && hangs < kMostHangs && !runner_.is_disturbed()) {
    const auto step =
        runner_.perform(std::to_string(schema.index), schema,
                        hangs == 0 ? CaseRunner::Wait::UnlessLarge : CaseRunner::Wait::Briefly,
                        [&](Violation fault) {
                          hangs += fault.kind == Violation::Kind::Hang ? 1 : 0;
                          on_fault(std::move(fault));
                        });
    if (!step) continue;

    // Later cases must not depend on the speed of the machine.
    if (step->timed_out && has_large_argument(step->test_case)) continue;
    // A huge offset says nothing of the cases that are otherwise like it.
    if (has_huge_gaps(step->test_case)) continue;
    OverloadStats& stats = progress.stats;
    (step->oracle == kProbe ? stats.probe_backoff : stats.backoff).add(step->test_case, true);
  }
}

void Sweep::go_on(const Schema& schema, WorkerSession& session) const {
  Progress& progress = *progress_;
  CrashBackoff& probe_backoff = progress.stats.probe_backoff;
  bool may_probe = true;
  const auto probe = [&](const Case& call) {
    if (!may_probe) return Observation{};
    const double luck = Rng(progress.next_index).real(0, 1);
    return probe_if_safe(call, session, probe_backoff, luck).value_or(Observation{});
  };
  const OracleContext& run = settings_.context;
  const GeneratorContext context{run.catalog, run.target, settings_.max_elements, probe};
  Generator generator(schema, context, settings_.seed, progress.stats);
  const auto judge = settings_.valid_only ? find_reference(schema, reference::Backend::Cpu)
                                          : reference::Overload();
  const auto validity_of = [&](const Case& made) {
    return validity(judge, made, run.target.release);
  };
  while (progress.next_index < settings_.cases) {
    may_probe = !std::exchange(progress.is_unmade, true);
    const Case test_case = settings_.valid_only
                               ? generator.make_valid(progress.next_index, validity_of)
                               : generator.make(progress.next_index);
    ++progress.next_index;
    progress.is_unmade = false;
    if (test_case.schema == nullptr) continue;

    const Verdict verdict = session.examine(test_case);
    for (const Violation& fault : verdict.faults) session.report(fault);
    generator.learn(test_case, verdict.outcome);
    if (verdict.outcome.spoils_process) return;
  }
}

}  // namespace atenfuzz
