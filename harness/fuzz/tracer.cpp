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
                  [&](Hit hit) { trace.hits.push_back(std::move(hit)); });
  if (std::ranges::any_of(trace.hits, may_damage_heap)) runner_.refresh();
  trace.is_whole = !runner_.is_disturbed();
  trace.news = news_.items().first(*news_count_);
  return trace;
}

void Tracer::forget() {
  runner_.refresh();
  feedback_.forget();
}

void Tracer::run_in_worker(std::string_view bytes, WorkerSession& session) {
  struct Traced final : OneCase {
    Traced(Case test_case, Tracer& tracer) : OneCase(std::move(test_case)), tracer(tracer) {}
    void learn(Case test_case, const Observation& observed) override {
      const auto news = tracer.feedback_.take_news(test_case, observed);
      *tracer.news_count_ = std::min(news.size(), tracer.news_.items().size());
      std::copy_n(news.begin(), *tracer.news_count_, tracer.news_.items().begin());
    }
    Tracer& tracer;
  };
  feedback_.join();
  Traced source(decode<Case>(bytes, &settings_.context.catalog), *this);
  session.search(source, Scope::EveryCall);
}

}  // namespace atenfuzz
