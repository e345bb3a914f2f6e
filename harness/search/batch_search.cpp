#include "harness/search/batch_search.hpp"

#include "harness/case/program.hpp"
#include "harness/case/wire.hpp"
#include "harness/generate/for_compilers.hpp"
#include "harness/generate/reruns.hpp"
#include "harness/search/death.hpp"

namespace atenfuzz {

BatchSearch::BatchSearch(const SearchSettings& settings, const Path& scratch)
    : settings_(settings),
      learnt_(settings.context.catalog.schemas().size()),
      making_(settings, scratch,
              [this](std::string_view order, WorkerSession& session) {
                make_in_worker(decode<Order>(order, &settings_.context.catalog), session);
              }),
      compiling_(settings, scratch) {}

void BatchSearch::make_in_worker(const Order& order, WorkerSession& session) {
  Learnt& learnt = learnt_[order.schema->index];
  Rng rng(order.seed);
  GeneratorContext context = session.generator_context([&](const Case& call) {
    return session.probe(call, learnt.backoff, rng.real(0, 1))
        .value_or(unsupported("it may crash"));
  });
  context.companions = settings_.companions;
  const auto program = program_to_compile(Mutator(*order.schema, context), order.parent,
                                          order.is_differentiated && context.target.has_gradients,
                                          learnt.dtypes, rng);
  const std::string bytes = program ? encode(*program) : "";
  if (bytes.size() <= made_->bytes.size())
    made_->size = bytes.copy(made_->bytes.data(), bytes.size());
}

std::optional<Case> BatchSearch::make(const Schema& schema, std::uint64_t seed,
                                      bool is_differentiated, const std::optional<Case>& parent) {
  making_.reset();
  made_->size = 0;
  const auto death = making_.perform(encode(Order{&schema, seed, is_differentiated, parent}),
                                     schema, CaseRunner::Wait::Briefly, [](const Hit&) {});
  if (death) learnt_[schema.index].backoff.add(death->test_case, true);
  if (death || made_->size == 0) return std::nullopt;
  return decode<Case>({made_->bytes.data(), made_->size}, &settings_.context.catalog);
}

std::vector<BatchSearch::Result> BatchSearch::examine_together(std::span<const Case> programs,
                                                               Scope scope) {
  std::vector<Result> results;
  // One of them kills the compiler or its kernels, and halving finds which.
  if (programs.size() > 1 && !compiling_.prepare(programs, scope)) {
    results = examine_together(programs.first(programs.size() / 2), scope);
    std::ranges::move(examine_together(programs.subspan(programs.size() / 2), scope),
                      std::back_inserter(results));
    return results;
  }
  for (const Case& program : programs) {
    compiling_.take_tally();
    std::vector<Hit> hits = compiling_.examine(program, "", CaseRunner::Wait::Fully, scope);
    results.push_back({compiling_.take_tally(), std::move(hits)});
  }
  return results;
}

std::vector<Case> BatchSearch::suspects_in(const Hit& hit) {
  const Case& program = hit.test_case;
  // A death is known only of the program, and not of the values on which it came.
  if (is_fatal(hit)) {
    std::vector<Case> suspects = with_other_values(program);
    suspects.insert(suspects.begin(), program);
    return suspects;
  }
  std::vector<Case> suspects;
  for (std::size_t count = 1; program.calls.size() > 1 && count <= program.calls.size(); ++count) {
    const Case so_far = first_calls(program, count);
    // A view is seldom at fault by itself, and each suspect costs as much as a new program.
    if (so_far.schema().returns_view()) continue;
    const std::optional<Observation> observed = making_.observe(so_far);
    if (auto call = observed ? call_as_made(so_far, *observed) : std::nullopt)
      suspects.emplace_back(std::move(*call));
  }
  return suspects;
}

std::vector<BatchSearch::Result> BatchSearch::examine(std::span<const Case> programs) {
  // A compiler's caches grow.
  constexpr int kBatchesForEachWorker = 24;
  if (++batches_ % kBatchesForEachWorker == 0) compiling_.refresh();
  std::vector<Result> results = examine_together(programs, Scope::OtherValues);

  std::vector<Case> suspects;
  std::vector<Result*> owners;
  for (Result& result : results) {
    if (result.hits.empty()) continue;
    std::ranges::move(suspects_in(result.hits.front()), std::back_inserter(suspects));
    owners.resize(suspects.size(), &result);
  }
  std::vector<Result> alone = examine_together(suspects, Scope::LastCall);
  for (std::size_t i = alone.size(); i-- > 0;) {
    if (!alone[i].hits.empty()) owners[i]->hits = std::move(alone[i].hits);
  }
  return results;
}

}  // namespace atenfuzz
