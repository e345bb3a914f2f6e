// Makes cases of one overload from other cases, for a fuzzer.
#pragma once

#include <optional>

#include "harness/generate/call_builder.hpp"

namespace atenfuzz {

/// Each gives a case to start from, if it has one.
struct Parents {
  std::function<std::optional<Case>()> same;     // of the mutator's overload
  std::function<std::optional<Case>()> sibling;  // of another form of its operator
  std::function<std::optional<Case>()> any;
};

class Mutator {
 public:
  Mutator(const Schema& schema, const GeneratorContext& context) : builder_(schema, context) {}

  const CallBuilder& builder() const { return builder_; }

  /// A theme that is drawn, where the sweep's come in turn. More of them are large.
  Theme any_theme(Rng& rng) const;

  /// One of the moves below. Nothing if it is the turn of a fresh case, or there is no parent.
  std::optional<Case> mutate(const Parents& parents, Rng& rng) const;
  /// A parent that is pushed to an edge. Nothing if there is no parent that is a single call.
  std::optional<Case> edge_case(const Parents& parents, Rng& rng) const;
  /// A call of this overload with some or all of the arguments of another's.
  std::optional<Case> imitate(const Call& model, const Parents& parents, Rng& rng) const;

  /// A few changes that mean to keep the call valid.
  Call vary(Call parent, Rng& rng) const;
  /// A few changes towards the edges, valid or not.
  Call push_to_edge(Call parent, Rng& rng) const;
  /// The same call in another dtype, which runs another instance of the same template.
  std::optional<Call> retype(Call parent, DType dtype, Rng& rng) const;

  /// The parent with some arguments of the donor, which may call any overload.
  std::optional<Call> splice(Call parent, const Call& donor, Rng& rng) const;
  /// A call with all the donor's arguments that this overload can take, and new ones for the rest.
  /// None if it cannot take the first.
  std::optional<Call> carry_over(const Call& donor, Rng& rng) const;

 private:
  /// A stored case may be a program, and may have any dtype.
  bool is_usable_call(const std::optional<Case>& parent) const;
  std::optional<Case> within_dtypes(std::optional<Call> call, Rng& rng) const;
  std::optional<Call> mutate_call(const Parents& parents, Call base, Rng& rng) const;
  std::optional<Case> mutate_program(Case program, Rng& rng) const;

  CallBuilder builder_;
};

}  // namespace atenfuzz
