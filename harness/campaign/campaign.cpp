#include "harness/campaign/campaign.hpp"

#include "harness/campaign/investigation.hpp"
#include "harness/campaign/sweeper.hpp"
#include "harness/case/wire.hpp"
#include "harness/sandbox/jobs.hpp"

namespace atenfuzz {
namespace {

/// Feeds one overload's faults to the investigation, and gives that overload.
using Task = std::function<const Schema&(std::size_t, Sweeper&, Investigation&)>;

/// Starts over if a worker is killed from outside, so that the result does not depend on that.
Json run_task(const Settings& settings, const Task& task, std::size_t index, Sweeper& sweeper) {
  constexpr int kMostAttempts = 10;
  Lab& lab = sweeper.lab();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Investigation investigation(lab, settings);
    lab.reset();
    const Schema& schema = task(index, sweeper, investigation);
    if (lab.is_disturbed()) continue;
    const Tally tally = lab.tally();  // without the calls that confirm and minimize
    return result_of(schema, tally, investigation.conclude());
  }
  throw Error("workers keep being killed from outside; if for want of memory, lower --jobs");
}

void run_tasks(const Settings& settings, std::size_t count, const Task& task,
               const OnOverload& on_overload) {
  constexpr std::size_t kManyOverloads = 50;
  if (count >= kManyOverloads) settings.target.warm_up();
  const TemporaryFolder scratch;
  const auto make_job = [&]() -> Job {
    return [&, sweeper = std::make_shared<Sweeper>(settings, scratch.path())](std::size_t index) {
      return compact(run_task(settings, task, index, *sweeper));
    };
  };
  run_jobs(settings.jobs, count, make_job,
           [&](std::size_t, std::string_view result) { on_overload(Json::parse(result)); });
}

}  // namespace

void sweep(const Settings& settings, std::span<const Schema* const> overloads,
           const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Sweeper& sweeper,
                        Investigation& investigation) -> const Schema& {
    sweeper.sweep(*overloads[index], [&](Fault fault) { investigation.add(std::move(fault)); });
    return *overloads[index];
  };
  run_tasks(settings, overloads.size(), task, on_overload);
}

void replay(const Settings& settings, std::span<const Batch> batches,
            const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Sweeper& sweeper,
                        Investigation& investigation) -> const Schema& {
    for (const StoredCase& stored : batches[index].cases) {
      try {
        const auto add = [&](Fault fault) { investigation.add(std::move(fault), stored.source); };
        if (!sweeper.lab().replay(decode(stored.bytes, settings.bench.catalog), add)) {
          throw Error("the call is large, and did not finish in {} s; raise --timeout",
                      settings.limits.timeout.count());
        }
      } catch (const Error& error) {
        throw Error("{}: {}", stored.source, error.what());
      }
    }
    return *batches[index].schema;
  };
  run_tasks(settings, batches.size(), task, on_overload);
}

}  // namespace atenfuzz
