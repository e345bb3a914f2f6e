// Reduces a corpus. A breakpoint tells only which case was the first to reach a block, so this is a
// series of passes, each of which keeps the cases that are first at something.
#include <algorithm>
#include <set>

#include "harness/case/corpus_files.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/fuzz/fuzz.hpp"
#include "harness/fuzz/sightings.hpp"
#include "harness/fuzz/tracer.hpp"

namespace atenfuzz {
namespace {

struct Candidate {
  const Schema* schema;
  std::string bytes;
  std::string line;

  explicit Candidate(const Case& test_case)
      : schema(test_case.schema), bytes(encode(test_case)), line(compact(to_json(test_case))) {}
};

/// Values are most of a stored case, and many paths do not depend on those of a float.
Case without_values(Case test_case) {
  for_each_tensor(test_case.args, [](Tensor& tensor) {
    if (!is_integral(tensor.dtype) || tensor.numel() > 16) {
      std::ranges::fill(tensor.data, std::byte{0});
    }
  });
  return test_case;
}

/// The cases that the release cannot run go to `foreign`, as they are.
std::vector<Candidate> read_candidates(const Path& path, const Bench& bench,
                                       std::vector<std::string>& foreign) {
  const Descriptor from_reduction = lock_folder(path, Holder::Reader);
  std::vector<Candidate> candidates;
  for_each_stored_case(path, [&](const Field& stored, const std::string&) {
    if (fits_release(stored, bench.catalog, bench.target.release)) {
      candidates.emplace_back(read_case(stored, bench.catalog));
    } else {
      foreign.push_back(compact(stored.json()));
    }
  });
  return candidates;
}

class Sieve {
 public:
  explicit Sieve(const Settings& settings)
      : feedback_(settings.target, Guidance::Blocks),
        tracer_(settings, feedback_, scratch_.path()) {}

  /// Keeps, in order, the candidates that reach a new block or show a new fault. If `among` is
  /// given, the blocks and faults that it lacks count for nothing.
  std::set<std::uint64_t> pass(std::vector<Candidate>& candidates,
                               const std::set<std::uint64_t>* among) {
    tracer_.forget();
    std::set<std::uint64_t> seen;
    const auto is_wanted = [&](std::uint64_t feature) {
      return (among == nullptr || among->contains(feature)) && seen.insert(feature).second;
    };
    std::erase_if(candidates, [&](const Candidate& candidate) {
      const Tracer::Trace trace = tracer_.run(*candidate.schema, candidate.bytes);
      if (!trace.is_whole) throw Error("a killed worker took blocks along, so nothing is written");
      auto wanted = std::ranges::count_if(trace.news, is_wanted);
      for (const Fault& fault : trace.faults) {
        wanted += is_wanted(Sightings::key_of(fault)) ? 1 : 0;
      }
      return wanted == 0;
    });
    return seen;
  }

  Json figures(std::size_t cases) const {
    Json json = feedback_.to_json();
    json["cases"] = cases;
    return json;
  }

 private:
  TemporaryFolder scratch_;
  Feedback feedback_;
  Tracer tracer_;
};

}  // namespace

Reduction reduce_corpus(const Settings& settings, const Path& path) {
  const Catalog& catalog = settings.bench.catalog;
  Reduction reduction;
  std::vector<Candidate> candidates = read_candidates(path, settings.bench, reduction.lines);
  if (candidates.empty()) {
    throw Error("no case was run: {} holds none that this release supports", path.string());
  }
  const std::size_t stored_count = candidates.size() + reduction.lines.size();
  const auto shortest_first = [&] {
    std::ranges::sort(candidates, {}, [](const Candidate& c) {
      return std::pair(c.line.size(), std::string_view(c.line));
    });
    candidates.erase(std::ranges::unique(candidates, {}, &Candidate::line).begin(),
                     candidates.end());
  };

  settings.target.warm_up();
  Sieve sieve(settings);
  shortest_first();
  const std::set<std::uint64_t> features = sieve.pass(candidates, nullptr);
  reduction.before = sieve.figures(stored_count);

  for (std::size_t i = 0, count = candidates.size(); i < count; ++i) {
    Candidate plainer(without_values(decode(candidates[i].bytes, catalog)));
    if (plainer.line.size() < candidates[i].line.size()) candidates.push_back(std::move(plainer));
  }
  shortest_first();
  sieve.pass(candidates, &features);
  // The long cases that had to stay make many a short one needless.
  std::ranges::reverse(candidates);
  sieve.pass(candidates, &features);

  for (Candidate& candidate : candidates) reduction.lines.push_back(std::move(candidate.line));
  std::ranges::sort(reduction.lines);
  reduction.after = sieve.figures(reduction.lines.size());
  return reduction;
}

}  // namespace atenfuzz
