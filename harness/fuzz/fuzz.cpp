#include "harness/fuzz/fuzz.hpp"

#include <cmath>
#include <map>
#include <set>

#include "harness/case/corpus_files.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"
#include "harness/fuzz/scout.hpp"
#include "harness/sandbox/jobs.hpp"

namespace atenfuzz {
namespace {

using Clock = Scout::Clock;

/// The jobs report this often.
constexpr Seconds kRound{0.5};

std::vector<std::vector<const Schema*>> siblings_in(const Catalog& catalog) {
  std::map<std::string, std::vector<const Schema*>> by_operator;
  for (const Schema& schema : catalog.schemas()) {
    by_operator[reference::base_operator(schema.name)].push_back(&schema);
  }
  std::vector<std::vector<const Schema*>> siblings(catalog.schemas().size());
  for (const auto& [name, family] : by_operator) {
    for (const Schema* member : family) {
      std::ranges::remove_copy(family, std::back_inserter(siblings[member->index]), member);
    }
  }
  return siblings;
}

void load_cases(const Path& path, const Bench& bench, Corpus& corpus) {
  std::size_t foreign = 0;
  for_each_stored_case(path, [&](const Field& stored, const std::string& source) {
    if (!fits_release(stored, bench.catalog, bench.target.release)) {
      ++foreign;
    } else if (corpus.add(read_case(stored, bench.catalog), true) == nullptr) {
      throw Error(
          "{}: the corpus is over the limit of {} cases or {} MiB; reduce it with `minimize`",
          source, Corpus::kMostCases, Corpus::kMostBytes >> 20);
    }
  });
  if (foreign == 0) return;
  fmt::print(stderr, "atenfuzz: {}: leaving out {} that this release does not support\n",
             path.string(), counted(foreign, "case"));
}

/// Gathers what the jobs send, in the first process.
class Chronicle {
 public:
  Chronicle(const Commons& commons, const FuzzPlan& plan, const OnOverload& on_overload,
            const OnProgress& on_progress)
      : commons_(commons), plan_(plan), on_overload_(on_overload), on_progress_(on_progress) {}

  const Clock::time_point start = Clock::now();

  void add_round(Json turns) {
    constexpr Seconds kSavingInterval{20};
    for (Json& turn : turns) {
      for (Json& finding : turn["findings"]) finding = merge(std::move(finding));
      on_overload_(std::move(turn));
    }
    report_progress();
    if (Clock::now() - last_saved_ > kSavingInterval) save_corpus();
  }

  void close() {
    report_progress();
    for (auto& [id, found] : found_) {
      if (count_hits(found))
        on_overload_({{"op", found.finding["op"]}, {"findings", Json::array({found.finding})}});
    }
    save_corpus();
    std::size_t untried = 0;
    for (const Schema* schema : commons_.overloads) {
      for (const Corpus::Entry* entry : commons_.corpus.entries_of(*schema))
        untried += entry->is_untried ? 1 : 0;
    }
    if (untried > 0)
      fmt::print(stderr, "atenfuzz: there was no time to run {}\n",
                 counted(untried, "stored case"));
  }

 private:
  /// Several sightings may shrink to one finding.
  struct Found {
    Json finding;
    std::set<Sightings::Key> keys;
  };

  const Json& merge(Json finding) {
    Found& found = found_[finding["id"]];
    found.keys.insert(finding["key"].get<Sightings::Key>());
    finding.erase("key");
    if (found.finding.is_null() || found.finding["confirmed"] == false)
      found.finding = std::move(finding);
    count_hits(found);
    return found.finding;
  }

  /// True if they have changed.
  bool count_hits(Found& found) const {
    std::uint64_t hits = 0;
    for (const Sightings::Key key : found.keys) hits += commons_.sightings.count(key);
    return std::exchange(found.finding["hits"], hits) != hits;
  }

  void report_progress() {
    constexpr double kPoints = 100;
    const double seconds = std::round(Seconds(Clock::now() - start).count() * 10) / 10;
    Json members = commons_.feedback.to_json();
    members["seconds"] = seconds;
    members["corpus"] = commons_.corpus.entries().size();
    const double previous = growth_.empty() ? 0 : growth_.back()[0].get<double>();
    if (seconds - previous >= plan_.time.count() / kPoints && members.contains("blocks")) {
      growth_.push_back({seconds, members["blocks"]});
    }
    members["growth"] = growth_;
    on_progress_(members);
  }

  void save_corpus() {
    last_saved_ = Clock::now();
    if (plan_.corpus.empty()) return;
    std::vector<std::string> lines;
    for (Corpus::Entry& entry : commons_.corpus.entries()) {
      if (entry.is_whole && std::exchange(entry.is_unsaved, false)) {
        lines.push_back(compact(to_json(commons_.corpus.case_of(entry))));
      }
    }
    write_corpus_files(plan_.corpus, lines);
  }

  const Commons& commons_;
  const FuzzPlan& plan_;
  const OnOverload& on_overload_;
  const OnProgress& on_progress_;
  std::map<std::string, Found> found_;
  Json growth_ = Json::array();
  Clock::time_point last_saved_ = start;
};

}  // namespace

void require_fuzzing() {}

void fuzz(const Settings& settings, const FuzzPlan& plan, std::span<const Schema* const> overloads,
          const OnOverload& on_overload, const OnProgress& on_progress) {
  const Catalog& catalog = settings.bench.catalog;
  Corpus corpus(catalog);
  if (!plan.corpus.empty()) {
    make_writable_folder(plan.corpus);
    load_cases(plan.corpus, settings.bench, corpus);
  }
  for (const Path& seeds : plan.seeds) load_cases(seeds, settings.bench, corpus);
  settings.target.warm_up();
  Feedback feedback(settings.target, plan.guidance);
  Commons commons{settings, overloads, siblings_in(catalog), corpus, feedback};
  Chronicle chronicle(commons, plan, on_overload, on_progress);

  // A task is to work until the end of a round, and each round has one for each job.
  const auto rounds = static_cast<std::size_t>(std::ceil(plan.time / kRound));
  const auto end_of = [&](std::size_t task) {
    const std::size_t round = (task / settings.jobs) + 1;
    return chronicle.start + std::chrono::duration_cast<Clock::duration>(
                                 std::min<Seconds>(plan.time, kRound * round));
  };
  const TemporaryFolder scratch;
  const auto make_job = [&]() -> Job {
    const auto scout = std::make_shared<Scout>(commons, scratch.path());
    return [scout, &end_of](std::size_t task) { return compact(scout->work_until(end_of(task))); };
  };
  try {
    run_jobs(settings.jobs, rounds * settings.jobs, make_job,
             [&](std::size_t, std::string_view turns) { chronicle.add_round(Json::parse(turns)); });
  } catch (const Error&) {
    chronicle.close();
    throw;
  }
  chronicle.close();
}

}  // namespace atenfuzz
