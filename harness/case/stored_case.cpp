#include "harness/case/stored_case.hpp"

#include "harness/case/write_json.hpp"

namespace atenfuzz {
namespace {

EdgeClass edge_class_in(const Json& value) {
  if (value.contains("shape") && value.contains("dtype")) {
    if (std::ranges::count(value["shape"], Json(0)) > 0) return EdgeClass::Empty;
    if (value["shape"].empty()) return EdgeClass::ZeroDim;
    for (const char* member : {"strides", "offset", "origin", "conj", "neg", "alias"}) {
      if (value.contains(member)) return EdgeClass::Strided;
    }
  }
  EdgeClass edge = EdgeClass::Ordinary;
  for (const Json& item : value.is_structured() ? value : Json())
    edge = std::max(edge, edge_class_in(item));
  return edge;
}

bool has_word(const Json& value, std::string_view word) {
  if (!value.is_structured()) return value == word;
  return std::ranges::any_of(value, [&](const Json& item) { return has_word(item, word); });
}

}  // namespace

StoredCase::StoredCase(const Case& test_case) : json(atenfuzz::to_json(test_case)) {}

EdgeClass StoredCase::edge_class() const { return edge_class_in(json); }

bool StoredCase::mentions(DType dtype) const { return has_word(json, name(dtype)); }

StoredCase StoredCase::from_json(const Field& stored) {
  stored["op"].text();
  stored["args"].require_object();
  StoredCase read;
  read.json = stored.json();
  return read;
}

}  // namespace atenfuzz
