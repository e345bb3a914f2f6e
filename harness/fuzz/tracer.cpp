#include "harness/fuzz/tracer.hpp"

#include "harness/case/wire.hpp"

namespace atenfuzz {

Tracer::Tracer(const Settings& settings, Feedback& feedback, const Path& scratch)
    : settings_(settings),
      feedback_(feedback),
      lab_(settings, scratch, std::bind_front(&Tracer::run_in_worker, this)) {}

Tracer::Trace Tracer::run(const Schema& schema, std::string_view bytes) {
  // LibTorch's caches grow towards the memory cap.
  constexpr std::uint64_t kCasesForEachWorker = 20'000;
  if (lab_.tally().cases >= kCasesForEachWorker) {
    lab_.reset();
    lab_.refresh();
  }
  Trace trace;
  *news_count_ = 0;
  lab_.perform(bytes, schema, Lab::Wait::UnlessLarge,
               [&](Fault fault) { trace.faults.push_back(std::move(fault)); });
  if (std::ranges::any_of(trace.faults, may_damage_heap)) lab_.refresh();
  trace.is_whole = !lab_.is_disturbed();
  trace.news = news_.items().first(*news_count_);
  return trace;
}

void Tracer::forget() {
  lab_.refresh();
  feedback_.forget();
}

void Tracer::run_in_worker(std::string_view bytes, Attendant& attendant) {
  feedback_.join();
  const Case test_case = decode(bytes, settings_.bench.catalog);

  const Verdict verdict = attendant.examine(test_case);
  const auto news = feedback_.take_news(test_case, verdict.outcome);
  *news_count_ = std::min(news.size(), news_.items().size());
  std::copy_n(news.begin(), *news_count_, news_.items().begin());
  for (const Fault& fault : verdict.faults) attendant.report(fault);
}

}  // namespace atenfuzz
