// Makes a standalone fuzzer's inputs, which are cases as JSON.
#pragma once

#include <string>
#include <vector>

#include "harness/generate/mutator.hpp"
#include "harness/search/case_runner.hpp"

namespace atenfuzz {

/// Throws if the text is not a case that this release can run.
Case case_in_text(std::string_view text, const Catalog& catalog);

/// The work is done in a sandbox, since some arguments are the outputs of other calls.
class InputMutator {
 public:
  InputMutator(const Settings& settings, std::vector<const Schema*> overloads, const Path& scratch);

  /// As `FuzzTarget::mutate`.
  std::string_view mutate(std::string_view kept, std::string_view other, std::size_t most,
                          std::uint64_t seed);

 private:
  struct Order {
    std::uint64_t seed;
    std::size_t most;
    std::size_t kept_size;
    std::size_t child_size;
    std::array<char, std::size_t{1} << 20> child;
  };

  void mutate_in_worker(std::string_view parents, WorkerSession& session) const;
  const Settings& settings_;
  std::vector<const Schema*> overloads_;
  Shared<Order> order_;
  CaseRunner runner_;
};

}  // namespace atenfuzz
