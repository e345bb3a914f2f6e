#include "harness/fuzz/tracer.hpp"

#include "harness/case/wire.hpp"

namespace atenfuzz {

Tracer::Tracer(const Settings& settings, Feedback& feedback, const Path& scratch)
    : settings_(settings),
      feedback_(feedback),
      runner_(settings, scratch, std::bind_front(&Tracer::run_in_worker, this)) {}

Tracer::Trace Tracer::run(const Schema& schema, std::string_view bytes) {
  // LibTorch's caches grow towards the memory cap.
  constexpr std::uint64_t kCasesForEachWorker = 20'000;
  if (runner_.tally().cases >= kCasesForEachWorker) {
    runner_.reset();
    runner_.refresh();
  }
  Trace trace;
  *news_count_ = 0;
  runner_.perform(bytes, schema, CaseRunner::Wait::UnlessLarge,
                  [&](Violation fault) { trace.faults.push_back(std::move(fault)); });
  if (std::ranges::any_of(trace.faults, may_damage_heap)) runner_.refresh();
  trace.is_whole = !runner_.is_disturbed();
  trace.news = news_.items().first(*news_count_);
  return trace;
}

void Tracer::forget() {
  runner_.refresh();
  feedback_.forget();
}

void Tracer::run_in_worker(std::string_view bytes, WorkerSession& session) {
  feedback_.join();
  const Case test_case = decode(bytes, settings_.context.catalog);

  const Verdict verdict = session.examine(test_case);
  const auto news = feedback_.take_news(test_case, verdict.outcome);
  *news_count_ = std::min(news.size(), news_.items().size());
  std::copy_n(news.begin(), *news_count_, news_.items().begin());
  for (const Violation& fault : verdict.faults) session.report(fault);
}

}  // namespace atenfuzz
