// Cases survive JSON and the wire.
#include <cmath>
#include <random>
#include <set>

#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

Case through_json(const Case& test_case) {
  const Json json = parse_json(pretty(to_json(test_case)), "case.json");
  return read_case(Field(json, "case.json"), catalog());
}

/// Any bits but a NaN's, whose sign and payload JSON does not keep.
Tensor random_bits(DType dtype, std::mt19937_64& random) {
  Tensor tensor = Tensor::zeros(dtype, {300});
  for (std::byte& byte : tensor.data) {
    byte = static_cast<std::byte>(dtype == DType::Bool ? random() % 2 : random());
  }
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    if (std::isnan(tensor.at(i).real) || std::isnan(tensor.at(i).imag)) tensor.set(i, {.real = 1});
  }
  return tensor;
}

}  // namespace

TEST_CASE("every generated case survives JSON and the wire") {
  const std::string op = GENERATE("custom::every_type", "add.Tensor", "cat", "neg.out");
  const std::uint64_t seed = GENERATE(1, 2);
  for (const Case& made : generate(op, 300, seed, 64)) {
    const std::string bytes = encode(made);
    INFO(text_of(made));
    REQUIRE(text_of(decode<Case>(bytes, &catalog())) == text_of(made));
    REQUIRE(encode(decode<Case>(bytes, &catalog())) == bytes);
    REQUIRE(encode(through_json(made)) == bytes);
  }
}

TEST_CASE("an outcome survives the wire, and one that is cut short is an error") {
  Observation outcome = fails(Failure::Kind::Assert, "a site");
  outcome.outputs = {floats({2}, {1, 2}), floats({3}, {0, 0, 0}), 2.5};
  outcome.warnings = {"a warning"};
  outcome.backward = Backward{.gradients = {None{}}};
  const std::string bytes = encode(outcome);
  const auto again = decode<Observation>(bytes);
  CHECK(again.failure->site == "a site");
  CHECK(again.outputs == outcome.outputs);
  CHECK(again.warnings == outcome.warnings);
  CHECK(again.backward->gradients == outcome.backward->gradients);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE_THROWS_MATCHES(decode<Observation>(bytes.substr(0, size)), Error, says("damaged"));
  }
}

TEST_CASE("a case in which a shape or a type was overwritten is not decoded") {
  const Case sum = make_case("add.Tensor", {floats({1}, {1}), floats({1}, {1}), std::string("1")});
  CHECK_THROWS_AS(decode<Case>(encode(sum), &catalog()), DamagedMessage);
  Case made = make_case("neg", {floats({2}, {1, 2})});
  for (const std::int64_t size : {3, -2}) {
    made.last().args[0].as<Tensor>().shape[0] = size;
    CHECK_THROWS_AS(decode<Case>(encode(made), &catalog()), DamagedMessage);
  }
}

TEST_CASE("every dtype's values survive JSON bit for bit") {
  std::mt19937_64 random(1);
  for (const DType dtype : target_on("cpu").dtypes) {
    const Case made = make_case("neg", {random_bits(dtype, random)});
    INFO(name(dtype));
    CHECK(through_json(made) == made);
  }
}

TEST_CASE("1, 1.0 and true are different Scalars, and so are the two zeros") {
  std::set<std::string> encodings;
  for (const char* scalar : {"1", "1.0", "true", "[1.0, 0.0]", "0", "0.0", "-0.0", "\"nan\""}) {
    const Case read =
        parse_case("custom::every_type", fmt::format(R"({{"self": 1, "scalar": {}}})", scalar));
    INFO(scalar);
    CHECK(encode(through_json(read)) == encode(read));
    CHECK(encodings.insert(encode(read)).second);
  }
}

TEST_CASE("a case is written without its defaults, and with the shortest digits") {
  const Case made = make_case("add.Tensor", {floats({3}, {0.1, NAN, -INFINITY}), floats({}, {0})});
  CHECK(to_json(made)["args"] == Json::parse(R"({
      "self": {"dtype": "float32", "shape": [3], "data": [0.1, "nan", "-inf"]},
      "other": {"dtype": "float32", "shape": []}})"));
}

}  // namespace atenfuzz::testing
