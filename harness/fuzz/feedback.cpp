#include "harness/fuzz/feedback.hpp"

#include <algorithm>

#include "harness/generate/call_builder.hpp"

namespace atenfuzz {
namespace {

/// For a rejection, its message without the numbers. For a result, the kinds of input and output.
std::uint64_t feature_of(const Case& test_case, const Observation& outcome) {
  std::string words = test_case.schema().op;
  if (outcome.failure) {
    std::ranges::copy_if(first_line(outcome.failure->message), std::back_inserter(words),
                         [](char c) { return c >= 'a' && c <= 'z'; });
  } else {
    words += name(theme_of(test_case.last()).dtype);
    words += name(edge_class(test_case));
    const auto outputs = tensors_in(outcome.outputs);
    if (!outputs.empty()) words += std::to_string(outputs.front()->rank());
  }
  return stable_hash(words);
}

}  // namespace

Feedback::Feedback(const Target& target, Guidance wanted) : guidance_(wanted) {
  for (const Path& library : target.libraries()) {
    try {
      coverage_.add(library);
      libraries_.push_back(library);
    } catch (const Error& error) {
      fmt::print(stderr, "atenfuzz: no block coverage of {}: {}\n", library.filename().string(),
                 error.what());
    }
  }
  if (target.info().counts_lines) lines_.emplace();
  if (wanted != Guidance::Blocks || !libraries_.empty() || lines_) return;
  guidance_ = Guidance::Outcomes;
  fmt::print(stderr, "atenfuzz: no block can be counted, so outcomes guide instead\n");
}

std::span<const std::uint64_t> Feedback::take_news(const Case& test_case,
                                                   const Observation& outcome) {
  news_.clear();
  coverage_.take_discoveries(news_);
  if (guidance_ == Guidance::Blocks) return news_;
  news_.clear();
  if (guidance_ == Guidance::None) return news_;
  if (const std::uint64_t feature = feature_of(test_case, outcome); outcomes_.add(feature)) {
    news_.push_back(feature);
  }
  return news_;
}

std::uint64_t Feedback::news_of_program(const Case& program, const Tally& tally) {
  if (guidance_ == Guidance::Blocks) return tally.new_lines;
  const Observation outcome =
      tally.accepted > 0 ? Observation() : unsupported(tally.rejection.data());
  return take_news(program, outcome).size();
}

void Feedback::forget() {
  coverage_.forget();
  outcomes_.clear();
}

Json Feedback::to_json() const {
  Json json = {{"guidance", name(guidance_)}};
  if (lines_) json["lines"] = lines_->count();
  if (libraries_.empty()) return json;
  std::map<std::string, std::uint64_t> by_library;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < libraries_.size(); ++i) {
    const std::uint64_t blocks = coverage_.blocks(i);
    by_library[libraries_[i].filename()] += blocks;
    total += blocks;
  }
  json["blocks"] = total;
  json["blocks_by_library"] = by_library;
  return json;
}

}  // namespace atenfuzz
