// Something wrong that was seen in one case, before it is confirmed and minimized.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "harness/case/case.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// Worst first.
inline constexpr std::array<std::string_view, 5> kFaultKinds = {"memory", "crash", "mismatch",
                                                                "hang", "assert"};

/// The one site that no operator owns: they all resize their destinations through the same code.
inline constexpr std::string_view kFailedResize = "a resize that fails keeps the new shape";

struct Violation {
  enum class Kind : std::uint8_t { Memory, Crash, Mismatch, Hang, Assert };

  Kind kind = Kind::Mismatch;
  std::string oracle;
  std::string symptom;
  /// Where it happened, or the rule that a mismatch breaks: the same words for every case.
  std::string site;
  std::string detail;  // what happened in this case, in a sentence
  Json expected;
  Json actual;
  Case test_case;
  std::string wrong;  // of two implementations: `target`, `against`, `both` or `unknown`

  bool is_same_as(const Violation& other) const {
    return kind == other.kind && symptom == other.symptom && site == other.site;
  }
};

/// Whether a worker that has lived through the fault might blame a later case for it.
inline bool may_damage_heap(const Violation& fault) {
  return fault.kind <= Violation::Kind::Crash && fault.site != kFailedResize;
}

inline std::string_view name(Violation::Kind kind) {
  return kFaultKinds.at(static_cast<std::size_t>(kind));
}

}  // namespace atenfuzz
