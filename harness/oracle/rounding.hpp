// Tells rounding from a wrong value, where there is no error bound to go by.
#pragma once

#include "harness/oracle/eager_run.hpp"

namespace atenfuzz {

/// A value is wrong if it is much further from float64's than eager's own is, and than a few ULPs
/// on the inputs explain.
class Rounding {
 public:
  struct Method {
    std::function<ProgramResults(const Case&)> run;  // in eager mode
    /// As `nudged`. Without it, no input is moved.
    std::function<Case(const Case&, double error, std::uint64_t pattern)> nudge;
    double margin = 8;
    bool is_elementwise = false;
    /// The size of the intermediates that are taken to be rounded, whatever the result's size.
    double least_size = 1;
    bool skips_refusals = false;  // or else a run that is refused explains any error
  };

  /// `seen` holds the program's values in eager mode, with any intermediates.
  Rounding(const Case& program, const List& seen, const Method& method);
  explicit Rounding(const EagerRun& eager);

  struct Unexplained {
    std::int64_t element;
    std::optional<Number> in_float64;
  };
  /// The first among `differing` that it does not explain. `result` is one of eager's.
  std::optional<Unexplained> first_unexplained(const ProgramResult& result, const Tensor& actual,
                                               std::span<const std::int64_t> differing) const;

 private:
  std::vector<double> allowances(const ProgramResult& result, const Tensor* precise) const;

  bool is_elementwise_;
  double margin_;
  double least_size_;
  double epsilon_;  // of the program's coarsest dtype
  double terms_ = 1;
  ProgramResults precise_;
  std::vector<ProgramResults> nudged_;
};

/// The elements that `torch.testing.assert_close` would not pass.
std::vector<std::int64_t> differing_elements(const Tensor& own, const Tensor& right,
                                             Closeness closeness);

}  // namespace atenfuzz
