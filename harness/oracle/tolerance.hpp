// How far apart two floats may be, beyond the reference's own bound.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/case/schema.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

struct Closeness {
  double rtol = 0;
  double atol = 0;

  double around(double magnitude) const { return atol + (rtol * magnitude); }
};

/// The defaults of `torch.testing.assert_close`.
Closeness default_closeness(DType dtype);

/// The modulus of the difference. It is zero for two NaNs, and infinite for one.
double distance(DType dtype, const Number& a, const Number& b);
double magnitude(DType dtype, const Number& number);

/// The wider tolerances that a user gives for some operators.
class Tolerances {
 public:
  Tolerances() = default;
  explicit Tolerances(const Path& file);
  /// The `entries` of such a file.
  explicit Tolerances(const Field& entries);

  /// `base`, widened by every rule that applies.
  Closeness widen(Closeness base, const Schema& schema, DType dtype) const;

  std::vector<std::string> globs() const;
  Json to_json() const;

 private:
  struct Rule {
    std::vector<std::string> ops;
    std::optional<DType> dtype;
    Closeness closeness;
  };

  std::vector<Rule> rules_;
};

}  // namespace atenfuzz
