// Chooses the programs of one overload: those on special tensors, and those of `--calls`.
#pragma once

#include "harness/generate/call_builder.hpp"
#include "harness/generate/overload_stats.hpp"

namespace atenfuzz {

class ProgramMaker {
 public:
  ProgramMaker(const CallBuilder& builder, OverloadStats& stats)
      : builder_(builder), stats_(stats) {}

  /// Whether a search's case of this index should be a program. Most are where `--calls` asks for
  /// them. Otherwise a few are, and more once the overload is seen to take special tensors.
  bool is_due(std::uint64_t index) const;
  /// `parent` may give a call that was accepted. The result is one call if no program can be made.
  Case make(const std::function<std::optional<Call>()>& parent, Rng& rng);
  /// Takes what the program that was made last has shown.
  void learn(const Observation& observed);

 private:
  std::optional<Form> next_form(Rng& rng) const;
  Call fresh_call(Rng& rng) const;

  const CallBuilder& builder_;
  OverloadStats& stats_;
  std::optional<Form> form_;
};

}  // namespace atenfuzz
