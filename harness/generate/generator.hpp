// Makes the cases of one overload: fresh ones on a theme, edits of those that were accepted, and
// stress cases.
#pragma once

#include <cstdint>

#include "harness/generate/call_builder.hpp"
#include "harness/generate/overload_stats.hpp"
#include "harness/generate/program_maker.hpp"

namespace atenfuzz {

class Generator {
 public:
  /// `stats` and `accepted` start out zeroed, and are this overload's alone. If there are
  /// `examples`, fresh cases are derived from them.
  Generator(const Schema& schema, const GeneratorContext& context, std::uint64_t seed,
            OverloadStats& stats, AcceptedCalls& accepted, std::span<const Call> examples = {});

  /// Depends only on the seed, the overload, the index and what was learnt from earlier indices.
  Case make(std::uint64_t index);
  /// The same, but the most valid of a few fresh cases. Nothing if all are invalid.
  std::optional<Call> make_valid(std::uint64_t index,
                                 const std::function<Validity(const Call&)>& validity_of);
  /// Takes the outcome of the case last made.
  void learn(const Case& test_case, const Observation& outcome);

 private:
  Case make_call(std::uint64_t index);
  Case make_small(std::uint64_t index);
  Case make_usual(std::uint64_t index);
  Call fresh(std::uint64_t number, Rng& rng);
  Call from_example(std::uint64_t number, Rng& rng);
  Call edited(std::uint64_t number, Rng& rng);

  CallBuilder builder_;
  ProgramMaker programs_;
  std::uint64_t seed_;
  OverloadStats& stats_;
  AcceptedCalls& accepted_;
  std::span<const Call> examples_;

  // Of the case last made.
  std::optional<DType> dtype_on_trial_;  // if it says whether that is taken
  bool is_parent_wanted_ = false;
  bool is_program_ = false;
};

}  // namespace atenfuzz
