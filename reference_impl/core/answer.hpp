// What the reference says of one call.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reference_impl/core/exemption.hpp"
#include "reference_impl/core/number.hpp"
#include "reference_impl/core/tensor.hpp"

namespace atenfuzz::reference {

/// What one output element must be. All NaNs are equal.
struct Expectation {
  enum class Kind : std::uint8_t {
    Exact,        // equal to `value`; the two zeros are equal
    ExactSign,    // equal to `value`, down to the sign of a zero
    Bounded,      // no further than `bound` from `value`, in modulus if complex
    Checked,      // one of several: `Outputs::check` decides
    Unspecified,  // anything, by `exemption`
  };

  Number value;
  double bound = 0;
  Kind kind = Kind::Exact;
  Exemption exemption{};
};

struct ExpectedTensor {
  DType dtype = DType::Float32;
  Shape shape;
  std::vector<Expectation> elements;  // row-major
  /// Set if nothing is promised of this output, not even its dtype and shape.
  bool is_auxiliary = false;
};

/// A property that the outputs lack.
struct Violation {
  std::string_view rule;  // the same words for every call: it goes into a finding's id
  std::string detail;
};

/// The call is valid. Its outputs are the arguments that it writes, in the signature's order, or
/// else what it returns. Lists are flattened, and a returned Python number is a zero-dim tensor.
struct Outputs {
  std::vector<ExpectedTensor> tensors;
  /// Set where the answer is not unique. It is given contiguous outputs of the expected dtypes and
  /// shapes, and may be used for as long as the call's arguments live.
  std::function<std::optional<Violation>(std::span<const Tensor>)> check;
  /// Set where nothing says whether the call is valid, so that a clean rejection passes too.
  std::optional<Exemption> may_reject;
};

/// The call must be rejected.
struct Rejection {
  std::string_view rule;  // the same words for every call: it goes into a finding's id
};

/// Any result or clean rejection passes.
struct Unspecified {
  Exemption exemption;
};

/// The call is outside what the reference computes: a dtype, a rank or a size.
struct Declined {
  std::string_view reason;
};

using Answer = std::variant<Outputs, Rejection, Unspecified, Declined>;

}  // namespace atenfuzz::reference
