// Answers one call for each line of standard input, so that tests in Python can ask the reference.
//
//   {"op": "neg", "args": {"self": {"dtype": "float32", "shape": [1], "data": [2]}}}
//   {"outputs": [{"dtype": "float32", "shape": [1], "elements": [[-2, 0, 0]]}], ...}
//
// An element is its two parts and its bound, or null if no one value is expected. A request may
// propose `outputs`, on which the answer's check then gives its `violation`.
#include <cmath>
#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {
namespace {

using Json = nlohmann::ordered_json;

/// An object is a tensor, or a dtype if it has no shape.
Value read_value(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    Value::List items;
    for (const Json& item : json) items.push_back(read_value(item));
    return items;
  }
  const auto dtype = dtype_named(json.at("dtype").get<std::string>());
  if (!dtype) throw std::invalid_argument("unknown dtype");
  if (!json.contains("shape")) return *dtype;
  return tensor(*dtype, json.at("shape").get<Shape>(), json.at("data").get<Values>());
}

Json write_real(double value) {
  return std::isfinite(value) ? Json(value) : Json(std::to_string(value));
}

Json write_tensor(const ExpectedTensor& expected) {
  Json elements = Json::array();
  for (const auto& [value, bound, kind, exemption] : expected.elements) {
    const Json real = is_integral(expected.dtype) ? Json(value.integer) : write_real(value.real);
    elements.push_back(kind >= Expectation::Kind::Checked
                           ? Json()
                           : Json::array({real, write_real(value.imag), write_real(bound)}));
  }
  return {{"dtype", name(expected.dtype)}, {"shape", expected.shape}, {"elements", elements}};
}

Json answer_request(const Json& request) {
  std::vector<Named> arguments;
  for (const auto& argument : request.at("args").items()) {
    arguments.push_back({argument.key(), read_value(argument.value())});
  }
  const Answer answer = call(request.at("op"), arguments);
  if (const auto* declined = std::get_if<Declined>(&answer)) return {{"error", declined->reason}};
  if (std::holds_alternative<Rejection>(answer)) return {{"rejected", rule(answer)}};
  if (std::holds_alternative<Unspecified>(answer)) return {{"unspecified", true}};

  const auto& expected = std::get<Outputs>(answer);
  Json reply = {{"outputs", Json::array()},
                {"may_reject", expected.may_reject.has_value()},
                {"has_check", static_cast<bool>(expected.check)}};
  for (const ExpectedTensor& each : expected.tensors)
    reply["outputs"].push_back(write_tensor(each));
  if (request.contains("outputs")) {
    std::vector<Tensor> proposed;
    for (const Json& each : request["outputs"]) proposed.push_back(read_value(each).as<Tensor>());
    const auto violation = expected.check(proposed);
    reply["violation"] = violation ? Json(violation->rule) : Json();
  }
  return reply;
}

Json answer_line(const std::string& line) {
  try {
    return answer_request(Json::parse(line));
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

}  // namespace
}  // namespace atenfuzz::reference::testing

int main() {  // NOLINT(bugprone-exception-escape): to end is the right answer to one
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << atenfuzz::reference::testing::answer_line(line) << '\n' << std::flush;
  }
}
