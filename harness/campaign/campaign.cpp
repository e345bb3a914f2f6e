#include "harness/campaign/campaign.hpp"

#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/jobs.hpp"
#include "harness/search/sweep.hpp"
#include "harness/triage/investigation.hpp"

namespace atenfuzz {
namespace {

/// Feeds one overload's hits to the investigation, and gives its counts.
using Task = std::function<OverloadResult(std::size_t, Sweep&, Investigation&)>;

/// Starts over if a worker is killed from outside, so that the result does not depend on that.
OverloadResult run_task(const Settings& settings, const Task& task, std::size_t index,
                        Sweep& sweep) {
  constexpr int kMostAttempts = 10;
  CaseRunner& runner = sweep.runner();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Investigation investigation(runner, settings);
    runner.reset();
    OverloadResult result = task(index, sweep, investigation);
    if (runner.is_disturbed()) continue;
    result.findings = investigation.conclude();
    return result;
  }
  throw Error("workers keep being killed from outside; if for want of memory, lower --jobs");
}

void run_tasks(const Settings& settings, std::size_t count, const Task& task,
               const OnOverload& on_overload) {
  constexpr std::size_t kManyOverloads = 50;
  if (count >= kManyOverloads) settings.target.warm_up();
  const TemporaryFolder scratch;
  const auto make_job = [&]() -> Job {
    return [&, sweep = std::make_shared<Sweep>(settings, scratch.path())](std::size_t index) {
      return encode(run_task(settings, task, index, *sweep));
    };
  };
  run_jobs(settings.jobs, count, make_job, [&](std::size_t, std::string_view result) {
    on_overload(decode<OverloadResult>(result));
  });
}

}  // namespace

void sweep(const Settings& settings, std::span<const Schema* const> overloads,
           const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Sweep& sweep,
                        Investigation& investigation) -> OverloadResult {
    const Schema& schema = *overloads[index];
    return {schema.op, sweep.run(schema, [&](Hit hit) { investigation.add(std::move(hit)); })};
  };
  run_tasks(settings, overloads.size(), task, on_overload);
}

void replay(const Settings& settings, std::span<const Batch> batches,
            const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Sweep& sweep,
                        Investigation& investigation) -> OverloadResult {
    for (const EncodedCase& stored : batches[index].cases) {
      try {
        const auto add = [&](Hit hit) { investigation.add(std::move(hit), stored.source); };
        if (!sweep.runner().replay(decode<Case>(stored.bytes, &settings.context.catalog), add)) {
          throw Error("the call is large, and did not finish in {} s; raise --timeout",
                      settings.limits.timeout.count());
        }
      } catch (const Error& error) {
        throw Error("{}: {}", stored.source, error.what());
      }
    }
    return {batches[index].schema->op, sweep.runner().tally()};
  };
  run_tasks(settings, batches.size(), task, on_overload);
}

OverloadResult replay_one(const Settings& settings, const Case& test_case,
                          const std::string& source) {
  const Batch batch{&test_case.schema(), {{encode(test_case), source}}};
  OverloadResult result;
  replay(settings, {&batch, 1}, [&](OverloadResult only) { result = std::move(only); });
  return result;
}

}  // namespace atenfuzz
