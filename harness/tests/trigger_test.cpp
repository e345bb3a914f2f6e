// What a fault needs, and which hits meet that.
#include "harness/triage/trigger.hpp"

#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

Trigger parse_trigger(std::string_view text) {
  return read_as<Trigger>(Field(Json::parse(text), "a trigger"));
}

Hit wrong_by(double error, double right) {
  Hit hit{{.symptom = "value"}, make_case("neg", {floats({1}, {-right})})};
  hit.expected = outcome_of(returns(floats({1}, {right})));
  hit.expected.element = 0;
  hit.actual = outcome_of(returns(floats({1}, {right + error})));
  return hit;
}

}  // namespace

TEST_CASE("a case and its stored form have the same conditions") {
  using enum Condition;
  const auto [tensor, conditions] = GENERATE(table<const char*, Conditions>({
      {R"({"dtype": "float32", "shape": [1], "data": [2]})", {}},
      {R"({"dtype": "float32", "shape": [0], "origin": "numpy"})", {Empty, NumPy}},
      {R"({"dtype": "bfloat16", "shape": [], "data": ["nan"]})", {SixteenBit, ZeroDim, NonFinite}},
      {R"({"dtype": "int64", "shape": [2], "strides": [2], "data": [0, 99999]})",
       {Integer, Strided, Extreme, SeveralElements}},
  }));
  INFO(tensor);
  const Case test_case = parse_case("neg", fmt::format(R"({{"self": {}}})", tensor));
  CHECK(conditions_of(test_case) == conditions);
  CHECK(conditions_of(Field(StoredCase(test_case).json, "a case")) == conditions);
}

TEST_CASE("a large error does not meet the trigger of a small one") {
  const Trigger small = trigger_of(wrong_by(1e-4, 1), wrong_by(1e-4, 1), Validity::Valid);
  CHECK(circumstances_of(wrong_by(2e-4, 1), Validity::Valid).meets(small));
  CHECK_FALSE(circumstances_of(wrong_by(-2, 1), Validity::Valid).meets(small));
}

TEST_CASE("a finite error does not meet the trigger of an overflow") {
  const Hit overflow = wrong_by(INFINITY, 1);
  const Trigger needed = trigger_of(overflow, overflow, Validity::Valid);
  CHECK(circumstances_of(wrong_by(NAN, 2), Validity::Valid).meets(needed));
  CHECK_FALSE(circumstances_of(wrong_by(1, 1), Validity::Valid).meets(needed));
}

TEST_CASE("a wrong value does not meet the trigger of a wrong dtype") {
  Hit wrong_dtype = wrong_by(1, 1);
  wrong_dtype.symptom = "dtype";
  const Trigger needed = trigger_of(wrong_dtype, wrong_dtype, Validity::Valid);
  CHECK(parse_trigger(compact(needed.to_json())) == needed);
  CHECK_FALSE(circumstances_of(wrong_by(1, 1), Validity::Valid).meets(needed));
}

TEST_CASE("a trigger is met by whatever has its effect and all that it needs") {
  const Trigger needed =
      parse_trigger(R"({"effect": "crash", "validity": "unknown", "edge": "Empty"})");
  const auto [other, is_met] = GENERATE(table<const char*, bool>({
      {R"({"effect": "crash", "validity": "invalid", "edge": ["empty"], "dtype": ["complex"]})",
       true},
      {R"({"effect": "crash", "validity": "valid", "edge": ["empty"]})", false},
      {R"({"effect": "error", "validity": "unknown", "edge": ["empty"]})", false},
      {R"({"effect": "crash", "validity": "unknown"})", false},
  }));
  INFO(other);
  CHECK(parse_trigger(other).meets(needed) == is_met);
}

TEST_CASE("a misspelt condition is refused, since it would widen its trigger") {
  CHECK_THROWS_MATCHES(parse_trigger(R"({"effect": "crash", "edge": ["emty"]})"), Error,
                       says("edge: there is no such condition as 'emty'"));
  CHECK_THROWS_MATCHES(parse_trigger(R"({"effect": "crash", "egde": ["empty"]})"), Error,
                       says("did you mean 'edge'?"));
}

}  // namespace atenfuzz::testing
