// Searches a target that compiles: it makes programs in one worker, and has another compile many of
// them together.
#pragma once

#include <span>
#include <vector>

#include "harness/generate/overload_stats.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

class BatchSearch {
 public:
  BatchSearch(const SearchSettings& settings, const Path& scratch);

  /// How many programs it pays to compile together. A failure costs another pass over the others.
  std::size_t batch_size() const { return settings_.context.target.is_dynamic ? 24 : 64; }

  /// A program with a call of the overload, or a change of `parent`, unless eager accepts none.
  /// Those that are differentiated make graphs of their own, so it pays to batch them together.
  std::optional<Case> make(const Schema& schema, std::uint64_t seed, bool is_differentiated,
                           const std::optional<Case>& parent = std::nullopt);

  struct Result {
    Tally tally{};
    /// Each is of one of the program's calls alone if that shows a fault, or else of as few as do.
    std::vector<Hit> hits;
  };
  /// One for each program.
  std::vector<Result> examine(std::span<const Case> programs);

 private:
  struct Order {
    const Schema* schema = nullptr;
    std::uint64_t seed = 0;
    bool is_differentiated = false;
    std::optional<Case> parent;

    static auto members(auto& self) {
      return std::tie(self.schema, self.seed, self.is_differentiated, self.parent);
    }
  };
  /// What the worker that makes programs has learnt of an overload.
  struct Learnt {
    DTypeRecord dtypes;
    CrashBackoff backoff;
  };
  struct Made {
    std::size_t size;
    std::array<char, std::size_t{1} << 24> bytes;
  };

  void make_in_worker(const Order& order, WorkerSession& session);
  std::vector<Result> examine_together(std::span<const Case> programs, Scope scope);
  /// Simpler cases that may have the same fault, the simplest first.
  std::vector<Case> suspects_in(const Hit& hit);

  const SearchSettings& settings_;
  Shared<Learnt> learnt_;
  Shared<Made> made_;
  CaseRunner making_;
  CaseRunner compiling_;
  int batches_ = 0;
};

}  // namespace atenfuzz
