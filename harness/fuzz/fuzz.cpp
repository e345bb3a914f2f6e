#include "harness/fuzz/fuzz.hpp"

#include <cmath>
#include <map>

#include "harness/case/corpus_files.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/jobs.hpp"
#include "harness/execute/sandbox/signals.hpp"
#include "harness/fuzz/batch_job.hpp"
#include "harness/fuzz/job.hpp"
#include "harness/fuzz/result_collector.hpp"
#include "harness/operators/public_functions.hpp"

namespace atenfuzz {
namespace {

using Clock = FuzzJob::Clock;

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

/// A compiler may not get through every overload even once.
std::vector<const Schema*> everyday_first(std::span<const Schema* const> overloads,
                                          std::uint64_t seed) {
  std::vector<const Schema*> ordered(overloads.begin(), overloads.end());
  Rng(seed).shuffle(ordered);
  std::ranges::stable_sort(ordered, {}, [](const Schema* schema) {
    return (public_function_of(schema->name) ? 0 : 2) + (schema->has_out() ? 1 : 0);
  });
  return ordered;
}

/// The forms of an operator have most of their code, and of their faults, in common.
void share_time_among_forms(SharedFuzzState& shared) {
  for (std::size_t i = 0; i < shared.overloads.size(); ++i) {
    const std::size_t forms = shared.siblings[shared.overloads[i]->index].size() + 1;
    shared.schedule.set_share(i, 1 / std::sqrt(forms));
  }
}

void load_cases(const Path& path, const OracleContext& context,
                std::span<const Schema* const> overloads, Corpus& corpus) {
  const Descriptor from_reduction = lock_folder(path, Holder::Reader);
  std::size_t foreign = 0;
  for_each_stored_case(path, [&](const Field& stored, const std::string& source) {
    if (!fits_release(stored, context.catalog, context.target.release)) {
      ++foreign;
      return;
    }
    const Case test_case = read_case(stored, context.catalog);
    const Schema* overload = &test_case.schema();
    for (const Call& call : test_case.calls) {
      if (test_case.is_program() && std::ranges::count(overloads, call.schema) > 0)
        overload = call.schema;
    }
    if (corpus.add(test_case, *overload, true) == nullptr) {
      throw Error(
          "{}: the corpus is over the limit of {} cases or {} MiB; reduce it with `minimize`",
          source, Corpus::kMostCases, Corpus::kMostBytes >> 20);
    }
  });
  if (foreign == 0) return;
  fmt::print(stderr, "atenfuzz: {}: leaving out {} that this release does not support\n",
             path.string(), counted(foreign, "case"));
}

}  // namespace

void require_fuzzing() {}

void fuzz(Settings settings, const FuzzPlan& plan, std::span<const Schema* const> overloads,
          const OnOverload& on_overload, const OnProgress& on_progress) {
  const Catalog& catalog = settings.context.catalog;
  Corpus corpus(catalog);
  if (!plan.corpus.empty()) load_cases(plan.corpus, settings.context, overloads, corpus);
  for (const Path& seeds : plan.seeds) load_cases(seeds, settings.context, overloads, corpus);
  settings.target.warm_up();
  Feedback feedback(settings.target, plan.guidance);
  settings.lines = feedback.lines();
  const bool is_compiler = settings.context.target.compiles();
  const std::vector<const Schema*> in_order = is_compiler
                                                  ? everyday_first(overloads, settings.seed)
                                                  : std::vector(overloads.begin(), overloads.end());
  SharedFuzzState shared{settings, in_order, siblings_in(catalog), corpus, feedback};
  if (feedback.guides() && !is_compiler) share_time_among_forms(shared);
  ResultCollector collector(shared, plan, on_overload, on_progress);

  // A task is to work until the end of a round, and each round has one for each job.
  const auto rounds = static_cast<std::size_t>(std::ceil(plan.time / kRound));
  const auto end_of = [&](std::size_t task) {
    const std::size_t round = (task / settings.jobs) + 1;
    return collector.start + std::chrono::duration_cast<Clock::duration>(
                                 std::min<Seconds>(plan.time, kRound * round));
  };
  const TemporaryFolder scratch;
  const auto as_job = [&](const auto& job) -> Job {
    return [job, &end_of](std::size_t task) { return encode(job->work_until(end_of(task))); };
  };
  const auto make_job = [&] {
    return is_compiler ? as_job(std::make_shared<BatchJob>(shared, scratch.path()))
                       : as_job(std::make_shared<FuzzJob>(shared, scratch.path()));
  };
  const OrderlyStop until_saved;
  try {
    run_jobs(settings.jobs, rounds * settings.jobs, make_job,
             [&](std::size_t, std::string_view turns) {
               collector.add_round(decode<std::vector<Turn>>(turns));
             });
  } catch (const std::exception&) {
    collector.close();
    throw;
  }
  collector.close();
}

}  // namespace atenfuzz
