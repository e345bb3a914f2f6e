// Finding overloads by name and by glob.
#include <fmt/ranges.h>

#include "harness/case/forms.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

std::string selected(const std::vector<std::string>& globs) {
  std::vector<std::string> ops;
  for (const Schema* schema : catalog().select(globs)) ops.push_back(schema->op);
  return fmt::to_string(fmt::join(ops, " "));
}

}  // namespace

TEST_CASE("a glob without an overload selects every overload") {
  CHECK(selected({"add"}) == "aten::add.Scalar aten::add.Tensor");
  CHECK(selected({"aten::n*"}) == "aten::neg aten::neg.out");
  CHECK(selected({"c?t", "al[aeiou]ng"}) == "aten::cat custom::along");
}

TEST_CASE("a glob with an overload selects that one") {
  CHECK(selected({"aten::add.Tensor"}) == "aten::add.Tensor");
  CHECK(selected({"torch.ops.aten.neg.default"}) == "aten::neg");
  CHECK(selected({"*.out"}) == "aten::neg.out custom::unary.out");
}

TEST_CASE("an overload that two globs match is selected once") {
  CHECK(selected({"neg.out", "neg"}) == "aten::neg aten::neg.out");
}

TEST_CASE("an overload outside the default ones needs its namespace") {
  CHECK_THAT(selected({}), ContainsSubstring("custom::unary") && !ContainsSubstring("hidden::"));
  CHECK(selected({"hidden::*"}) == "hidden::neg");
}

TEST_CASE("each glob must match something, and a near miss gets a suggestion") {
  CHECK_THROWS_MATCHES(selected({"neg", "unray"}), Error,
                       says("--ops: no operator matches 'unray'; did you mean 'unary'?"));
  CHECK_THROWS_MATCHES(selected({"convolution"}), Error,
                       says("--ops: no operator matches 'convolution'"));
}

TEST_CASE("an overload is found by the dispatcher's name or by Python's") {
  const char* spelling = GENERATE("aten::neg", "neg", "aten.neg", "torch.ops.aten.neg.default");
  REQUIRE(catalog().find(spelling) != nullptr);
  CHECK(catalog().find(spelling)->op == "aten::neg");
}

TEST_CASE("an out= overload's functional form is in its own namespace") {
  CHECK(functional_form(*catalog().find("neg.out"), catalog()) == catalog().find("aten::neg"));
  CHECK(functional_form(*catalog().find("neg"), catalog()) == nullptr);
}

}  // namespace atenfuzz::testing
