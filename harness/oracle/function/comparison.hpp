// Compares one call of a user's function with the same call of its reference.
#pragma once

#include "harness/oracle/function/contract.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/oracle/program_result.hpp"

namespace atenfuzz {

/// What a nudge of the inputs does to equal elements.
enum class Ties : std::uint8_t { Broken, Kept, BrokenAtZeroToo };

class FunctionComparison {
 public:
  /// Calls the reference, with these options.
  FunctionComparison(Trial& trial, const Case& test_case, CallOptions options = {});

  /// Otherwise only a crash counts.
  bool is_valid() const { return is_valid_; }
  /// Of its outcome, its outputs, the inputs that it may write, and any gradients.
  std::optional<Violation> difference(const Observation& own);

 private:
  struct Trace {
    bool is_exact = false;  // no step of the reference has rounded
    bool has_nan = false;   // in any step
    bool has_race = false;  // an index is repeated, and any of its values may win
  };

  std::optional<Violation> first_difference(const Observation& own);
  Observation run_reference(const Case& test_case) const;
  Violation violation_of(std::string symptom, const Observation& own, std::string detail) const;
  std::optional<Violation> other_result(const ProgramResult& own, const ProgramResult& right,
                                        const Observation& observed);
  std::optional<std::int64_t> wrong_element(const Tensor& own, const ProgramResult& right);
  bool depends_on_choice_among_ties(const ProgramResult& right) const;
  bool is_at_jump(const ProgramResult& right, Ties ties) const;
  Trace trace() const;

  Trial& trial_;
  const FunctionContract& contract_;
  const Case& case_;
  CallOptions options_;
  Observation expected_;
  bool is_valid_;
};

}  // namespace atenfuzz
