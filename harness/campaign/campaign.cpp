#include "harness/campaign/campaign.hpp"

#include "harness/campaign/investigation.hpp"
#include "harness/case/wire.hpp"
#include "harness/sandbox/jobs.hpp"

namespace atenfuzz {
namespace {

std::string result_of(const Schema& schema, const Tally& tally, Json findings) {
  Json exemptions = Json::object();
  for (const reference::ExemptionInfo& info : reference::exemptions()) {
    if (const auto uses = tally.exemptions.at(static_cast<std::size_t>(info.exemption))) {
      exemptions[info.name] = uses;
    }
  }
  Json result = {{"op", schema.op},
                 {"cases", tally.cases},
                 {"calls", tally.calls},
                 {"accepted", tally.accepted},
                 {"compared", tally.compared},
                 {"unsupported", tally.unsupported},
                 {"deaths", tally.deaths},
                 {"peak_worker_mb", tally.peak_kilobytes / 1024},
                 {"exemptions", std::move(exemptions)},
                 {"findings", std::move(findings)}};
  if (tally.accepted == 0) result["rejection"] = tally.rejection.data();
  return compact(result);
}

/// Feeds one overload's faults to the investigation, and gives that overload.
using Task = std::function<const Schema&(std::size_t, Lab&, Investigation&)>;

void run_tasks(const Settings& settings, std::size_t count, const Task& task,
               const OnOverload& on_overload) {
  constexpr std::size_t kManyOverloads = 50;
  if (count >= kManyOverloads) settings.target.warm_up();
  const TemporaryFolder scratch;
  const auto make_job = [&]() -> Job {
    return [&, lab = std::make_shared<Lab>(settings, scratch.path())](std::size_t index) {
      Investigation investigation(*lab, settings);
      lab->reset();
      const Schema& schema = task(index, *lab, investigation);
      const Tally tally = lab->tally();  // without the calls that confirm and minimize
      return result_of(schema, tally, investigation.conclude());
    };
  };
  run_jobs(settings.jobs, count, make_job,
           [&](std::size_t, std::string_view result) { on_overload(Json::parse(result)); });
}

}  // namespace

void sweep(const Settings& settings, std::span<const Schema* const> overloads,
           const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Lab& lab,
                        Investigation& investigation) -> const Schema& {
    lab.sweep(*overloads[index], [&](Fault fault) { investigation.add(std::move(fault)); });
    return *overloads[index];
  };
  run_tasks(settings, overloads.size(), task, on_overload);
}

void replay(const Settings& settings, std::span<const Batch> batches,
            const OnOverload& on_overload) {
  const Task task = [&](std::size_t index, Lab& lab,
                        Investigation& investigation) -> const Schema& {
    for (const StoredCase& stored : batches[index].cases) {
      try {
        const auto add = [&](Fault fault) { investigation.add(std::move(fault), stored.source); };
        if (!lab.replay(decode(stored.bytes, settings.bench.catalog), add)) {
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
