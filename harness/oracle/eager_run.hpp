// A program's results in eager mode, and how much of them a compiler must match.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "harness/oracle/program_result.hpp"
#include "harness/oracle/reference.hpp"

namespace atenfuzz {

class EagerRun {
 public:
  /// With `may_differentiate`, it has a backward if an output requires a gradient.
  EagerRun(Case test_case, bool may_differentiate, const OracleContext& context,
           const Caller& caller);
  EagerRun(const EagerRun&) = delete;
  EagerRun& operator=(const EagerRun&) = delete;

  const Case test_case;
  const OracleContext& context;
  bool is_differentiated = false;
  /// Its failure says why the program is not worth compiling, if it is not.
  Observation observed;
  ProgramResults results;

  // What the documentation leaves open.
  std::optional<Exemption> whole_program;
  std::optional<Exemption> acceptance;  // so that a compiler may refuse it
  std::optional<Exemption> values;
  std::optional<Exemption> finiteness;  // of a value
  std::optional<Exemption> gradients;
  std::set<std::size_t> auxiliary_outputs;

  /// Runs a program like it, with a backward if it has one.
  ProgramResults run_other(const Case& other) const;

  struct Opinions {
    ReferenceOpinion of_compiled;
    ReferenceOpinion of_eager;
  };
  /// Nothing unless the program is one call, which the reference can judge.
  std::optional<Opinions> ask_reference_about(const Observation& compiled);

 private:
  /// Takes each call in turn. False if the program should not be compiled.
  bool note(Trial& trial, bool is_last);
  void note_answer(const reference::Outputs& outputs, std::set<std::size_t>& auxiliary);

  Caller on_eager_;
  reference::Overload reference_;
  std::optional<Trial> last_call_;
};

}  // namespace atenfuzz
