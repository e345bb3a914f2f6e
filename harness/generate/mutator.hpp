// Makes cases of one overload from other cases, for a fuzzer.
#pragma once

#include <optional>

#include "harness/generate/call_builder.hpp"

namespace atenfuzz {

class Mutator {
 public:
  Mutator(const Schema& schema, const GeneratorContext& context) : builder_(schema, context) {}

  const CallBuilder& builder() const { return builder_; }

  /// A theme that is drawn, where the sweep's come in turn. More of them are large.
  Theme any_theme(Rng& rng) const;

  /// A few changes that mean to keep the call valid.
  Case vary(Case parent, Rng& rng) const;
  /// A few changes towards the edges, valid or not.
  Case push_to_edge(Case parent, Rng& rng) const;
  /// The same call in another dtype, which runs another instance of the same template.
  std::optional<Case> retype(Case parent, DType dtype, Rng& rng) const;

  /// The parent with some arguments of the donor, which may call any overload.
  std::optional<Case> splice(Case parent, const Case& donor, Rng& rng) const;
  /// A call with all the donor's arguments that this overload can take, and new ones for the rest.
  /// None if it cannot take the first.
  std::optional<Case> carry_over(const Case& donor, Rng& rng) const;

 private:
  CallBuilder builder_;
};

}  // namespace atenfuzz
