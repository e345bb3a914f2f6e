#include "harness/fuzz/scout.hpp"

#include "harness/campaign/investigation.hpp"
#include "harness/fuzz/explorer.hpp"
#include "harness/triage/death.hpp"

namespace atenfuzz {
namespace {

/// Some hundreds of cases: enough to pay for the messages, and to build on the turn's own finds.
constexpr std::chrono::milliseconds kTurn{10};

}  // namespace

Scout::Scout(Commons& commons, const Path& scratch)
    : commons_(commons),
      dice_(commons.deal_dice()),
      field_(commons.settings, scratch,
             [this](std::string_view overload, Attendant& attendant) {
               explore(*commons_.overloads[std::stoul(std::string(overload))], attendant);
             }),
      court_(commons.settings, scratch) {}

Json Scout::work_until(Clock::time_point end) {
  Json results = Json::array();
  while (Clock::now() < end) {
    const std::size_t overload = unfinished_ ? *unfinished_ : commons_.schedule.next(dice_);
    results.push_back(take_turn(overload));
    // An overload's first turn runs its stored cases, and is extended until all have run.
    const bool has_untried = commons_.corpus.untried(*commons_.overloads[overload]) > 0;
    unfinished_ = has_untried ? std::optional(overload) : std::nullopt;
  }
  return results;
}

Json Scout::take_turn(std::size_t overload) {
  const Schema& schema = *commons_.overloads[overload];
  Lore& lore = commons_.lore[schema.index];
  std::vector<Fault> faults;
  const auto on_fault = [&](Fault fault) {
    lore.hangs = lore.hangs || fault.kind == Fault::Kind::Hang;
    // The worker has counted the faults that it lived to report.
    if (!is_fatal(fault) || commons_.sightings.add(Sightings::key_of(fault))) {
      faults.push_back(std::move(fault));
    }
  };

  field_.reset();
  *yield_ = 0;
  const Clock::time_point start = Clock::now();
  const auto last =
      field_.perform(std::to_string(overload), schema,
                     lore.hangs ? Lab::Wait::Briefly : Lab::Wait::UnlessLarge, on_fault);
  if (last) (last->oracle == kProbe ? lore.probe_hazards : lore.hazards).add(last->test_case, true);
  commons_.schedule.record(overload, *yield_, Seconds(Clock::now() - start).count());

  Json findings = Json::array();
  for (Fault& fault : faults) investigate(std::move(fault), findings);
  return result_of(schema, field_.tally(), std::move(findings));
}

void Scout::explore(const Schema& schema, Attendant& attendant) {
  commons_.feedback.join();
  Explorer explorer(commons_, schema, attendant, *yield_);
  commons_.engine.run(explorer, kTurn);
}

void Scout::investigate(Fault fault, Json& findings) {
  const Sightings::Key key = Sightings::key_of(fault);
  Json finding = investigate_alone(std::move(fault), court_, commons_.settings);
  if (finding["confirmed"] == false) commons_.sightings.doubt(key);
  finding["key"] = key;
  findings.push_back(std::move(finding));
}

}  // namespace atenfuzz
