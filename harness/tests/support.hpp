// A small hand-made catalog, and short ways to write cases and to read errors.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case/catalog.hpp"
#include "harness/case/observation.hpp"
#include "harness/execute/target.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz::testing {

using Catch::Matchers::ContainsSubstring;

/// Matches an exception whose message holds this text.
inline auto says(const std::string& text) {
  return Catch::Matchers::MessageMatches(ContainsSubstring(text));
}

/// A few of ATen's overloads, and some in `custom::`, which have no recipe and no reference.
const Catalog& catalog();
TargetInfo target_on(std::string device);

/// Reads a case from the JSON text of its arguments.
Case parse_case(std::string_view op, std::string_view args);
Case parse_program(std::string_view text);
/// A case that has the default of every argument after these.
Case make_case(std::string_view op, List args, const Catalog& overloads = catalog());
std::string text_of(const Case& test_case);
const Tensor& first_tensor(const Case& test_case);

Tensor floats(Shape shape, const std::vector<double>& values);
Observation returns(Tensor output);
Observation fails(Failure::Kind kind, std::string site = "");

/// The generator's first cases of an overload, with every one taken as accepted.
std::vector<Case> generate(std::string_view op, std::uint64_t count, std::uint64_t seed = 0,
                           std::int64_t max_elements = 4096);

/// A file that is removed on destruction.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view text, std::string_view name = "file.json");
  const Path& path() const { return path_; }

 private:
  TemporaryFolder folder_;
  Path path_;
};

}  // namespace atenfuzz::testing
