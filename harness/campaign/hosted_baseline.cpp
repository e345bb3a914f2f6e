#include "harness/campaign/hosted_baseline.hpp"

#include <unistd.h>

#include "harness/execute/peer/fork_server.hpp"
#include "harness/execute/peer/protocol.hpp"
#include "harness/oracle/oracle.hpp"
#include "harness/search/case_runner.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {
namespace {

/// What the baseline is told of a hit, beside its case.
struct Fault {
  std::string oracle;
  std::string symptom;
  bool is_small = false;
  bool is_thorough = false;
  bool is_damaged_heap = false;

  /// Sites are not compared, since functions are renamed and inlined from one build to the next.
  /// A crash is as bad as any fault, and a small error excuses no large one.
  bool is_no_worse_than(const Hit& other) const {
    if (effect_of(other) == Effect::Crash) return true;
    return other.symptom == symptom &&
           (is_small || !conditions_of(other).has(Condition::SmallError));
  }

  static void fields(auto& self, auto&& field) {
    field("oracle", self.oracle);
    field("symptom", self.symptom);
    field("small", self.is_small);
    field("thorough", self.is_thorough);
    field("damaged_heap", self.is_damaged_heap);
  }
};

TestOptions options_of_baseline(const TestOptions& run) {
  TestOptions options = run;
  options.target.target = run.baseline.target;
  options.target.device = run.baseline.device;
  options.target.libraries = run.baseline.libraries;
  options.target.is_dynamic &= compiles(run.baseline.target);
  options.target.counts_lines = false;
  options.reference = "cpu";
  options.oracles.clear();
  options.known.clear();
  options.baseline = {};
  return options;
}

/// Whether damage to the heap kills depends on what lies there, which differs in every process.
/// Done again and again, in workers with different heaps, it mostly does.
bool dies_of_repeating(const Case& test_case, std::string_view oracle, CaseRunner& runner) {
  constexpr int kWorkers = 20;
  constexpr int kRepeats = 10;
  constexpr int kBlocks = 200;
  std::vector<std::string> blocks;  // a worker starts with a copy of this process's heap
  for (int worker = 0; worker < kWorkers; ++worker) {
    for (int i = 0; i < kBlocks; ++i) blocks.emplace_back((i * 8) + worker, ' ');
    runner.refresh();
    runner.reset();
    for (int i = 0; i < kRepeats; ++i) {
      runner.examine(test_case, oracle, CaseRunner::Wait::Fully);
      if (runner.tally().deaths > 0) return true;
    }
  }
  return false;
}

bool baseline_shows(const Field& request, CaseRunner& runner, const Settings& settings) {
  constexpr int kThoroughTries = 3;
  const auto fault = read_as<Fault>(request["fault"]);
  Case test_case;
  try {
    test_case = read_request(request, settings.context.catalog);
  } catch (const Error&) {
    return false;  // it lacks the overload, or has other arguments
  }
  // With no other side to compare with, the reference says whether it is wrong in the same way.
  const bool lacks_other_side =
      fault.oracle == "device" || (fault.oracle == "against" && settings.second == nullptr);
  const std::string oracle = lacks_other_side ? "reference" : fault.oracle;
  const auto wait = !fault.is_thorough && fault.symptom == kTimeout.name
                        ? CaseRunner::Wait::Briefly
                        : CaseRunner::Wait::UnlessLarge;
  for (int tries = fault.is_thorough ? kThoroughTries : 1; tries > 0; --tries) {
    if (fault.is_thorough) runner.refresh();
    runner.reset();
    const std::vector<Hit> hits = runner.examine(test_case, oracle, wait);
    if (std::ranges::any_of(hits, may_damage_heap)) runner.refresh();
    if (std::ranges::any_of(hits, [&](const Hit& hit) { return fault.is_no_worse_than(hit); }))
      return true;
  }
  return fault.is_thorough && fault.is_damaged_heap && dies_of_repeating(test_case, oracle, runner);
}

/// A connection begins with the baseline's description. Each request then gets `true` or `false`.
void host_baseline(const TestOptions& options, int control) {
  std::optional<Setup> setup;
  Json description;
  try {
    setup.emplace(options).target->warm_up();
    description = json_of(record_of(setup->target->info()));
  } catch (const std::exception& error) {
    setup.reset();
    description = {{"message", error.what()}};
  }
  serve_connections(control, [&](Descriptor socket, const Path& /*folder*/) {
    LineStream stream(std::move(socket));
    stream.send(compact(description));
    const std::optional<std::string> scratch = stream.receive();
    if (!setup || !scratch) return;
    CaseRunner runner(*setup->settings, Json::parse(*scratch).get<std::string>());
    while (const auto line = stream.receive()) {
      const Json request = Json::parse(*line);
      stream.send(compact(baseline_shows({request, "the case"}, runner, *setup->settings)));
    }
  });
  if (setup) setup->settings->close();
}

class HostedBaseline final : public Baseline {
 public:
  explicit HostedBaseline(const TestOptions& options)
      : server_([&](int control) { host_baseline(options, control); }) {
    ForkServer::Connection connection = server_.connect();
    const Json description = receive(connection);
    record_ = read_as<TargetRecord>(Field(description, "the baseline"));
  }

  const TargetRecord& record() const override { return record_; }

  bool shows(const Hit& hit, Effort effort) override {
    if (owner_ != getpid()) {
      owner_ = getpid();
      receive(connection_.emplace(server_.connect()));
      connection_->stream.send(compact(scratch_.path().string()));
    }
    Json request = write_request(hit.test_case, {}, true);
    request["fault"] =
        json_of(Fault{hit.oracle, hit.symptom, conditions_of(hit).has(Condition::SmallError),
                      effort == Effort::Thorough, hit.site == kDamagedHeap});
    connection_->stream.send(compact(request));
    return receive(*connection_) == true;
  }

  void close() override {
    connection_.reset();
    server_.close();
  }

 private:
  static Json receive(ForkServer::Connection& connection) {
    Json reply = Json::parse(connection.stream.receive().value_or(R"({"message": "it died"})"));
    if (reply.contains("message"))
      throw Error("--baseline: {}", reply["message"].get<std::string>());
    return reply;
  }

  ForkServer server_;
  TemporaryFolder scratch_;
  TargetRecord record_;
  std::optional<ForkServer::Connection> connection_;
  pid_t owner_ = 0;  // of the connection: each job has its own
};

}  // namespace

std::unique_ptr<Baseline> start_baseline(const TestOptions& options) {
  const TargetOptions& tested = options.target;
  if (std::tie(tested.target, tested.device, tested.libraries) ==
      std::tie(options.baseline.target, options.baseline.device, options.baseline.libraries))
    fmt::print(stderr, "atenfuzz: the baseline is the target itself, so nothing will be new\n");
  return std::make_unique<HostedBaseline>(options_of_baseline(options));
}

}  // namespace atenfuzz
