// Values and calls as Python expressions.
#pragma once

#include <string>

#include "harness/report/reproducer/claim.hpp"

namespace atenfuzz::reproducer {

class PythonCalls {
 public:
  explicit PythonCalls(const Claim& claim);

  /// The assignments of a call's variables.
  std::string definitions(const ScriptCall& call) const;
  /// The statements that make a program's calls before this one.
  std::string earlier_calls(const ScriptCall& last) const;
  /// The statements that make a call, and keep what it returns unless `result` is empty.
  std::string statements(const ScriptCall& call, std::string_view result) const;
  /// Defines `f`, which makes all the calls of a program and returns a list.
  std::string function(const ScriptCall& last, const std::vector<std::string>& parameters) const;
  /// A statement that fails if the gradient of the call is wrong.
  std::string gradcheck(const ScriptCall& call) const;
  std::string tensor(const Tensor& tensor, const std::string& device = "cpu") const;

 private:
  std::string new_tensor(const Tensor& tensor, const std::string& device) const;
  std::string huge_storage(std::size_t bytes, DType dtype, const std::string& device) const;
  std::string view(const Tensor& tensor, const ScriptCall& call) const;
  std::string value(const Value& value, const Type& type, const ScriptCall& call) const;
  /// Where any error counts as a rejection, a function that is missing must fail before the call.
  bool names_callee(const ScriptCall& call) const;
  std::string callee(const ScriptCall& call) const;
  std::string argument_list(const ScriptCall& call) const;

  std::string expression(const ScriptCall& call) const;
  /// In public_calls.cpp. It throws if no public function makes the call.
  std::string public_expression(const ScriptCall& call) const;

  bool is_public_;
  Release release_;
  bool is_guarded_;
  bool needs_python_;
};

/// In compiled_script.cpp: what comes before the helpers, and after them.
std::string compiled_setup(const Claim& claim);
std::string compiled_main(const Claim& claim);

std::string python_number(DType dtype, const Number& number);
std::string python_tuple(const Shape& sizes);

/// An output of a call whose return value is in `result`.
std::string python_output(const ScriptCall& call, const std::string& result, std::size_t index);

/// The lines, and then a wait for the call's device, which raises any error that they left there.
std::string python_synchronized(const ScriptCall& call, const std::string& lines);

}  // namespace atenfuzz::reproducer
