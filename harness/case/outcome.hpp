// One side of a violation, as a report holds it: what a call did, or what it should have done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/case/observation.hpp"
#include "harness/case/stored_case.hpp"

namespace atenfuzz {

/// Of each output. A report needs only the element that is wrong.
inline constexpr std::int64_t kMaxReportedElements = 256;

struct ReportedOutput {
  enum class Kind : std::uint8_t { Tensor, Number, Other };

  Kind kind = Kind::Tensor;
  DType dtype = DType::Float32;
  Shape shape;
  std::vector<std::optional<Number>> data;  // the first elements; none where several are right
  std::string description;                  // of any other value than None

  static ReportedOutput of(const Value& output);
  Json to_json() const;
  static ReportedOutput from_json(const Field& stored);

  static auto members(auto& self) {
    return std::tie(self.kind, self.dtype, self.shape, self.data, self.description);
  }
};

struct StackFrame {
  std::string function;
  std::string module;
  std::string offset;

  static void fields(auto& self, auto&& field) {
    field("function", self.function, Presence::Defaulted);
    field("module", self.module, Presence::Defaulted);
    field("offset", self.offset, Presence::Defaulted);
  }
};

/// docs/reports.md describes each member.
struct Outcome {
  std::string outcome;  // `result`, a kind of failure, `crash`, `hang`, or in words what is right
  std::string error;
  std::optional<std::string> message;
  std::optional<std::vector<ReportedOutput>> outputs;
  std::string function;
  std::vector<std::string> warnings;
  std::string rule;
  std::optional<Shape> shape;
  std::string signal;
  std::optional<int> status;
  std::optional<std::vector<StackFrame>> stack;
  bool needs_guards = false;  // the call ends otherwise in aligned memory that holds zeros

  // Where the two sides differ.
  std::optional<std::size_t> output;
  std::optional<std::size_t> input;
  std::optional<std::int64_t> element;
  bool imaginary = false;               // it is that part of the element which is meant
  std::optional<ReportedOutput> value;  // of that element, if `outputs` stop short of it
  std::optional<double> deviation;
  std::optional<double> bound;
  std::optional<double> slope;
  std::optional<Strides> strides;
  std::optional<std::int64_t> offset;
  std::string argument;
  std::optional<int> fill;
  std::optional<std::string> damaged;
  std::string updated;
  std::vector<std::int64_t> in_dims;  // of vmap, with -1 for none
  std::optional<std::int64_t> batch;  // its size
  std::optional<int> order;           // of a derivative
  std::vector<StoredCase> calls;      // that gave this outcome, if they are not the case itself

  static void fields(auto& self, auto&& field) {
    field("outcome", self.outcome, Presence::Defaulted);
    // One member holds the type of an exception, or how far off a result is.
    if (self.outcome == "result") {
      field("error", self.deviation, Presence::Optional);
    } else {
      field("error", self.error, Presence::Optional);
    }
    field("message", self.message, Presence::Optional);
    field("outputs", self.outputs, Presence::Optional);
    field("function", self.function, Presence::Optional);
    field("warnings", self.warnings, Presence::Optional);
    field("rule", self.rule, Presence::Optional);
    field("shape", self.shape, Presence::Optional);
    field("signal", self.signal, Presence::Optional);
    field("status", self.status, Presence::Optional);
    field("needs_guards", self.needs_guards, Presence::Optional);
    field("output", self.output, Presence::Optional);
    field("input", self.input, Presence::Optional);
    field("element", self.element, Presence::Optional);
    field("imaginary", self.imaginary, Presence::Optional);
    field("value", self.value, Presence::Optional);
    field("bound", self.bound, Presence::Optional);
    field("slope", self.slope, Presence::Optional);
    field("strides", self.strides, Presence::Optional);
    field("offset", self.offset, Presence::Optional);
    field("argument", self.argument, Presence::Optional);
    field("fill", self.fill, Presence::Optional);
    field("damaged", self.damaged, Presence::Optional);
    field("updated", self.updated, Presence::Optional);
    field("in_dims", self.in_dims, Presence::Optional);
    field("batch", self.batch, Presence::Optional);
    field("order", self.order, Presence::Optional);
    field("calls", self.calls, Presence::Optional);
    field("stack", self.stack, Presence::Optional);
  }
};

Outcome outcome_of(const Failure& failure);
Outcome outcome_of(const Observation& observation);

/// Names the element that is wrong, which has the value `right` here.
void point_at_element(Outcome& outcome, std::int64_t element, DType dtype, const Number& right);

/// What any call must do.
inline Outcome result_or_rejection() { return {.outcome = "a result or a clean rejection"}; }

}  // namespace atenfuzz
