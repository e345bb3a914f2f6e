// One turn of one overload, inside a worker: the cases that libFuzzer asks for.
#pragma once

#include <optional>
#include <vector>

#include "harness/fuzz/shared_state.hpp"
#include "harness/generate/mutator.hpp"
#include "harness/generate/program_maker.hpp"
#include "harness/search/worker_session.hpp"

namespace atenfuzz {

/// A breakpoint fires once, and a worker may die at any moment, so the corpus is the campaign's and
/// not libFuzzer's. What libFuzzer offers, the finds of this worker, is one source of parents more.
class GuidedSource final : public CaseSource, private FuzzTarget {
 public:
  /// What the turn yields is added to `yield` as it comes.
  GuidedSource(SharedFuzzState& shared, const Schema& schema, WorkerSession& session,
               double& yield);

  void drive(const std::function<bool()>& step) override;
  std::optional<Case> next() override { return std::move(case_); }
  bool wants(const Hit& hit) override;
  void learn(Case test_case, const Observation& observed) override;

 private:
  using Entry = Corpus::Entry;

  std::string_view mutate(std::string_view kept, std::string_view other, std::size_t most,
                          std::uint64_t seed) override;
  void test(std::string_view input) override;
  Case next_case(std::string_view kept);
  std::optional<Case> seek_fault(const Parents& parents);
  Case fresh();
  std::optional<Case> retyped();
  std::optional<Case> parent(std::string_view kept);
  std::optional<Case> sibling();
  std::optional<Case> any_other(std::string_view kept);
  std::optional<Case> pick(std::span<Entry* const> entries);

  Observation probe(const Case& call);
  bool is_news(const Case& test_case, const Observation& outcome);
  Entry* keep_if_news(const Case& test_case, const Schema& overload, const Observation& outcome);

  SharedFuzzState& shared_;
  const Schema& schema_;
  WorkerSession& session_;
  double& yield_;
  OverloadStats& stats_;
  Rng rng_;
  GeneratorContext context_;
  Mutator mutator_;
  ProgramMaker programs_;
  const std::function<bool()>* step_ = nullptr;

  std::vector<Entry*> entries_;
  std::vector<Entry*> untried_;
  std::vector<Entry*> to_retype_;
  std::vector<Case> accepted_;  // lately, whether or not they did anything new

  // The case that was made last, and how.
  Case case_;
  std::string bytes_;
  Entry* stored_ = nullptr;
  bool is_retyped_ = false;
  std::optional<DType> dtype_on_trial_;
};

}  // namespace atenfuzz
