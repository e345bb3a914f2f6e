// Values and calls as C++ expressions.
#pragma once

#include <string>

#include "harness/report/reproducer/call.hpp"

namespace atenfuzz::reproducer {

/// The declarations of a call's variables.
std::string cpp_definitions(const ScriptCall& call);

/// The statements that make a program's calls before this one.
std::string cpp_earlier_calls(const ScriptCall& last);

/// The statements that make a call, and keep its outputs unless `result` is empty.
std::string cpp_statements(const ScriptCall& call, std::string_view result);

std::string cpp_tensor(const Tensor& tensor);
std::string cpp_number(DType dtype, const Number& number);
std::string_view cpp_list_type(const Type& type);
std::string cpp_dtype(DType dtype);
std::string cpp_sizes(const Shape& sizes);

/// The expression, and then a wait for the call's device, which throws any error that it left.
std::string cpp_synchronized(const ScriptCall& call, const std::string& expression);

}  // namespace atenfuzz::reproducer
