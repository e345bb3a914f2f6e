// Puts a case to the reference.
#pragma once

#include <optional>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/release.hpp"
#include "reference_impl/reference.hpp"

namespace atenfuzz {

/// Empty if the reference lacks the overload.
reference::Overload find_reference(const Schema& schema, reference::Backend backend);

/// A view of the tensor's values, which must outlive it, as a contiguous tensor.
reference::Tensor as_contiguous(const Tensor& tensor);

/// Whether a user may make a call, as far as the reference knows, and if not, why not.
struct Ruling {
  Validity validity = Validity::Unknown;
  std::string rule;

  static auto members(auto& self) { return std::tie(self.validity, self.rule); }
};

Ruling ruling_on(const Call& call, Release release);

/// The answer, with the arguments that its check reads. The case must outlive it.
class ReferenceCall {
 public:
  ReferenceCall(const reference::Overload& overload, const Call& call, Release release);

  const reference::Answer& answer() const { return answer_; }

  Validity validity() const;

 private:
  std::optional<Call> with_small_gaps_;
  std::vector<reference::Value> arguments_;
  reference::Answer answer_;
};

}  // namespace atenfuzz
