// A program's last call, on the values that it was given. So oracles judge a program call by call,
// and an error in one call is not charged to the next.
#pragma once

#include <optional>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/observation.hpp"

namespace atenfuzz {

struct LastCall {
  /// With the tensors that it got in place of references. A sparse one, say, is its dense copy.
  Call call;
  std::vector<Placement> placements;  // of those tensors, in order
  /// Of the first of them that is not strided, if there is one.
  Form form = Form::Strided;
  /// Whether a tensor that it writes has elements in common with another argument.
  bool overlaps = false;
  /// Whether `call`, made alone, must do just what it does in the program.
  bool stands_alone = true;
};

/// Nothing if the program did not get that far, or an argument could not be read.
std::optional<LastCall> last_call_of(const Case& program, const Observation& observed);

/// The same for any case, with only the call itself.
std::optional<Call> call_as_made(const Case& test_case, const Observation& observed);

/// Those of a call that holds its tensors, numbered as an executor numbers them.
std::vector<Placement> placements_of(const Call& call);

/// The tensor's values, laid out as they were observed, over storage of its own.
Tensor laid_out(const Tensor& values, const Placement& placement);

/// The byte of its storage at which each element begins, in order.
std::vector<std::int64_t> addresses_of(const Tensor& values, const Placement& placement);

}  // namespace atenfuzz
