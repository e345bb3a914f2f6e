// What a fault needs, as data. Minimizing makes a case ordinary, so whatever is still unusual in it
// afterwards is needed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/stored_case.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {

/// Something unusual about a case. The most telling come first.
enum class Condition : std::uint8_t {
  Sparse,
  Quantized,
  Nested,
  RareDType,
  Empty,
  NonFinite,
  Extreme,
  ZeroDim,
  HugeGaps,
  SharedStorage,
  LazyView,
  Strided,
  Offset,
  NumPy,
  MixedDTypes,
  Complex,
  SixteenBit,
  NarrowInteger,
  Integer,
  Broadcast,
  Program,
  SmallError,
  // These do not tell one root from another.
  Destination,
  Float64,
  SeveralElements,
  ManyElements,
  NonFiniteResult,
};

struct ConditionInfo {
  std::string_view member;  // of a trigger, which lists it
  std::string_view name;
  std::string_view phrase;
  int rarity;  // how seldom a real program meets it, from 0
};

const ConditionInfo& info(Condition condition);
std::optional<Condition> condition_named(std::string_view member, std::string_view name);

/// Of a finite magnitude.
inline bool is_extreme(double size) { return size >= 1e3 || (size > 0 && size < 1e-4); }

class Conditions {
 public:
  Conditions() = default;
  Conditions(std::initializer_list<Condition> each) {
    for (const Condition condition : each) add(condition);
  }

  void add(Condition condition, bool holds = true) { bits_ |= holds ? bit(condition) : 0; }
  bool has(Condition condition) const { return (bits_ & bit(condition)) != 0; }
  bool includes(Conditions other) const { return (other.bits_ & ~bits_) == 0; }
  Conditions shared_with(Conditions other) const { return of_bits(bits_ & other.bits_); }
  Conditions without(Conditions other) const { return of_bits(bits_ & ~other.bits_); }

  std::vector<Condition> listed() const;
  /// The first that tells one root from another.
  std::optional<Condition> most_telling() const;
  int rarity() const;

  friend bool operator==(Conditions, Conditions) = default;

 private:
  static std::uint32_t bit(Condition condition) { return 1U << static_cast<int>(condition); }
  static Conditions of_bits(std::uint32_t bits) {
    Conditions made;
    made.bits_ = bits;
    return made;
  }

  std::uint32_t bits_ = 0;
};

Conditions conditions_of(const Case& test_case);
/// Those of its case, and those of the element that is wrong.
Conditions conditions_of(const Hit& hit);
/// Of a stored case, as far as they can be told with no schema.
Conditions conditions_of(const Field& stored);

/// What a user of the operator sees.
enum class Effect : std::uint8_t { WrongResult, Error, Crash };

inline auto names_of(Effect /*effect*/) {
  return std::to_array<std::string_view>({"wrong-result", "error", "crash"});
}

Effect effect_of(const Violation& violation);

struct Trigger {
  Effect effect = Effect::WrongResult;
  std::string symptom;  // of a wrong result that is not wrong in its values
  Validity validity = Validity::Valid;
  Conditions conditions;
  /// Those that must not be left to their defaults. They are named only if no condition is telling.
  std::vector<std::string> arguments;

  /// Whether it has the other's effect and symptom, and all that the other needs. A call that is
  /// not surely valid meets the need of a valid one, and not the reverse.
  bool meets(const Trigger& needed) const;
  /// Such as "an empty tensor; an invalid call".
  std::string in_words() const;

  friend bool operator==(const Trigger&, const Trigger&) = default;
  Json to_json() const;
  static Trigger from_json(const Field& stored);
  static auto members(auto& self) {
    return std::tie(self.effect, self.symptom, self.validity, self.conditions, self.arguments);
  }
};

/// 0 for a valid call, 1 for one that may be, and 2 for an invalid one.
int doubt_about(Validity validity);

/// All that a hit has, whether or not its fault needs it.
Trigger circumstances_of(const Hit& hit, Validity validity);

/// What a hit has both before and after it is minimized.
Trigger trigger_of(const Hit& original, const Hit& minimized, Validity validity);

}  // namespace atenfuzz
