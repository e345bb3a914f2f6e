#include "harness/fuzz/result_collector.hpp"

#include <cmath>

#include "harness/case/corpus_files.hpp"
#include "harness/case/write_json.hpp"

namespace atenfuzz {

void ResultCollector::add_round(std::vector<Turn> turns) {
  constexpr Seconds kLongestInterval{20};
  for (auto& [result, keys] : turns) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      Found& found = found_[result.findings[i].second_id()];
      found.keys.insert(keys[i]);
      found.finding = std::move(result.findings[i]);
      result.findings[i] = with_new_hits(found);
    }
    on_overload_(std::move(result));
  }
  report_progress();
  // The intervals double, since a young campaign would lose the most to being killed.
  if (elapsed() - last_saved_ > std::min(last_saved_, kLongestInterval)) save_corpus();
}

void ResultCollector::close() {
  save_corpus();
  report_progress();
  for (auto& [id, found] : found_) {
    const Finding finding = with_new_hits(found);
    if (finding.hits > 0) on_overload_({.op = finding.op, .findings = {finding}});
  }
  std::size_t untried = 0;
  for (const Schema* schema : shared_.overloads) untried += shared_.corpus.untried(*schema);
  if (untried == 0) return;
  fmt::print(stderr, "atenfuzz: there was no time to run {}\n", counted(untried, "stored case"));
}

Finding ResultCollector::with_new_hits(Found& found) const {
  std::uint64_t hits = 0;
  for (const FaultCounts::Key key : found.keys) hits += shared_.fault_counts.count(key);
  hits = std::max<std::uint64_t>(hits, 1);  // a worker that was killed may not have counted it
  Finding finding = found.finding;
  finding.hits = hits - std::exchange(found.reported, hits);
  return finding;
}

void ResultCollector::report_progress() {
  constexpr double kPoints = 100;
  const double seconds = std::round(elapsed().count() * 10) / 10;
  Json members = shared_.feedback.to_json();
  members["seconds"] = seconds;
  members["corpus"] = shared_.corpus.entries().size();
  const double previous = growth_.empty() ? 0 : growth_.back()[0].get<double>();
  if (seconds - previous >= plan_.time.count() / kPoints && members.contains("blocks")) {
    growth_.push_back({seconds, members["blocks"]});
  }
  members["growth"] = growth_;
  on_progress_(members);
}

void ResultCollector::save_corpus() {
  last_saved_ = elapsed();
  if (plan_.corpus.empty()) return;
  std::vector<Corpus::Entry*> unsaved;
  std::vector<std::string> lines;
  for (Corpus::Entry& entry : shared_.corpus.entries()) {
    if (!entry.is_whole || !entry.is_unsaved) continue;
    unsaved.push_back(&entry);
    lines.push_back(compact(to_json(shared_.corpus.case_of(entry))));
  }
  write_corpus_files(plan_.corpus, lines);
  for (Corpus::Entry* entry : unsaved) entry->is_unsaved = false;
}

}  // namespace atenfuzz
