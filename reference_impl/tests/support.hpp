// Builds arguments, calls the reference and reads its answers, for the tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "reference_impl/reference.hpp"

namespace atenfuzz::reference::testing {

inline constexpr Release kLatest{2, 14, 1};
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Values = std::vector<double>;

/// A contiguous tensor. A complex element is two values, and missing values are zeros.
Tensor tensor(DType dtype, const Shape& shape, const Values& values = {});
Tensor floats(const Shape& shape, const Values& values = {});
Tensor longs(const Shape& shape, const Values& values = {});
Value integer(std::int64_t value);
Value integers(std::initializer_list<std::int64_t> values);
Value list(std::initializer_list<Value> items);

/// An argument, whose parameter's type follows from its value. One named `out` is written to.
struct Named {
  std::string name;
  Value value;
};

/// Calls whichever overload takes such arguments, as `call_backends` does. Throws if none does.
Answer call(const std::string& name, const std::vector<Named>& arguments,
            Release release = kLatest);

/// The CPU backend's answer. Where there is a GPU, it throws unless the CUDA backend agrees.
Answer call_backends(const Signature& signature, std::span<const Value> arguments,
                     Release release = kLatest);

// These throw if the answer is of another kind.
Outputs outputs(const Answer& answer);
ExpectedTensor only(const Answer& answer);
std::string rule(const Answer& answer);
Exemption exemption(const Answer& answer);

/// The elements' values, in the form that `tensor` takes.
Values values(const ExpectedTensor& expected);

/// The dtype, shape and values to six digits, as in `float32[2] 1.5 nan`. An unspecified element
/// is its exemption's name, and one that is left to the check is `*`.
std::string text(const ExpectedTensor& expected);
std::string text(const Answer& answer);

/// Whether a value passes, by the bound alone.
bool allows(const Expectation& expectation, Complex actual);

}  // namespace atenfuzz::reference::testing
