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

  const std::string& op() const { return json["op"].get_ref<const std::string&>(); }
  EdgeClass edge_class() const;
  /// Whether a tensor has that dtype, or an argument names it.
  bool mentions(DType dtype) const;

  Json to_json() const { return json; }
  static StoredCase from_json(const Field& stored);
  static auto members(auto& self) { return std::tie(self.json); }
};

}  // namespace atenfuzz
