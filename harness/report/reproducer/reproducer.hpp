// Programs that fail while a finding's bug is there, and pass once it is fixed.
#pragma once

#include <string>

#include "harness/triage/finding.hpp"

namespace atenfuzz {

enum class Style : std::uint8_t {
  Operator,   // the overload itself, which is sure to show the fault
  Public,     // its public function, in as few lines as can be
  Gradcheck,  // the same, with `torch.autograd.gradcheck` for the check
};

/// Each needs only the stored finding, `upgraded` if it is stored, and gives valid UTF-8 that ends
/// in a newline. Text from the finding is quoted for the language, but not for a page that embeds
/// the program. Throws `Error` if the finding's case is malformed.
std::string python_reproducer(const Finding& finding, Style style = Style::Operator);
std::string cpp_reproducer(const Finding& finding);

/// Python's assignments of the tensors of one call, each to the name of its parameter.
std::string python_inputs(const Case& test_case, const std::string& device);

/// Whether the fault is in Python code or in a peer, so that its C++ reproducer can only say so.
bool needs_python(const Finding& finding);

}  // namespace atenfuzz
