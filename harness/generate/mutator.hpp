// Makes cases of one overload from other cases, for a fuzzer.
#pragma once

#include <optional>

#include "harness/generate/composer.hpp"

namespace atenfuzz {

class Mutator {
 public:
  Mutator(const Schema& schema, const Workshop& workshop) : composer_(schema, workshop) {}

  const Composer& composer() const { return composer_; }

  /// A theme that is drawn, where the sweep's come in turn. More of them are large.
  Theme any_theme(Dice& dice) const;

  /// A few changes that mean to keep the call valid.
  Case vary(Case parent, Dice& dice) const;
  /// A few changes towards the edges, valid or not.
  Case provoke(Case parent, Dice& dice) const;
  /// The same call in another dtype, which runs another instance of the same template.
  std::optional<Case> retype(Case parent, DType dtype, Dice& dice) const;

  /// The parent with some arguments of the donor, which may call any overload.
  std::optional<Case> splice(Case parent, const Case& donor, Dice& dice) const;
  /// A call with all the donor's arguments that this overload can take, and new ones for the rest.
  /// None if it cannot take the first.
  std::optional<Case> carry_over(const Case& donor, Dice& dice) const;

 private:
  Composer composer_;
};

}  // namespace atenfuzz
