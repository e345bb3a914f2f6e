// Makes the cases of one overload: fresh ones on a theme, and edits of those that were accepted.
#pragma once

#include <cstdint>
#include "harness/generate/call_builder.hpp"
#include "harness/generate/overload_stats.hpp"

namespace atenfuzz {

enum class Validity : std::uint8_t { Invalid, MayBeRejected, Valid };

class Generator {
 public:
  /// `stats` starts out zeroed, and is this overload's alone.
  Generator(const Schema& schema, const GeneratorContext& context, std::uint64_t seed,
            OverloadStats& stats);

  /// Depends only on the seed, the overload, the index and what was learnt from earlier indices.
  Case make(std::uint64_t index);
  /// The same, but the most valid of a few fresh cases. It has no schema if all are invalid.
  Case make_valid(std::uint64_t index, const std::function<Validity(const Case&)>& validity_of);
  /// Takes the outcome of the case last made.
  void learn(const Case& test_case, const Observation& outcome);

 private:
  Case make_usual(std::uint64_t index);
  Case fresh(std::uint64_t number, Rng& rng);
  Case edited(std::uint64_t number, Rng& rng);

  CallBuilder builder_;
  std::uint64_t seed_;
  OverloadStats& stats_;

  // Of the case last made.
  std::optional<DType> dtype_on_trial_;  // if it says whether that is taken
  bool is_parent_wanted_ = false;
};

}  // namespace atenfuzz
