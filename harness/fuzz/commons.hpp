// What all the processes of a fuzzing campaign share.
#pragma once

#include <span>

#include "harness/campaign/settings.hpp"
#include "harness/fuzz/corpus.hpp"
#include "harness/fuzz/engine.hpp"
#include "harness/fuzz/feedback.hpp"
#include "harness/fuzz/schedule.hpp"
#include "harness/fuzz/sightings.hpp"
#include "harness/generate/experience.hpp"

namespace atenfuzz {

/// What has been learnt of one overload.
struct Lore {
  std::uint64_t fresh_cases;
  bool hangs;
  DTypeRecord dtypes;
  Hazards hazards;
  Hazards probe_hazards;
};

struct Commons {
  const Settings& settings;
  std::span<const Schema* const> overloads;
  /// For each overload of the catalog, the other forms and aliases of its operator.
  std::vector<std::vector<const Schema*>> siblings;
  Corpus& corpus;
  Feedback& feedback;
  Engine engine;
  Schedule schedule{overloads.size()};
  Sightings sightings;
  Shared<Lore> lore{settings.bench.catalog.schemas().size()};
  Shared<std::atomic<std::uint64_t>> dice_dealt{1};

  /// Dice that no other process has had.
  Dice deal_dice() const { return Dice(Dice(Dice(settings.seed).bits() + (*dice_dealt)++).bits()); }
};

}  // namespace atenfuzz
