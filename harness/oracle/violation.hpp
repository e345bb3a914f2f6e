// What an oracle holds against a call, as data. Reports and reproducers are made from it.
#pragma once

#include <optional>
#include <string>

#include "harness/case/case.hpp"
#include "harness/case/outcome.hpp"

namespace atenfuzz {

/// Of two implementations, the one that is wrong.
enum class Blame : std::uint8_t { Target, Against, Both, Unknown };

inline auto names_of(Blame /*blame*/) {
  return std::to_array<std::string_view>({"target", "against", "both", "unknown"});
}

struct Violation {
  /// Worst first.
  enum class Kind : std::uint8_t { Memory, Crash, Mismatch, Hang, Assert };

  Kind kind = Kind::Mismatch;
  std::string oracle;
  std::string symptom;  // the name of a `Symptom`
  /// Where it happened, or the rule that a mismatch breaks: the same words for every case.
  std::string site;
  std::string detail;  // what happened in this case, in a sentence
  Outcome expected;
  Outcome actual;
  std::optional<Blame> wrong;

  bool is_same_as(const Violation& other) const {
    return kind == other.kind && symptom == other.symptom && site == other.site;
  }
};

inline auto names_of(Violation::Kind /*kind*/) {
  return std::to_array<std::string_view>({"memory", "crash", "mismatch", "hang", "assert"});
}

/// Of two implementations, takes the second for the one that is wrong.
inline void swap_sides(Violation& violation) {
  std::swap(violation.expected, violation.actual);
  violation.expected.output = violation.actual.output;
  violation.expected.element = violation.actual.element;
}

/// A violation, and the case that showed it. It is not yet confirmed or minimized.
struct Hit : Violation {
  Case test_case;

  static auto members(auto& self) {
    return std::tie(self.kind, self.oracle, self.symptom, self.site, self.detail, self.expected,
                    self.actual, self.wrong, self.test_case);
  }
};

/// The oracle named in a violation that needs none: a crash, an assert or a hang of the call
/// itself.
inline constexpr std::string_view kSandbox = "sandbox";

/// The one site that no operator owns: they all resize their destinations through the same code.
inline constexpr std::string_view kFailedResize = "a resize that fails keeps the new shape";

/// Whether a worker that has lived through it might blame a later case for it.
inline bool may_damage_heap(const Violation& violation) {
  return violation.kind <= Violation::Kind::Crash && violation.site != kFailedResize;
}

}  // namespace atenfuzz
