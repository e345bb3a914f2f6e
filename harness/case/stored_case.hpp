// A case as it is written, and what can be told of it with no schema at hand.
#pragma once

#include <string>

#include "harness/case/case.hpp"
#include "harness/support/fields.hpp"

namespace atenfuzz {

/// A `Case` points into one release's schemas, and a finding outlives that release.
struct StoredCase {
  Json json;

  StoredCase() = default;
  explicit StoredCase(const Case& test_case);

  /// The overload of each call, and of the last.
  std::vector<std::string> ops() const;
  std::string op() const { return ops().back(); }
  EdgeClass edge_class() const;
  /// Whether a tensor has that dtype, or an argument names it.
  bool mentions(DType dtype) const;

  Json to_json() const { return json; }
  static StoredCase from_json(const Field& stored);
  static auto members(auto& self) { return std::tie(self.json); }
};

/// Visits the one call of a case in format 1, or each of a program's.
void for_each_stored_call(const Field& stored, const std::function<void(const Field& call)>& visit);

}  // namespace atenfuzz
