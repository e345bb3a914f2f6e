#include "harness/case/stored_case.hpp"

#include "harness/case/write_json.hpp"

namespace atenfuzz {
namespace {

EdgeClass edge_class_in(const Json& value) {
  if (value.contains("shape") && value.contains("dtype") && value["shape"].is_array()) {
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

std::vector<std::string> StoredCase::ops() const {
  std::vector<std::string> ops;
  for_each_stored_call(Field(json, "a case"),
                       [&](const Field& call) { ops.push_back(call["op"].text()); });
  return ops;
}

EdgeClass StoredCase::edge_class() const { return edge_class_in(json); }

bool StoredCase::mentions(DType dtype) const { return has_word(json, name(dtype)); }

StoredCase StoredCase::from_json(const Field& stored) {
  for_each_stored_call(stored, [](const Field& call) {
    call["op"].text();
    call["args"].require_object();
  });
  if (const auto inputs = stored.find("inputs")) inputs->require_object();
  StoredCase read;
  read.json = stored.json();
  return read;
}

void for_each_stored_call(const Field& stored, const std::function<void(const Field&)>& visit) {
  stored.check_format(kProgramFormat);
  if (!stored.find("calls") && (!stored.find("inputs") || stored.find("op"))) return visit(stored);
  if (stored.find("op")) stored.fail("a case has either 'op' or 'calls'");
  const Field calls = stored["calls"];
  if (calls.length() == 0) calls.fail_expected("at least one call");
  if (calls.length() > kMaxCalls)
    calls.fail(fmt::format("{} calls are over the limit of {}", calls.length(), kMaxCalls));
  for (std::size_t i = 0; i < calls.length(); ++i) visit(calls.item(i));
}

}  // namespace atenfuzz
