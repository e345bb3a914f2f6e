#include "harness/case/outcome.hpp"

#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"

namespace atenfuzz {

ReportedOutput ReportedOutput::of(const Value& output) {
  if (output.is<None>()) return {.kind = Kind::Other};
  if (output.is<std::string>())
    return {.kind = Kind::Other, .description = output.as<std::string>()};
  if (!output.is<Tensor>()) {
    const Tensor number = as_zero_dim(output);
    return {.kind = Kind::Number, .dtype = number.dtype, .data = {number.at(0)}};
  }
  const auto& tensor = output.as<Tensor>();
  ReportedOutput reported{.dtype = tensor.dtype, .shape = tensor.shape};
  for (std::int64_t i = 0; i < std::min(tensor.numel(), kMaxReportedElements); ++i) {
    reported.data.emplace_back(tensor.at(i));
  }
  return reported;
}

Json ReportedOutput::to_json() const {
  if (kind == Kind::Other) return description.empty() ? Json() : Json(description);
  Json elements = Json::array();
  for (const auto& number : data)
    elements.push_back(number ? atenfuzz::to_json(dtype, *number) : Json());
  if (kind == Kind::Number) return elements.front();
  Json json = {{"dtype", name(dtype)}, {"shape", shape}, {"data", std::move(elements)}};
  if (reference::numel(shape) > std::ssize(data)) json["truncated"] = true;
  return json;
}

ReportedOutput ReportedOutput::from_json(const Field& stored) {
  if (!stored.json().is_object()) return of(read_output_value(stored));
  ReportedOutput reported{.dtype = read_dtype(stored["dtype"]),
                          .shape = read_sizes(stored["shape"])};
  // The right value may be one that the result's dtype cannot hold, which is then the fault.
  const bool is_narrow =
      category(reported.dtype) == Category::Integer && item_size(reported.dtype) < 8;
  const DType held_as = is_narrow ? DType::Int64 : reported.dtype;
  const auto data = stored.find("data");
  for (std::size_t i = 0; data && i < data->length(); ++i) {
    const Field item = data->item(i);
    auto& element = reported.data.emplace_back();
    if (!item.json().is_null()) element = read_element(item, held_as);
  }
  return reported;
}

Outcome outcome_of(const Failure& failure) {
  return {.outcome = std::string(name(failure.kind)),
          .error = failure.type,
          .message = failure.message};
}

Outcome outcome_of(const Observation& observation) {
  Outcome outcome = observation.failure ? outcome_of(*observation.failure) : Outcome{"result"};
  if (observation.accepted()) {
    std::ranges::transform(observation.outputs, std::back_inserter(outcome.outputs.emplace()),
                           ReportedOutput::of);
  }
  outcome.function = observation.function;
  outcome.warnings = observation.warnings;
  return outcome;
}

void point_at_element(Outcome& outcome, std::int64_t element, DType dtype, const Number& right) {
  outcome.element = element;
  if (element >= kMaxReportedElements) outcome.value = {.dtype = dtype, .data = {right}};
}

}  // namespace atenfuzz
