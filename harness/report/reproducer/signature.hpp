// What a stored finding tells of an overload's schema, with no LibTorch to ask.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case/schema.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz::reproducer {

struct Signature {
  /// `keyword_only` also marks one whose position is not known.
  std::vector<Parameter> parameters;
  std::optional<std::vector<Parameter>> returns;

  const Parameter* find(std::string_view name) const;
};

/// From the arguments' names and values. Findings of earlier versions have no schema, and nor have
/// the calls that a finding's case was compared with.
Signature guess_signature(const Field& stored_case);

/// From a schema as LibTorch prints it, if that has all of the case's arguments.
std::optional<Signature> parse_signature(std::string_view schema, const Field& stored_case);

/// `aten`, `add` and `Tensor`.
struct OverloadName {
  std::string space;
  std::string name;
  std::string overload;
};

OverloadName split_name(std::string_view op);

}  // namespace atenfuzz::reproducer
