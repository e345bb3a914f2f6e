// Our dtypes against one release's numbers for them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "harness/case/tensor.hpp"
#include "harness/execute/libtorch/adapter.hpp"

namespace atenfuzz {

class DTypeCodes {
 public:
  explicit DTypeCodes(const adapter::Adapter& adapter);

  /// Negative if the release lacks the dtype.
  std::int32_t code(DType dtype) const { return codes_[static_cast<std::size_t>(dtype)]; }
  std::optional<DType> dtype(std::int64_t code) const;

 private:
  std::array<std::int32_t, reference::kDTypeCount> codes_{};
};

}  // namespace atenfuzz
