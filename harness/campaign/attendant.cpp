#include "harness/campaign/attendant.hpp"

#include <sys/resource.h>

#include <bit>

#include "harness/case/wire.hpp"
#include "harness/generate/generator.hpp"

namespace atenfuzz {
namespace {

constexpr char kSweep = '*';
constexpr char kSeparator = '\n';

/// The case comes first, so that a step can be described without copying it.
void write_errand(std::string_view oracle, const Case& test_case, std::string& bytes) {
  encode(test_case, bytes);
  bytes += kSeparator;
  bytes += oracle;
}

std::string write_fault(const Fault& fault) {
  const Json members = Json::array({fault.kind, fault.oracle, fault.symptom, fault.site,
                                    fault.detail, fault.expected, fault.actual});
  return errand_request(compact(members), fault.test_case);
}

void count(const Verdict& verdict, Tally& tally) {
  tally.compared += verdict.compared ? 1 : 0;
  for (std::uint64_t rest = verdict.exemptions; rest != 0; rest &= rest - 1) {
    ++tally.exemptions.at(std::countr_zero(rest));
  }
  const auto& failure = verdict.outcome.failure;
  if (!failure) return;
  const bool is_unsupported = failure->kind == Failure::Kind::Unsupported;
  tally.unsupported += is_unsupported ? 1 : 0;
  if (tally.accepted == 0 && (tally.rejection[0] == '\0' || (tally.cases < 3 && !is_unsupported))) {
    tally.rejection[first_line(failure->message)
                        .copy(tally.rejection.data(), tally.rejection.size() - 1)] = '\0';
  }
}

}  // namespace

std::string sweep_request(const Schema& schema) { return std::to_string(schema.index) + kSweep; }

std::string errand_request(std::string_view oracle, const Case& test_case) {
  std::string bytes;
  write_errand(oracle, test_case, bytes);
  return bytes;
}

Errand read_errand(std::string_view bytes, const Catalog& catalog) {
  return {std::string(bytes.substr(bytes.rfind(kSeparator) + 1)), decode(bytes, catalog)};
}

Fault read_fault(std::string_view reply, const Catalog& catalog) {
  auto [text, test_case] = read_errand(reply, catalog);
  Json members = Json::parse(text);
  return {members[0],
          members[1],
          members[2],
          members[3],
          members[4],
          std::move(members[5]),
          std::move(members[6]),
          std::move(test_case)};
}

void Attendant::operator()(std::string_view request, const Worker::Session& session) {
  Tally& tally = ledger_.tally;
  const Caller caller = [&](const Case& test_case, const CallOptions& options,
                            std::string_view oracle) {
    write_errand(oracle, test_case, step_);
    ++tally.calls;
    const Worker::Step step(session, step_);
    Outcome outcome = settings_.target.run(test_case, options);
    if (oracle == kSandbox && outcome.accepted()) ++tally.accepted;
    return outcome;
  };
  const Catalog& catalog = settings_.bench.catalog;
  if (request.ends_with(kSweep)) {
    sweep(catalog.schemas()[std::stoul(std::string(request))], caller, session);
  } else {
    const Errand errand = read_errand(request, catalog);
    examine(errand.test_case, errand.oracle, caller, session);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  tally.peak_kilobytes = std::max<std::uint64_t>(tally.peak_kilobytes, usage.ru_maxrss);
}

void Attendant::sweep(const Schema& schema, const Caller& caller, const Worker::Session& session) {
  Hazards& probe_hazards = ledger_.experience.probe_hazards;
  const auto probe = [&](const Case& call) {
    const double luck = Dice(ledger_.next_index).real(0, 1);
    if (ledger_.probe_died || luck >= probe_hazards.allowance(call)) return Outcome{};
    Outcome outcome = caller(call, {}, kProbe);
    probe_hazards.add(call, false);
    return outcome;
  };
  const Workshop workshop{settings_.bench.catalog, settings_.bench.target, settings_.max_elements,
                          probe};
  Generator generator(schema, workshop, settings_.seed, ledger_.experience);
  while (ledger_.next_index < settings_.cases) {
    const Case test_case = generator.make(ledger_.next_index);
    ++ledger_.next_index;
    ledger_.probe_died = false;
    try {
      const Verdict verdict = examine(test_case, {}, caller, session);
      generator.learn(test_case, verdict.outcome);
      if (verdict.outcome.spoils_process) return;
    } catch (const std::bad_alloc&) {
      // A large argument gave a result that fits under the memory cap, but its copies do not.
      return session.reply("");
    }
  }
}

Verdict Attendant::examine(const Case& test_case, std::string_view oracle, const Caller& caller,
                           const Worker::Session& session) {
  if (std::exchange(examined_, test_case.schema) != test_case.schema) {
    examiner_ = std::make_shared<Examiner>(*test_case.schema, settings_.bench, settings_.oracles);
  }
  ++ledger_.tally.cases;
  Verdict verdict = examiner_->examine(test_case, caller, oracle);
  count(verdict, ledger_.tally);
  for (const Fault& fault : verdict.faults) session.reply(write_fault(fault));
  if (verdict.outcome.spoils_process) session.reply("");
  return verdict;
}

}  // namespace atenfuzz
