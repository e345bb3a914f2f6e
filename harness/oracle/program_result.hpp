// The results of a program or a function, and the words for a difference between two sides'
// results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/observation.hpp"
#include "harness/oracle/symptom.hpp"

namespace atenfuzz {

/// Something that a caller sees of a program once it has run.
struct ProgramResult : ObservedTensor {
  enum class Role : std::uint8_t { Output, Input, Gradient };

  Role role = Role::Output;
  std::size_t index = 0;  // among those of its role
};

inline auto names_of(ProgramResult::Role /*role*/) {
  return std::to_array<std::string_view>({"output", "input", "gradient"});
}

using ProgramResults = std::vector<ProgramResult>;

/// Of either side's observation. Outputs come first.
ProgramResults results_of(const Case& program, const Observation& observed);
const ProgramResult* counterpart_of(const ProgramResult& result, const ProgramResults& among);
/// Such as "output 0".
std::string label_of(const ProgramResult& result);
/// A Python number is compared as a tensor, and a gradient that is None as zeros.
void make_comparable(ProgramResult& result, const ProgramResult& other);

/// How a result differs from its counterpart.
struct ResultDifference {
  const Symptom* symptom;
  std::string detail;  // ends with the counterpart's side, for the caller to say whose that is
};

/// Both results must be tensors. Gives nothing if their dtypes and shapes agree.
std::optional<ResultDifference> difference_in_form(const ProgramResult& own,
                                                   const ProgramResult& right);
/// Both must be tensors of one dtype and shape, which differ in that element.
ResultDifference difference_in_element(const ProgramResult& own, const ProgramResult& right,
                                       std::int64_t element);
/// Sets the outcome's `output`, or else its `input`.
void point_at_result(Outcome& outcome, const ProgramResult& result);

}  // namespace atenfuzz
