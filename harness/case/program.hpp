// Changes to the structure of a case: its inputs, its calls and what refers to them.
#pragma once

#include <functional>
#include <optional>

#include "harness/case/case.hpp"

namespace atenfuzz {

/// The same calls, as the plainest case that holds them: tensors that a program's calls hold become
/// inputs, inputs that nothing uses go, and one call that needs no names takes its tensors back.
Case normalized(Case test_case);

/// Every tensor that a call holds becomes an input, even where there is only one call.
Case with_inputs_hoisted(Case test_case);

/// The case after the change, normalized, unless that breaks an alias or changes nothing.
std::optional<Case> changed(Case test_case, const std::function<void(Case&)>& change);

/// The program up to its `count`th call, which is then the one that is judged.
Case first_calls(Case program, std::size_t count);

/// Puts what `replacement` gives in the place of each reference in the value.
void replace_references(Value& value, const std::function<Value(TensorRef)>& replacement);

/// Adds the tensor under a name that no other input has.
TensorRef add_input(Case& program, Tensor tensor, std::string_view name);

/// Removes a call that is not the last. `replacement` takes a reference to one of its results, and
/// gives one to something earlier. False, with the program spoilt, if it has none to give.
bool remove_call(Case& program, std::size_t position,
                 const std::function<std::optional<TensorRef>(TensorRef)>& replacement);

/// The name of the input or the argument that holds this very tensor.
std::string name_of_holder(const Case& test_case, const Tensor* tensor);

}  // namespace atenfuzz
