// What running a case showed, if the process lived.
#pragma once

#include <algorithm>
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
  /// Whether a compiler would have left the program to eager mode.
  bool is_fallback() const { return kind == Kind::Unsupported && site == "fallback"; }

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

/// How a tensor holds its elements. The values of any but a strided one are read as a dense copy.
enum class Form : std::uint8_t {
  Strided,
  Coo,
  Compressed,
  Quantized,
  Nested,     // its components have one shape, and are read stacked
  Ragged,     // a nested one whose components are read one after another, in one dimension
  Malformed,  // a sparse one whose indices do not fit it, and which is not read
};

inline auto names_of(Form /*form*/) {
  return std::to_array<std::string_view>(
      {"strided", "COO", "compressed", "quantized", "nested", "ragged", "malformed"});
}

/// Where an observed tensor's elements lie.
struct Placement {
  static constexpr std::int32_t kUnknown = -1;

  Form form = Form::Strided;
  /// Storages are numbered as they first appear: among the case's tensors, and then among results.
  std::int32_t storage = kUnknown;
  std::int64_t storage_bytes = 0;
  bool is_borrowed = false;        // its storage cannot be resized
  std::optional<Strides> strides;  // if they are not those of a new tensor
  std::int64_t offset = 0;
  bool conj = false;
  bool neg = false;

  bool shares_storage_with(const Placement& other) const {
    return storage != kUnknown && storage == other.storage;
  }
  friend bool operator==(const Placement&, const Placement&) = default;

  static void fields(auto& self, auto&& field) {
    field("form", self.form, Presence::Optional);
    field("storage", self.storage, Presence::Defaulted);
    field("storage_bytes", self.storage_bytes, Presence::Optional);
    field("borrowed", self.is_borrowed, Presence::Optional);
    field("strides", self.strides, Presence::Optional);
    field("offset", self.offset, Presence::Optional);
    field("conj", self.conj, Presence::Optional);
    field("neg", self.neg, Presence::Optional);
  }
};

struct ObservedTensor {
  Value value;  // as an output is
  Placement placement;

  friend bool operator==(const ObservedTensor&, const ObservedTensor&) = default;
  static auto members(auto& self) { return std::tie(self.value, self.placement); }
};

/// A program's tensors at one moment: first its inputs, and then the results of each call so far.
struct Snapshot {
  std::vector<std::vector<ObservedTensor>> rows;

  const ObservedTensor* find(TensorRef ref) const {
    const std::size_t row = ref.call + std::int64_t{1};
    return row < rows.size() && ref.index < std::ssize(rows[row]) ? &rows[row][ref.index] : nullptr;
  }
  std::vector<TensorRef> references() const {
    std::vector<TensorRef> all;
    for (TensorRef ref; ref.call + 1 < std::ssize(rows); ref = {ref.call + 1}) {
      for (; find(ref) != nullptr; ++ref.index) all.push_back(ref);
    }
    return all;
  }
  static auto members(auto& self) { return std::tie(self.rows); }
};

/// Of a program, all but its two snapshots are about the last call.
struct Observation {
  std::optional<Failure> failure;
  std::optional<Damage> damage;
  /// The arguments that the call writes, as it left them, and then whatever else it returned.
  /// Lists are flattened. What cannot be read is a description.
  List outputs;
  std::vector<Placement> placements;  // one for each output, or none if the target does not tell
  std::vector<std::string> warnings;
  std::string function;              // that answered, if the target has several: `torch._refs.add`
  std::optional<Backward> backward;  // if it was asked for, and the call returned
  bool spoils_process = false;       // as a device-side assert does: no later call would work
  /// By name, the tensors that it changed though its schema does not say so, as it left them.
  std::map<std::string, Tensor> rewritten;

  Snapshot before;  // the last call
  Snapshot after;

  // Of a target that compiles. Its `outputs` are what the program returns, and `after` has only
  // the inputs.
  std::vector<Observation> reruns;   // up to the first that fails
  std::vector<std::uint32_t> lines;  // of the compiler that were new to its process, as hashes

  bool accepted() const { return !failure; }
  /// Whether the call returned or was rejected, which is what two calls can agree on.
  bool is_answer() const { return !failure || failure->kind == Failure::Kind::Rejection; }

  static auto members(auto& self) {
    return std::tie(self.failure, self.damage, self.outputs, self.warnings, self.function,
                    self.backward, self.spoils_process, self.rewritten, self.placements,
                    self.before, self.after, self.reruns, self.lines);
  }
};

inline Observation unsupported(std::string why) {
  return {.failure = Failure{.kind = Failure::Kind::Unsupported, .message = std::move(why)}};
}

/// Whether the values of the case's sparse, quantized and nested results are read. Most operators
/// that make one from strided tensors do not promise that it can be, so that takes a constructor.
inline bool reads_special_tensors(const Case& test_case) {
  return std::ranges::any_of(test_case.calls, [&](const Call& call) {
    const Schema& schema = *call.schema;
    if (schema.is(Trait::Converts) || schema.is(Trait::MakesSpecialTensor)) return true;
    if (!test_case.is_program()) return false;
    const Value* layout = call.find("layout");
    return schema.is(Trait::TrustsIndices) || (layout != nullptr && layout->is<std::string>() &&
                                               layout->as<std::string>() != "strided");
  });
}

}  // namespace atenfuzz
