// One call of one overload: what is generated, run, minimized and stored.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/case/schema.hpp"
#include "harness/case/tensor.hpp"

namespace atenfuzz {

struct Case {
  const Schema* schema = nullptr;
  List args;  // one for each parameter, defaults included

  /// The argument of that name, or null if the overload has none.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name);

  friend bool operator==(const Case&, const Case&) = default;
};

/// The most telling thing about a case's tensors, least telling first.
enum class EdgeClass : std::uint8_t { Ordinary, Strided, ZeroDim, Empty };

inline constexpr std::array kEdgeClasses = {EdgeClass::Ordinary, EdgeClass::Strided,
                                            EdgeClass::ZeroDim, EdgeClass::Empty};

EdgeClass edge_class(const Case& test_case);
std::string_view name(EdgeClass edge);

/// Whether a number or a tensor in the case is so large that a long run or a huge allocation may be
/// exactly what it asks for.
bool has_large_argument(const Case& test_case);

/// Whether an `int[N]` has fewer than N items. A kernel that reads past its end finds whatever the
/// heap holds, so two such calls may differ for that reason alone.
bool has_short_list(const Case& test_case);

/// Whether the overload writes while a tensor requires a gradient, which autograd often forbids.
bool writes_under_autograd(const Case& test_case);

/// Whether any tensor has, as storage.hpp says.
bool has_huge_gaps(const Case& test_case);

bool has_alias(const Case& test_case);

/// Whether each `alias` names a tensor argument that has storage of its own, and enough of it.
bool has_valid_aliases(const Case& test_case);

/// Makes every tensor's `data` what the operator will see, where storage is shared.
void settle_shared_storage(Case& test_case);

}  // namespace atenfuzz
