#include "harness/report/reproducer/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/case/read_json.hpp"
#include "harness/oracle/tolerance.hpp"

namespace atenfuzz::reproducer {
namespace {

constexpr std::string_view kAssertWording = "INTERNAL ASSERT FAILED";

std::size_t position_in(const Field& position, std::size_t count) {
  if (std::cmp_greater_equal(static_cast<std::uint64_t>(position.integer()), count)) {
    position.fail_expected(fmt::format("a position below {}", count));
  }
  return position.integer();
}

Field stored_output(const Field& outputs, std::size_t index) {
  if (index >= outputs.length()) outputs.fail(fmt::format("there is no output {}", index));
  return outputs.item(index);
}

Output output_at(const Field& outcome, std::size_t index) {
  return {index, !stored_output(outcome["outputs"], index).json().is_object()};
}

Shape read_shape(const Field& stored) {
  Shape shape(stored.length());
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = stored.item(i).integer();
  return shape;
}

Shape index_of(std::size_t element, Shape shape) {
  auto rest = static_cast<std::int64_t>(element);
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    const std::int64_t size = std::max<std::int64_t>(shape[dim], 1);
    shape[dim] = rest % size;
    rest /= size;
  }
  return shape;
}

/// A returned number is stored bare.
Json as_stored_tensor(const Json& output) {
  if (output.is_object()) return output;
  const char* integral = output.is_boolean() ? "bool" : "int64";
  const char* inexact = output.is_array() ? "complex128" : "float64";
  return {{"dtype", output.is_boolean() || output.is_number_integer() ? integral : inexact},
          {"shape", Json::array()},
          {"data", Json::array({output})}};
}

/// The start of a message, which is less likely than its end to change between releases.
std::string wording_of(const Field& outcome) {
  constexpr std::size_t kEnough = 60;
  const std::string& message = outcome["message"].text();
  const std::size_t word_end = message.find(' ', kEnough);
  return message.substr(0, std::min(word_end, message.find('\n')));
}

EndsCleanly without_assert(const Field& outcome) {
  const auto message = outcome.find("message");
  // A crash in another process has a message too: that process's last words.
  if (!message || !outcome.find("error") || contains_any(message->text(), {kAssertWording})) {
    return {.wording = std::string(kAssertWording),
            .is_garbled = message && contains_any(message->text(), {"\uFFFD"})};
  }
  return {.wording = wording_of(outcome), .error_type = outcome["error"].text()};
}

DiffersFromRecord differs_from(const Field& outcome) {
  DiffersFromRecord check;
  for (std::size_t i = 0; i < outcome["outputs"].length(); ++i) {
    if (outcome["outputs"].item(i).json().is_null()) continue;
    const Json stored = as_stored_tensor(outcome["outputs"].item(i).json());
    const Field output(stored, "its output");
    check.leading_elements.emplace_back(output_at(outcome, i),
                                        read_tensor({{"dtype", output["dtype"].json()},
                                                     {"shape", {output["data"].length()}},
                                                     {"data", output["data"].json()}}));
  }
  return check;
}

Check element_check(const Field& finding, const Record& record, const Field& right, Output output) {
  const auto bound = record.right.find("bound");
  if (!bound && finding["oracle"].text() == "reference") return differs_from(record.wrong);
  const std::size_t element = number_in_title(finding, "element");
  const std::string& title = finding["title"].text();
  Json value;
  if (element < right["data"].length()) {
    value = right["data"].item(element).json();
  } else if (const std::size_t at = title.rfind(", not "); bound && at != std::string::npos) {
    value = parse_json(title.substr(at + std::strlen(", not ")), "its title");
  } else {
    return NeedsReplay{"the finding holds only the first elements of the right result"};
  }
  HasElement check{.output = output,
                   .index = index_of(element, read_shape(right["shape"])),
                   .value = read_tensor({{"dtype", right["dtype"].json()},
                                         {"shape", Json::array()},
                                         {"data", Json::array({value})}})};
  const DType dtype = check.value.dtype;
  check.tolerance = default_closeness(dtype).around(magnitude(dtype, check.value.at(0)));
  if (bound && record.right["error"].json().is_number() && bound->json().is_number()) {
    // An error within the usual tolerance was found by a stricter one.
    const double error = record.right["error"].number();
    check.tolerance = std::max(bound->number(), error > check.tolerance ? check.tolerance : 0);
    check.is_about_sign = error == 0;
  }
  return check;
}

Check mismatch_check(const Field& finding, const Record& record, const Claim& claim) {
  const std::string& symptom = finding["symptom"].text();
  if (symptom == "count") return HasCount{record.right["outputs"].length()};
  if (const auto shape = record.right.find("shape")) return HasShape{{}, read_shape(*shape)};
  const Output output = output_at(record.wrong, number_in_title(finding, "output"));
  const Json stored = as_stored_tensor(stored_output(record.right["outputs"], output.index).json());
  const Field right(stored, "its expected output");
  if (claim.twin) {
    Output twins = output_at(record.right, output.index);
    // A `_foreach_` form has one twin for each output.
    if (record.right.json().value("calls", Json()).size() > 1) twins.index = 0;
    return MatchesTwin{symptom, output, twins, read_dtype(right["dtype"])};
  }
  if (symptom == "dtype") return HasDType{output, read_dtype(right["dtype"])};
  if (symptom == "shape") return HasShape{output, read_shape(right["shape"])};
  return element_check(finding, record, right, output);
}

HasGradient gradient_check(const Field& outcome, const Call& call) {
  std::vector<const Tensor*> inputs;
  for (const Argument& argument : call.arguments) {
    for (const Tensor* tensor : argument.tensors()) {
      if (tensor->requires_grad) inputs.push_back(tensor);
    }
  }
  const std::size_t input = position_in(outcome["input"], inputs.size());
  const std::size_t element = position_in(outcome["element"], inputs[input]->numel());
  return {input, index_of(element, inputs[input]->shape)};
}

std::string tensor_argument(const Field& name, const Call& call) {
  const Argument* argument = call.find(name.text());
  if (argument == nullptr || argument->variable.empty()) {
    name.fail_expected("the name of a tensor argument");
  }
  return argument->parameter.name;
}

}  // namespace

std::size_t number_in_title(const Field& finding, std::string_view word) {
  const std::string& title = finding["title"].text();
  const std::size_t at = title.find(fmt::format(" {} ", word), finding["op"].text().size());
  return at == std::string::npos ? 0 : std::strtoull(&title[at + word.size() + 2], nullptr, 10);
}

Check check_of(const Field& finding, const Record& record, const Claim& claim) {
  const std::string& symptom = finding["symptom"].text();
  const Field& wrong = record.wrong;
  if (symptom == "internal-assert") return without_assert(wrong);
  if (is_one_of(symptom, {"fatal-signal", "exit", "out-of-bounds", "timeout"})) {
    return EndsCleanly{.wording = std::string(kAssertWording)};
  }
  if (is_one_of(symptom, {"device-fault", "device-error"})) {
    return EndsCleanly{.wording = wording_of(wrong)};
  }
  if (claim.call.device != "cpu" && is_one_of(symptom, {"out-of-bounds-write", "uninitialised"})) {
    return NeedsReplay{"the fault shows only when the device's memory is guarded"};
  }
  if (symptom == "runaway-allocation") {
    if (claim.call.device != "cpu") return NeedsReplay{"it takes a cap on the device's memory"};
    // Each allocator has words of its own for running out.
    const bool ran_out = contains_any(wrong["message"].text(), {"alloc"});
    return EndsCleanly{.wording = ran_out ? "alloc" : wording_of(wrong)};
  }
  if (symptom == "missing-check") return EndsCleanly{.wording = wording_of(wrong)};
  if (symptom == "out-of-bounds-write") return StaysInBounds{};
  if (symptom == "shape-exceeds-storage") return FitsStorage{wrong["damaged"].text()};
  if (symptom == "writes-read-only")
    return LeavesUnchanged{tensor_argument(wrong["damaged"], claim.call)};
  if (symptom == "lost-update")
    return Updates{tensor_argument(record.right["updated"], claim.call)};
  if (symptom == "uninitialised") {
    return IgnoresFreshMemory{output_at(wrong, record.right["output"].integer())};
  }
  if (symptom == "resize-warning") return DoesNotWarn{};
  if (symptom == "gradient") return gradient_check(wrong, claim.call);
  if (symptom == "backward-fails") return Differentiates{};
  if (symptom == "detached") return IsConnected{};
  if (is_one_of(symptom, {"accepts-invalid", "rejects-valid"})) {
    if (!wrong.find("message")) return IsRejected{};
    // An empty batch may be rejected, if that is deliberate.
    if (finding["oracle"].text() == "batch") return EndsCleanly{.wording = wording_of(wrong)};
    return Returns{};
  }
  if (is_one_of(symptom, {"count", "dtype", "shape", "value"})) {
    return mismatch_check(finding, record, claim);
  }
  return NeedsReplay{"this version of atenfuzz does not know the symptom"};
}

}  // namespace atenfuzz::reproducer
