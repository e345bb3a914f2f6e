#include "harness/support/text.hpp"

#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

TEST_CASE("a long first line is cut between two characters") {
  const std::string start(199, 'x');
  CHECK(first_line(start + "\u00e9 and more") == start + "...");
  CHECK(first_line(start + "y and more") == start + "y...");
}

TEST_CASE("the end of a long output is kept, in whole lines where it has any") {
  const std::string long_line(5000, 'x');
  CHECK(last_lines(long_line + "\nthe cause\n") == "the cause\n");
  CHECK(last_lines(long_line + "the cause\n").ends_with("the cause\n"));
  CHECK(last_lines(long_line).size() < long_line.size());
}

}  // namespace atenfuzz::testing
