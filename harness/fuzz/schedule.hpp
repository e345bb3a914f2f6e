// Gives a campaign's time to the overloads that still yield something.
#pragma once

#include <atomic>
#include <cstddef>

#include "harness/execute/sandbox/shared.hpp"
#include "harness/generate/rng.hpp"

namespace atenfuzz {

/// All jobs share it. Two that record a turn of one overload at once lose nothing that matters.
class Schedule {
 public:
  explicit Schedule(std::size_t overloads);

  /// Every overload has a turn before any has two.
  std::size_t next(Rng& rng);
  void record(std::size_t overload, double yield, double seconds);

  /// While no overload yields anything, each gets time in proportion to its share, which is 1 at
  /// first.
  void set_share(std::size_t overload, double share) { accounts_[overload].share = share; }
  /// An overload that has had a fault is likelier than others to have one more.
  void add_root(std::size_t overload) { accounts_[overload].share += 1; }

 private:
  struct Account {
    double share;
    double seconds;
    double recent_seconds;
    double recent_yield;

    /// What a second is likely to yield.
    double promise() const;
  };

  Shared<Account> accounts_;
  Shared<std::atomic<std::size_t>> turns_;
};

}  // namespace atenfuzz
