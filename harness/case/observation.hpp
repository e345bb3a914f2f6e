// What running a case showed, if the process lived.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

struct Failure {
  enum class Kind : std::uint8_t {
    Rejection,
    Unsupported,  // the target says that it lacks this dtype or feature
    Assert,
    OutOfMemory,
    DeviceError,  // a kernel faults or cannot be launched, or a library of the device fails
  };

  Kind kind = Kind::Rejection;
  std::string type;  // as Python names it: `IndexError`
  std::string message;
  std::string site;  // of an assert: its file and condition; of the others: what went wrong
  /// Whether a rejection is no check of the operator's, but an inner step that tripped.
  bool is_accident() const { return kind == Kind::Rejection && !site.empty(); }

  static auto members(auto& self) {
    return std::tie(self.kind, self.type, self.message, self.site);
  }
};

inline auto names_of(Failure::Kind /*kind*/) {
  return std::to_array<std::string_view>(
      {"rejection", "unsupported", "assert", "out-of-memory", "device-error"});
}

/// The places of a `Damage` that are no arguments.
inline constexpr std::string_view kTheResult = "the result";
inline constexpr std::string_view kAGradient = "a gradient";

/// Harm that a call did to memory without dying of it.
struct Damage {
  enum class Symptom : std::uint8_t { OutOfBoundsWrite, ShapeExceedsStorage, WritesReadOnly };

  Symptom symptom;
  std::string place;  // the argument or output, if one is known

  static auto members(auto& self) { return std::tie(self.symptom, self.place); }
};

/// The gradients of a weighted sum of the outputs' real parts: see `output_weight`.
struct Backward {
  std::optional<Failure> failure;
  /// One for each argument tensor that requires it, and None if that is unused. There are none if
  /// no output requires a gradient.
  List gradients;

  static auto members(auto& self) { return std::tie(self.failure, self.gradients); }
};

/// The weight of an output's `index`th element. Equal weights would hide a misplaced gradient.
inline double output_weight(std::int64_t index) { return static_cast<double>(1 + (index % 5)) / 4; }

struct Observation {
  std::optional<Failure> failure;
  std::optional<Damage> damage;
  /// The arguments that the call writes, as it left them, and then whatever else it returned.
  /// Lists are flattened. What a case cannot hold, such as a sparse tensor, is a description.
  List outputs;
  std::vector<std::string> warnings;
  std::string function;              // that answered, if the target has several: `torch._refs.add`
  std::optional<Backward> backward;  // if it was asked for, and the call returned
  bool spoils_process = false;       // as a device-side assert does: no later call would work
  /// By name, the tensors that it changed though its schema does not say so, as it left them.
  std::map<std::string, Tensor> rewritten;

  bool accepted() const { return !failure; }
  /// Whether the call returned or was rejected, which is what two calls can agree on.
  bool is_answer() const { return !failure || failure->kind == Failure::Kind::Rejection; }

  static auto members(auto& self) {
    return std::tie(self.failure, self.damage, self.outputs, self.warnings, self.function,
                    self.backward, self.spoils_process, self.rewritten);
  }
};

}  // namespace atenfuzz
