// One call of one overload: what is generated, run, minimized and stored.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "harness/case/schema.hpp"
#include "harness/case/tensor.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

struct Call {
  const Schema* schema = nullptr;
  List args;  // one for each parameter, defaults included

  /// The argument of that name, or null if the overload has none.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name);

  /// Whether each value is of its parameter's type. A stray write may have changed one.
  bool is_sound() const;

  friend bool operator==(const Call&, const Call&) = default;

  static auto members(auto& self) { return std::tie(self.schema, self.args); }
};

using Case = Call;

/// Whether a user may make a call, as far as the reference knows.
enum class Validity : std::uint8_t { Unknown, Valid, Invalid };

inline auto names_of(Validity /*validity*/) {
  return std::to_array<std::string_view>({"unknown", "valid", "invalid"});
}

/// The most telling thing about a case's tensors, least telling first.
enum class EdgeClass : std::uint8_t { Ordinary, Strided, ZeroDim, Empty };

inline constexpr std::array kEdgeClasses = {EdgeClass::Ordinary, EdgeClass::Strided,
                                            EdgeClass::ZeroDim, EdgeClass::Empty};

EdgeClass edge_class(const Case& test_case);
inline auto names_of(EdgeClass /*edge*/) {
  return std::to_array<std::string_view>({"ordinary", "strided", "zero-dim", "empty"});
}

/// Whether a number or a tensor in the case is so large that a long run or a huge allocation may be
/// exactly what it asks for.
bool has_large_argument(const Case& test_case);

/// Whether an `int[N]` has fewer than N items. A kernel that reads past its end finds whatever the
/// heap holds, so two such calls may differ for that reason alone.
bool has_short_list(const Case& test_case);

/// Whether the overload writes while a tensor requires a gradient, which autograd often forbids.
bool writes_under_autograd(const Case& test_case);

/// Gives every tensor and dtype argument of one dtype another.
void replace_dtype(Call& call, DType from, DType to);

/// Whether any tensor has, as storage.hpp says.
bool has_huge_gaps(const Case& test_case);

bool has_alias(const Case& test_case);

/// Whether each `alias` names a tensor argument that has storage of its own, and enough of it.
bool has_valid_aliases(const Case& test_case);

/// Makes every tensor's `data` what the operator will see, where storage is shared.
void settle_shared_storage(Case& test_case);

/// The case after the change, unless that breaks an alias or changes nothing.
std::optional<Case> changed(Case test_case, const std::function<void(Case&)>& change);

}  // namespace atenfuzz
