// Reduces a corpus. A breakpoint tells only which case was the first to reach a block, so this is a
// series of passes, each of which keeps the cases that are first at something.
#include <algorithm>
#include <set>

#include "harness/case/corpus_files.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/fuzz/fault_counts.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/tracer.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

struct Candidate {
  const Schema* schema;
  std::string bytes;
  std::string line;

  explicit Candidate(const Case& test_case)
      : schema(&test_case.schema()), bytes(encode(test_case)), line(compact(to_json(test_case))) {}
};

/// Values are most of a stored case, and many paths do not depend on those of a float.
Case without_values(Case test_case) {
  for_each_tensor(test_case, [](Tensor& tensor) {
    if (!is_integral(tensor.dtype) || tensor.numel() > 16) {
      std::ranges::fill(tensor.data, std::byte{0});
    }
  });
  return test_case;
}

/// A finding, or a case with a note, holds more than a corpus would keep of it.
bool holds_more_than_case(const Field& stored) {
  const Json& whole = stored.document();
  const auto is_note = [](const auto& member) {
    return !is_one_of(member.key(), {"format", "op", "args", "inputs", "calls", "returns"});
  };
  const auto members = whole.items();
  // NOLINTNEXTLINE(modernize-use-ranges): nlohmann's proxy is no range
  return &whole != &stored.json() || std::any_of(members.begin(), members.end(), is_note);
}

struct StoredCorpus {
  std::vector<Candidate> candidates;
  std::vector<Candidate> fixed;  // these stay, whatever they reach
  std::size_t cases = 0;
  std::size_t in_kept_files = 0;
};

/// The lines that are to be written again as they are go to `reduction`.
StoredCorpus read_corpus(const Path& path, const OracleContext& context, bool is_in_place,
                         Reduction& reduction) {
  const Descriptor from_reduction = lock_folder(path, Holder::Reader);
  StoredCorpus corpus;
  for (const Path& file : stored_files(path)) {
    const bool stays = is_in_place && !is_corpus_file(file);
    if (is_in_place && !stays) reduction.replaced.push_back(file);
    reduction.kept_files += stays ? 1 : 0;
    const auto add = [&](const Field& stored, const std::string&) {
      ++corpus.cases;
      corpus.in_kept_files += stays ? 1 : 0;
      const bool fits = fits_release(stored, context.catalog, context.target.release);
      const bool is_fixed = stays || !fits || (is_in_place && holds_more_than_case(stored));
      if (is_fixed && !stays) reduction.lines.push_back(compact(stored.document()));
      if (fits)
        (is_fixed ? corpus.fixed : corpus.candidates)
            .emplace_back(read_case(stored, context.catalog));
    };
    for_each_document(file, [&](std::string_view text, const std::string& source) {
      visit_case_in(text, source, add);
    });
  }
  return corpus;
}

class CorpusFilter {
 public:
  CorpusFilter(const Settings& settings, std::vector<Candidate> fixed)
      : fixed_(std::move(fixed)),
        feedback_(settings.target, Guidance::Blocks),
        tracer_(settings, feedback_, scratch_.path()) {}

  /// Keeps, in order, the candidates that reach a block or show a fault that no fixed or earlier
  /// one has. If `among` is given, the blocks and faults that it lacks count for nothing.
  std::set<std::uint64_t> pass(std::vector<Candidate>& candidates,
                               const std::set<std::uint64_t>* among) {
    tracer_.forget();
    std::set<std::uint64_t> seen;
    const auto is_wanted = [&](std::uint64_t feature) {
      return (among == nullptr || among->contains(feature)) && seen.insert(feature).second;
    };
    const auto adds_nothing = [&](const Candidate& candidate) {
      const Tracer::Trace trace = tracer_.run(*candidate.schema, candidate.bytes);
      if (!trace.is_whole) throw Error("a killed worker took blocks along, so nothing is written");
      auto wanted = std::ranges::count_if(trace.news, is_wanted);
      for (const Hit& hit : trace.hits) {
        wanted += is_wanted(FaultCounts::key_of(hit)) ? 1 : 0;
      }
      return wanted == 0;
    };
    std::ranges::for_each(fixed_, adds_nothing);
    std::erase_if(candidates, adds_nothing);
    return seen;
  }

  Json figures(std::size_t cases) const {
    Json json = feedback_.to_json();
    json["cases"] = cases;
    return json;
  }

 private:
  std::vector<Candidate> fixed_;
  TemporaryFolder scratch_;
  Feedback feedback_;
  Tracer tracer_;
};

}  // namespace

Reduction reduce_corpus(const Settings& settings, const Path& path, bool is_in_place) {
  const Catalog& catalog = settings.context.catalog;
  Reduction reduction;
  StoredCorpus corpus = read_corpus(path, settings.context, is_in_place, reduction);
  std::vector<Candidate>& candidates = corpus.candidates;
  if (candidates.empty() && corpus.fixed.empty()) {
    throw Error("no case was run: {} holds none that this release supports", path.string());
  }
  const auto shortest_first = [&] {
    std::ranges::sort(candidates, {}, [](const Candidate& c) {
      return std::pair(c.line.size(), std::string_view(c.line));
    });
    candidates.erase(std::ranges::unique(candidates, {}, &Candidate::line).begin(),
                     candidates.end());
  };

  settings.target.warm_up();
  CorpusFilter filter(settings, std::move(corpus.fixed));
  shortest_first();
  const std::set<std::uint64_t> features = filter.pass(candidates, nullptr);
  reduction.before = filter.figures(corpus.cases);

  for (std::size_t i = 0, count = candidates.size(); i < count; ++i) {
    Candidate plainer(without_values(decode<Case>(candidates[i].bytes, &catalog)));
    if (plainer.line.size() < candidates[i].line.size()) candidates.push_back(std::move(plainer));
  }
  if (!candidates.empty()) {
    shortest_first();
    filter.pass(candidates, &features);
    // The long cases that had to stay make many a short one needless.
    std::ranges::reverse(candidates);
    filter.pass(candidates, &features);
  }

  for (Candidate& candidate : candidates) reduction.lines.push_back(std::move(candidate.line));
  std::ranges::sort(reduction.lines);
  reduction.after = filter.figures(reduction.lines.size() + corpus.in_kept_files);
  return reduction;
}

}  // namespace atenfuzz
