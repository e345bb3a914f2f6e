// Ends a call early with an answer that has no outputs.
//
// These throw, so that an operator's checks read as a list of its requirements however deep in a
// helper they stand. The overload that `find_overload` returns catches the answer.
#pragma once

#include <string_view>

#include "reference_impl/core/answer.hpp"
#include "reference_impl/core/shape.hpp"

namespace atenfuzz::reference {

[[noreturn]] inline void reject(std::string_view rule) { throw Rejection{rule}; }
[[noreturn]] inline void leave_unspecified(Exemption exemption) { throw Unspecified{exemption}; }
[[noreturn]] inline void decline(std::string_view reason) { throw Declined{reason}; }

/// Rejects the call unless the condition holds. `broken_rule` says what is wrong with it then.
inline void require(bool condition, std::string_view broken_rule) {
  if (!condition) reject(broken_rule);
}

/// Declines the call unless the reference computes with the dtype.
void admit(DType dtype);

/// Declines the call if the shape is past a limit.
void admit(Sizes shape);

}  // namespace atenfuzz::reference
