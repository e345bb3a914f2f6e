// What a stored case means, and how a bad one is refused.
#include <fmt/ranges.h>

#include "harness/case/corpus_files.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

/// Reads a tensor from the text between its braces.
Tensor parse_tensor(std::string_view members) {
  return first_tensor(parse_case("neg", fmt::format(R"({{"self": {{{}}}}})", members)));
}

Tensor parse_tensor_of_shape(const Shape& shape) {
  return parse_tensor(fmt::format(R"("dtype": "bool", "shape": {})", shape));
}

}  // namespace

TEST_CASE("a dtype may be spelt as Python does") {
  const char* spelling = GENERATE("float16", "torch.float16", "half", "torch.Half");
  CHECK(parse_tensor(fmt::format(R"("dtype": "{}", "shape": [])", spelling)).dtype ==
        DType::Float16);
}

TEST_CASE("a bare number for a tensor is a Python scalar, and a missing argument its default") {
  const Case read = parse_case("add.Tensor", R"({"self": 1, "other": 2.5})");
  CHECK(read.last().args == List{std::int64_t{1}, 2.5, std::int64_t{1}});
}

TEST_CASE("an empty tensor has all-zero strides only if it comes from NumPy") {
  CHECK(
      parse_tensor(R"("dtype": "int8", "shape": [2, 0, 3], "origin": "numpy")").actual_strides() ==
      Strides{0, 0, 0});
  CHECK(parse_tensor(R"("dtype": "int8", "shape": [2, 0, 3])").actual_strides() ==
        Strides{3, 3, 1});
}

TEST_CASE("where strides overlap, the last value wins") {
  CHECK(
      parse_tensor(R"("dtype": "float32", "shape": [3], "strides": [0], "data": [1, 2, 3])").data ==
      floats({3}, {3, 3, 3}).data);
}

TEST_CASE("an alias shows the values of the argument that it views") {
  const Case read = parse_case("add.Tensor", R"({
      "self": {"dtype": "float32", "shape": [3], "data": [1, 2, 3]},
      "other": {"dtype": "float32", "shape": [2], "offset": 1, "alias": "self"}})");
  CHECK(read.last().find("other")->as<Tensor>().data == floats({2}, {2, 3}).data);
}

TEST_CASE("a bad tensor is refused with its place and cause") {
  const auto [members, message] = GENERATE(table<const char*, const char*>({
      {R"("shape": [])", "case.json: args.self: 'dtype' is missing"},
      {R"("dtype": "flaot32", "shape": [])", "unknown dtype 'flaot32'; did you mean 'float32'?"},
      {R"("dtype": "qint8", "shape": [])", "is the result of a call"},
      {R"("dtype": "int8", "shape": [], "stride": [])", "did you mean 'strides'?"},
      {R"("dtype": "int8", "shape": [1, -1])", "args.self.shape[1]: expected zero or more"},
      {R"("dtype": "int8", "shape": [1.5])", "expected a 64-bit integer, found 1.5"},
      {R"("dtype": "int8", "shape": [2], "data": [1])", "flat list of 2 values, found 1"},
      {R"("dtype": "int8", "shape": [1], "data": [128])", "data[0]: 128 does not fit in int8"},
      {R"("dtype": "half", "shape": [1], "data": ["big"])", R"("nan", "inf" or "-inf")"},
      {R"("dtype": "int8", "shape": [1], "strides": [])", "one stride for each"},
      {R"("dtype": "int8", "shape": [2], "strides": [-1])", "strides[0]: expected zero or more"},
      {R"("dtype": "bfloat16", "shape": [], "origin": "numpy")", "NumPy has no bfloat16"},
      {R"("dtype": "half", "shape": [], "conj": true)", "needs a complex dtype"},
      {R"("dtype": "int8", "shape": [], "requires_grad": true)", "needs a floating or complex"},
      {R"("dtype": "int8", "shape": [], "alias": "self")", "an 'alias' must name"},
  }));
  CHECK_THROWS_MATCHES(parse_tensor(members), Error, says(message));
}

TEST_CASE("a bad call is refused with its cause") {
  const auto [op, args, message] = GENERATE(table<const char*, const char*, const char*>({
      {"aten::ngg", "{}", "unknown operator 'aten::ngg'; did you mean 'neg'?"},
      {"aten::add", "{}", "did you mean aten::add.Scalar or aten::add.Tensor?"},
      {"neg", "{}", "'self' is missing"},
      {"neg", "[]", "args: expected an object"},
      {"neg", R"({"slef": 1})", "did you mean 'self'?"},
      {"neg", R"({"self": null})", "expected a tensor"},
      {"cat", R"({"tensors": [], "dim": 9223372036854775808})", "expected a 64-bit integer"},
      {"neg", R"({"self": 1}, "format": 3)", "not 3"},
      {"neg", "{", "case.json: not valid JSON"},
  }));
  CHECK_THROWS_MATCHES(parse_case(op, args), Error, says(message));
}

TEST_CASE("a tensor may reach each limit, and a refusal names the one that it passes") {
  CHECK(parse_tensor_of_shape(Shape(64, 1)).rank() == 64);
  CHECK_THROWS_MATCHES(parse_tensor_of_shape(Shape(65, 1)), Error, says("limit of 64"));
  CHECK(parse_tensor_of_shape({kMaxElements}).numel() == kMaxElements);
  CHECK_THROWS_MATCHES(parse_tensor_of_shape({kMaxElements + 1}), Error, says("limit of 2^24"));
}

TEST_CASE("sizes and strides whose product overflows do not get past the limits") {
  constexpr std::int64_t kHuge = std::int64_t{1} << 32;
  CHECK_THROWS_MATCHES(parse_tensor_of_shape({kHuge, kHuge}), Error, says("limit of 2^24"));
  CHECK_THROWS_MATCHES(
      parse_tensor(R"("dtype": "int64", "shape": [5], "strides": [4611686018427387904])"), Error,
      says("storage is over the limit"));
}

TEST_CASE("a document may nest 32 levels and hold 64 MiB") {
  const auto nested = [](std::size_t depth) {
    return parse_json(std::string(depth, '[') + std::string(depth, ']'), "deep.json");
  };
  CHECK(nested(32).is_array());
  CHECK_THROWS_MATCHES(nested(33), Error, says("limit of 32 levels"));
  CHECK(parse_json('"' + std::string(40, '[') + '"', "text.json").is_string());

  const TemporaryFile file("");
  std::filesystem::resize_file(file.path(), kMaxDocumentBytes + 1);
  CHECK_THROWS_MATCHES(read_json(file.path()), Error, says("limit of 64 MiB"));
}

TEST_CASE("a .jsonl file gives each case with its line, and unwraps a finding") {
  const TemporaryFile file("{\"op\": \"a\"}\r\n\r\n{\"case\": {\"op\": \"b\"}}", "cases.jsonl");
  std::vector<std::string> seen;
  for_each_stored_case(file.path(), [&](const Field& stored, const std::string& source) {
    seen.push_back(stored["op"].text() + source.substr(source.rfind(':')));
  });
  CHECK(seen == std::vector<std::string>{"a:1", "b:3"});
}

}  // namespace atenfuzz::testing
