// Makes a standalone fuzzer's inputs, which are cases as JSON.
#pragma once

#include <string>
#include <vector>

#include "harness/campaign/lab.hpp"
#include "harness/generate/mutator.hpp"

namespace atenfuzz {

/// Throws if the text is not a case that this release can run.
Case case_in_text(std::string_view text, const Catalog& catalog);

/// The work is done in a sandbox, since some arguments are the outputs of other calls.
class Breeder {
 public:
  Breeder(const Settings& settings, std::vector<const Schema*> overloads, const Path& scratch);

  /// As `Fuzzee::breed`.
  std::string_view breed(std::string_view kept, std::string_view other, std::size_t most,
                         std::uint64_t seed);

 private:
  struct Order {
    std::uint64_t seed;
    std::size_t most;
    std::size_t kept_size;
    std::size_t child_size;
    std::array<char, std::size_t{1} << 20> child;
  };

  void breed_in_worker(std::string_view parents, Attendant& attendant) const;
  Case child_of(const std::optional<Case>& kept, const std::optional<Case>& other,
                const Workshop& workshop, Dice& dice) const;

  const Settings& settings_;
  std::vector<const Schema*> overloads_;
  Shared<Order> order_;
  Lab lab_;
};

}  // namespace atenfuzz
