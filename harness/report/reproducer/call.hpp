// A call as a reproducer makes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/oracle/script.hpp"

namespace atenfuzz::reproducer {

enum class Language : std::uint8_t { Python, Cpp };

struct Argument {
  Parameter parameter;
  std::optional<Value> value;  // none if the case leaves it to its default
  std::string variable;        // if it holds tensors
  /// Whether the variable is another call's, or an expression for a program's tensors.
  bool is_shared = false;

  std::vector<const Tensor*> tensors() const;
};

struct ScriptCall {
  /// What computes the operator. All but the first exist only in Python.
  enum class Route : std::uint8_t { Eager, Decomposition, FakeTensors, MetaDevice, Peer };

  std::string op;
  std::vector<Argument> arguments;
  std::vector<Parameter> returns;
  bool is_random = false;
  std::string device = "cpu";
  std::string targets_device = "cpu";
  Route route = Route::Eager;
  std::string function;  // the dotted name of a reference that may be in no table
  std::string command;   // a peer's
  Json request;          // for that peer
  std::string prefix;    // of its variables

  /// Of a program: its inputs, as the arguments of no overload, and then the calls before this one.
  std::vector<ScriptCall> earlier;
  /// Expressions, if the program returns other tensors than this call's results.
  std::vector<std::string> returned;
  bool is_earlier = false;
  bool reads_special = false;  // its sparse, quantized and nested outputs are read as dense ones

  const Argument* find(std::string_view name) const;
  /// Whether it runs here on a device whose errors come late.
  bool is_on_accelerator() const {
    return device != "cpu" && (route == Route::Eager || route == Route::Decomposition);
  }
  /// The arguments that need a variable of their own, each after the one whose storage it views.
  std::vector<const Argument*> definitions() const;
  /// The tensors that it writes, and those that require a gradient: `variable` or `variable[i]`.
  std::vector<Script::Input> written() const;
  std::vector<Script::Input> inputs() const;
  /// The variables of a program's inputs.
  std::vector<std::string> tensors() const;
  /// A program's inputs and then its calls, with this one last.
  std::vector<const ScriptCall*> steps() const;
  /// Where a case names the target's device, the same call on the CPU names the CPU.
  std::string device_for(const std::string& named) const;
};

ScriptCall script_call(const Case& test_case);

/// The variable of what an earlier call returns.
std::string result_variable(const ScriptCall& last, std::size_t position);

/// `result`, and then the variable of what each earlier call returns.
std::vector<std::string> with_earlier_results(std::string result, const ScriptCall& last);

/// The Python expression for one of the tensors that a call returns in `result`.
std::string python_return_value(const ScriptCall& call, const std::string& result,
                                std::size_t index);

/// `aten`, `add` and `Tensor`.
struct OverloadName {
  std::string space;
  std::string name;
  std::string overload;
};
OverloadName split_name(std::string_view op);

/// Gives each argument that holds tensors a variable, named as the argument is after `prefix`. One
/// that equals an argument of `other`, and that this call does not write, shares its variable.
void name_variables(ScriptCall& call, const Case& test_case, Language language,
                    std::string_view prefix = "", const ScriptCall* other = nullptr);

/// Their variables, with commas between them.
std::string listed(std::span<const Script::Input> tensors);

}  // namespace atenfuzz::reproducer
