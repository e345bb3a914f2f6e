// What the generator has learnt of one overload. It has no pointers, so that it can live in shared
// memory and outlast the workers that add to it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "harness/case/catalog.hpp"
#include "harness/case/observation.hpp"
#include "harness/generate/rng.hpp"
#include "harness/generate/theme.hpp"

namespace atenfuzz {

/// Whether a case is worth changing into others.
inline bool is_good_parent(const Case& test_case, const Observation& outcome) {
  return outcome.accepted() && !outcome.damage && !has_alias(test_case);
}

/// The latest accepted cases, which edits start from.
class AcceptedCalls {
 public:
  void add(const Call& call);
  /// Mostly one without empty tensors, since an edit of that reaches furthest.
  std::optional<Call> pick(Rng& rng, const Catalog& catalog) const;

 private:
  struct Slot {
    std::uint32_t size;
    std::array<char, 8192> bytes;
  };
  struct Ring {
    std::uint64_t added;
    std::array<Slot, 16> slots;
  };

  Ring full_;
  Ring empty_;
};

/// Which dtypes the overload takes.
class DTypeRecord {
 public:
  void add(DType dtype, const Observation& outcome);
  bool is_taken(DType dtype) const { return accepted_[static_cast<std::size_t>(dtype)]; }
  /// Whether it has been refused more than once, and never taken.
  bool is_refused(DType dtype) const;
  /// Improves the theme's dtype, and gives it if a call on that theme will tell whether it is
  /// taken.
  std::optional<DType> put_on_trial(Theme& theme, Rng& rng) const;

 private:
  /// Usually an accepted dtype in place of one that has only been refused.
  DType improve(DType dtype, Rng& rng) const;

  std::array<bool, reference::kDTypeCount> accepted_;
  std::array<std::uint32_t, reference::kDTypeCount> refusals_;
};

/// Which features of a case, such as "the second argument is empty", go with killing the worker. A
/// death costs as much as a thousand calls, and one found already teaches nothing.
class CrashBackoff {
 public:
  void add(const Case& test_case, bool died);
  bool any() const { return deaths_ > 0; }
  /// The chance with which the case should be run. It falls as the case's worst feature kills more
  /// often and as deaths mount, but never to zero: behind one crash there may be another.
  double allowance(const Case& test_case) const;

  /// The first case from `make` that luck allows, or else the safest of a few.
  template <class Make>
  Case draw(Rng& rng, const Make& make) const {
    constexpr int kAttempts = 8;
    Case safest;
    double best = 0;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      Case made = make();
      const double chance = allowance(made);
      if (rng.real(0, 1) < chance) return made;
      if (chance > best) safest = std::move(made);
      best = std::max(best, chance);
    }
    return safest;
  }

 private:
  struct Tally {
    std::uint32_t runs;
    std::uint32_t deaths;
  };

  std::uint32_t deaths_;
  std::array<Tally, 2048> features_;
};

struct OverloadStats {
  DTypeRecord dtypes;
  CrashBackoff backoff;
  CrashBackoff probe_backoff;  // of the calls whose outputs are wanted as arguments
  CrashBackoff program_backoff;
  /// For each `Form`, the calls on tensors of it that were accepted, and that were unsupported.
  std::array<std::uint32_t, 8> taken_forms;
  std::array<std::uint32_t, 8> unsupported_forms;
  std::uint64_t programs;            // that a seeded search has made
  std::uint64_t fresh_cases;         // of a guided search
  std::uint32_t cases_without_news;  // likewise; news halves it
  std::uint32_t hangs;
  /// For each kind of stress case, how many times in a row its twist has found nothing to change.
  std::array<std::uint8_t, 64> idle_twists;

  CrashBackoff& backoff_for(const Case& test_case) {
    return test_case.is_program() ? program_backoff : backoff;
  }
};

}  // namespace atenfuzz
