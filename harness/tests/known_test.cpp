// Which findings a known-findings file covers.
#include "harness/triage/known.hpp"

#include "harness/tests/support.hpp"
#include "harness/triage/accept.hpp"

namespace atenfuzz::testing {
namespace {

Finding stored_crash() {
  const Json json = Json::parse(R"({
      "id": "0123456789abcdef", "title": "it crashes", "op": "aten::add.Tensor", "kind": "crash",
      "oracle": "sandbox", "symptom": "fatal-signal", "cause": "kernel", "expected": {}, "actual": {},
      "confirmed": true, "known": false, "hits": 1, "target": {"release": "2.9.0", "device": "cuda:1"},
      "case": {"op": "aten::add.Tensor", "args": {"self": [{"dtype": "float16", "shape": [0]}]}}})");
  return read_as<Finding>(Field(json, "a finding"));
}

bool file_covers(std::string_view text) {
  const TemporaryFile file(text);
  return KnownFindings({&file.path(), 1}).reason_for(stored_crash()) != nullptr;
}

bool entry_covers(std::string_view conditions) {
  return file_covers(fmt::format(R"({{"entries": [{{"reason": "why", {}}}]}})", conditions));
}

}  // namespace

TEST_CASE("an entry covers a finding that meets every condition it has") {
  const auto [conditions, is_covered] = GENERATE(table<const char*, bool>({
      {R"("id": "0123456789abcdef")", true},
      {R"("id": "fedcba9876543210")", false},
      {R"("cause": "kernel")", true},
      {R"("cause": "kern")", false},
      {R"("ops": "add")", true},
      {R"("ops": ["neg", "aten::a*.Tensor"])", true},
      {R"("ops": ["add.default"])", false},
      {R"("cause": "kernel", "ops": ["neg"])", false},
      {R"("ops": "add", "kind": "crash")", true},
      {R"("ops": "add", "kind": "assert")", false},
      {R"("dtype": "half")", true},
      {R"("dtype": "float32")", false},
      {R"("ops": "add", "device": "cuda")", true},
      {R"("ops": "add", "device": "cuda:0")", false},
      {R"("ops": "add", "releases": {"from": "2.9.0", "through": "2.9.0"})", true},
      {R"("ops": "add", "releases": {"through": "2.14.1"})", true},
      {R"("ops": "add", "releases": {"from": "2.10.0"})", false},
  }));
  INFO(conditions);
  CHECK(entry_covers(conditions) == is_covered);
}

TEST_CASE("a file's releases hold for the entries that name none") {
  const auto covers = [](std::string_view own) {
    return file_covers(fmt::format(
        R"({{"releases": {{"from": "2.14.1"}}, "entries": [{{"ops": "add", "reason": "why"{}}}]}})",
        own));
  };
  CHECK_FALSE(covers(""));
  CHECK(covers(R"(, "releases": {"from": "2.1.0"})"));
}

TEST_CASE("an entry that would cover more than was meant is refused") {
  const auto [conditions, message] = GENERATE(table<const char*, const char*>({
      {R"("device": "cpu")", "would cover every finding"},
      {R"("ops": [])", "at least one operator"},
      {R"("ops": "add", "casue": "kernel")", "did you mean 'cause'?"},
      {R"("kind": "segfault")", "entries[0].kind: expected one of"},
      {R"("ops": "add", "releases": {"from": "latest"})", "expected a release"},
  }));
  CHECK_THROWS_MATCHES(entry_covers(conditions), Error, says(message));
}

TEST_CASE("an entry needs a reason") {
  CHECK_THROWS_MATCHES(file_covers(R"({"entries": [{"ops": "add"}]})"), Error,
                       says("'reason' is missing"));
}

TEST_CASE("accepting keeps the old entries, and leaves out what is unconfirmed") {
  const TemporaryFile file(R"({"entries": [{"ops": "neg", "reason": "old"}]})");
  std::vector<Finding> findings(2, stored_crash());
  findings[1].id = "fedcba9876543210";
  findings[1].confirmed = false;
  CHECK(accept_findings(findings, file.path(), {.reason = "new"}) == 1);

  const KnownFindings known({&file.path(), 1});
  REQUIRE(known.reason_for(findings[0]) != nullptr);
  CHECK(*known.reason_for(findings[0]) == "new");
  CHECK(known.reason_for(findings[1]) == nullptr);
  CHECK(read_json(file.path())["entries"][0]["reason"] == "old");
}

}  // namespace atenfuzz::testing
