#include "harness/campaign/sweeper.hpp"

#include <cstring>

#include "harness/campaign/probe.hpp"
#include "harness/generate/generator.hpp"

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

Sweeper::Sweeper(const Settings& settings, const Path& scratch)
    : settings_(settings),
      lab_(settings, scratch, [this](std::string_view index, Attendant& attendant) {
        go_on(settings_.bench.catalog.schemas()[std::stoul(std::string(index))], attendant);
      }) {}

void Sweeper::sweep(const Schema& schema, const Lab::OnFault& on_fault) {
  constexpr int kMostHangs = 20;
  Progress& progress = *progress_;
  std::memset(&progress, 0, sizeof progress);
  int hangs = 0;
  while (progress.next_index < settings_.cases && hangs < kMostHangs && !lab_.is_disturbed()) {
    const auto errand =
        lab_.perform(std::to_string(schema.index), schema,
                     hangs == 0 ? Lab::Wait::UnlessLarge : Lab::Wait::Briefly, [&](Fault fault) {
                       hangs += fault.kind == Fault::Kind::Hang ? 1 : 0;
                       on_fault(std::move(fault));
                     });
    if (!errand) continue;

    // Later cases must not depend on the speed of the machine.
    if (errand->timed_out && has_large_argument(errand->test_case)) continue;
    // A huge offset says nothing of the cases that are otherwise like it.
    if (has_huge_gaps(errand->test_case)) continue;
    Experience& experience = progress.experience;
    (errand->oracle == kProbe ? experience.probe_hazards : experience.hazards)
        .add(errand->test_case, true);
  }
}

void Sweeper::go_on(const Schema& schema, Attendant& attendant) const {
  Progress& progress = *progress_;
  Hazards& probe_hazards = progress.experience.probe_hazards;
  bool may_probe = true;
  const auto probe = [&](const Case& call) {
    if (!may_probe) return Outcome{};
    const double luck = Dice(progress.next_index).real(0, 1);
    return probe_if_safe(call, attendant, probe_hazards, luck).value_or(Outcome{});
  };
  const Bench& bench = settings_.bench;
  const Workshop workshop{bench.catalog, bench.target, settings_.max_elements, probe};
  Generator generator(schema, workshop, settings_.seed, progress.experience);
  const auto judge = settings_.valid_only ? find_reference(schema, reference::Backend::Cpu)
                                          : reference::Overload();
  const auto validity_of = [&](const Case& made) {
    return validity(judge, made, bench.target.release);
  };
  while (progress.next_index < settings_.cases) {
    may_probe = !std::exchange(progress.is_unmade, true);
    const Case test_case = settings_.valid_only
                               ? generator.make_valid(progress.next_index, validity_of)
                               : generator.make(progress.next_index);
    ++progress.next_index;
    progress.is_unmade = false;
    if (test_case.schema == nullptr) continue;

    const Verdict verdict = attendant.examine(test_case);
    for (const Fault& fault : verdict.faults) attendant.report(fault);
    generator.learn(test_case, verdict.outcome);
    if (verdict.outcome.spoils_process) return;
  }
}

}  // namespace atenfuzz
