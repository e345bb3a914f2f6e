// What came of a call that ended by itself, as a plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/case.hpp"

namespace atenfuzz {

struct Failure {
  enum class Kind : std::uint8_t {
    Rejection,
    Unsupported,  // the target says that it lacks this dtype or feature
    Assert,
    OutOfMemory,
  };

  Kind kind = Kind::Rejection;
  std::string type;  // as Python names it: `IndexError`
  std::string message;
  std::string site;  // of an assert: its file and condition
};

/// Harm that a call did to memory without dying of it.
struct Damage {
  std::string symptom;
  std::string place;  // the argument or output, if one is known
};

struct Outcome {
  std::optional<Failure> failure;
  std::optional<Damage> damage;
  /// The arguments that the call writes, as it left them, and then whatever else it returned.
  /// Lists are flattened. What a case cannot hold, such as a sparse tensor, is a description.
  List outputs;
  std::vector<std::string> warnings;

  bool accepted() const { return !failure; }
};

}  // namespace atenfuzz
