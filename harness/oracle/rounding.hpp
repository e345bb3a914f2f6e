// Tells a compiled program's rounding from a wrong value, where there is no error bound to go by.
#pragma once

#include "harness/oracle/eager_run.hpp"

namespace atenfuzz {

/// A value is wrong if it is much further from float64's than eager's own is, and than a few ULPs
/// on the inputs explain.
class Rounding {
 public:
  explicit Rounding(const EagerRun& eager);

  struct Unexplained {
    std::int64_t element;
    std::optional<Number> in_float64;
  };
  /// The first among `differing` that it does not explain. `result` is one of eager's.
  std::optional<Unexplained> first_unexplained(const ProgramResult& result, const Tensor& compiled,
                                               std::span<const std::int64_t> differing) const;

 private:
  std::vector<double> allowances(const ProgramResult& result, const Tensor* precise) const;

  bool is_elementwise_;
  double epsilon_;  // of the program's coarsest dtype
  double terms_ = 1;
  ProgramResults precise_;
  std::vector<ProgramResults> nudged_;
};

}  // namespace atenfuzz
