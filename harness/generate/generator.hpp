// Makes the cases of one overload: fresh ones on a theme, and edits of those that were accepted.
#pragma once

#include <cstdint>
#include <memory>

#include "harness/generate/draft.hpp"
#include "harness/generate/experience.hpp"
#include "harness/generate/recipe.hpp"

namespace atenfuzz {

class Generator {
 public:
  /// `experience` starts out zeroed, and is this overload's alone.
  Generator(const Schema& schema, const Workshop& workshop, std::uint64_t seed,
            Experience& experience);

  /// Depends only on the seed, the overload, the index and what was learnt from earlier indices.
  Case make(std::uint64_t index);
  /// Takes the outcome of the case last made.
  void learn(const Case& test_case, const Outcome& outcome);

 private:
  /// How to write a valid call of an overload.
  struct Plan {
    Plan(const Schema& schema, const Catalog& catalog);
    void follow(Draft& draft) const;

    Recipe recipe;
    const Schema* forward;
    std::unique_ptr<Plan> forward_plan;
  };

  Case fresh(std::uint64_t number, Dice& dice);
  Case edited(std::uint64_t number, Dice& dice);
  void edit(Case& test_case, std::uint64_t number, Dice& dice) const;
  bool fits(const Case& test_case) const;

  const Schema& schema_;
  const Workshop& workshop_;
  std::uint64_t seed_;
  Experience& experience_;
  Plan plan_;
  const Schema* functional_;
  std::optional<DType> dtype_on_trial_;  // of the case last made, if it says whether that is taken
};

}  // namespace atenfuzz
