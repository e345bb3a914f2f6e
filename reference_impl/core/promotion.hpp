// Type promotion, as the documentation of torch.dtype describes it.
#pragma once

#include <array>
#include <optional>

#include "reference_impl/core/dtype.hpp"
#include "reference_impl/core/operand.hpp"

namespace atenfuzz::reference {

/// `torch.get_default_dtype()`, which the reference takes to be unchanged.
inline constexpr DType kDefaultFloat = DType::Float32;

/// The complex dtype with the precision of a floating or complex one.
DType complex_dtype(DType dtype);

/// `torch.promote_types`.
DType promote_types(DType a, DType b);

/// `torch.can_cast`: a cast may lose precision, but not lower the category.
inline bool can_cast(DType from, DType to) { return category(from) <= category(to); }

/// `torch.result_type`, for any number of operands.
class ResultType {
 public:
  void include(const Operand& operand);

  /// At least one operand must have been included.
  [[nodiscard]] DType dtype() const;

 private:
  std::array<std::optional<DType>, 3> by_kind_;
};

}  // namespace atenfuzz::reference
