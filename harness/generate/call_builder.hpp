// Writes and edits the cases of one overload. It remembers nothing: which case to ask for next is
// up to the generator or the mutator.
#pragma once

#include <cstdint>
#include <memory>

#include "harness/generate/edit.hpp"
#include "harness/generate/recipe.hpp"

namespace atenfuzz {

class CallBuilder {
 public:
  CallBuilder(const Schema& schema, const GeneratorContext& context);

  const Schema& schema;
  const GeneratorContext& context;

  /// A call on that theme, which is meant to be valid.
  Call build(Theme theme, Rng& rng) const;

  /// Makes the `number`th edit of a series that goes through them all, or another if that one does
  /// not apply.
  void edit(Call& call, std::uint64_t number, Rng& rng) const;
  /// In how many steps that series comes to every edit.
  static std::size_t round_length();

  /// False, with the case as it was, if the edit does not apply or goes past a limit.
  bool apply(Edit edit, Call& call, Rng& rng) const;

  /// Makes shared storage consistent after a change. False if the case is past a limit.
  bool settle(Call& call) const;

  /// Gives an `out=` call the destinations that its other arguments need.
  void fit_destinations(Call& call, Rng& rng) const;

  /// Gives the context's dtypes to whatever has others, but for indices and masks.
  void restrict_dtypes(Call& call, Rng& rng) const;
  /// A draft for more arguments that go with those of a case.
  Draft draft_on(const Theme& theme, Rng& rng) const;

 private:
  /// How to write a valid call of an overload.
  struct Plan {
    Plan(const Schema& schema, const Catalog& catalog);
    void follow(Draft& draft) const;

    Recipe recipe;
    const Schema* forward;
    std::unique_ptr<Plan> forward_plan;
  };

  bool fits(const Call& call) const;

  Plan plan_;
  const Schema* functional_;
};

/// Whether a change has brought in no tensor of a dtype that is not among these, if there are any.
bool keeps_to_dtypes(const CallOrCase auto& before, const CallOrCase auto& after,
                     std::span<const DType> dtypes) {
  if (dtypes.empty()) return true;
  std::array<int, reference::kDTypeCount> gained{};
  for_each_tensor(
      before, [&](const Tensor& tensor) { --gained.at(static_cast<std::size_t>(tensor.dtype)); });
  for_each_tensor(
      after, [&](const Tensor& tensor) { ++gained.at(static_cast<std::size_t>(tensor.dtype)); });
  for (const DType dtype : dtypes) gained.at(static_cast<std::size_t>(dtype)) = 0;
  return std::ranges::max(gained) <= 0;
}

/// An ordinary theme, with the dtype of the case's first tensor.
Theme theme_of(const Call& call);

}  // namespace atenfuzz
