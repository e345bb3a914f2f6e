// A coverage-guided campaign, and the reduction of its corpus. A build without libFuzzer or
// Capstone has neither, and these say so.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/campaign/campaign.hpp"

namespace atenfuzz {

/// Throws in such a build.
void require_fuzzing();

/// What fuzzing maps beyond a sweep: a second worker's buffers, the corpus and a copy of the code.
inline constexpr std::int64_t kMappedForFuzzingMb = 4096;

/// What makes a campaign keep a case, and spend more time on its overload: a new block; a new
/// message, or a new kind of input that is accepted; or nothing.
enum class Guidance : std::uint8_t { Blocks, Outcomes, None };

inline auto names_of(Guidance /*guidance*/) {
  return std::to_array<std::string_view>({"blocks", "outcomes", "none"});
}

struct FuzzPlan {
  Seconds time{};
  Guidance guidance = Guidance::Blocks;
  Path corpus;              // a folder that is read and added to; if empty, nothing is stored
  std::vector<Path> seeds;  // only read
};

/// Takes the members of the summary that are a campaign's own, as they change.
using OnProgress = std::function<void(const Json& members)>;

/// `on_overload` is called for each turn. A finding comes again with its further hits.
void fuzz(Settings settings, const FuzzPlan& plan, std::span<const Schema* const> overloads,
          const OnOverload& on_overload, const OnProgress& on_progress);

struct Reduction {
  std::vector<std::string> lines;  // a case on each
  Json before;                     // `cases`, and `blocks` if they can be counted
  Json after;
  std::vector<Path> replaced;  // the files whose place the lines take
  std::size_t kept_files = 0;
};

/// Fewer and simpler cases that reach the same blocks and show the same faults as those stored at
/// `path`. A case that this release cannot run is kept as it is.
///
/// In place, only the corpus files that atenfuzz wrote are replaced. The cases of the others, and
/// those with notes, all stay.
Reduction reduce_corpus(const Settings& settings, const Path& path, bool is_in_place);

}  // namespace atenfuzz
