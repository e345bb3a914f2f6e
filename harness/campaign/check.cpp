#include "harness/campaign/check.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "harness/case/read_json.hpp"
#include "harness/oracle/function/contract.hpp"
#include "harness/oracle/function/oracles.hpp"
#include "harness/report/reproducer/reproducer.hpp"
#include "harness/triage/investigation.hpp"

namespace atenfuzz {
namespace {

using Clock = std::chrono::steady_clock;

struct CheckOptions {
  int control = 0;  // the socket of the fork server
  std::string device;
  double seconds = 0;
  double timeout = 0;
  std::uint64_t seed = 0;
  std::uint64_t cases = 0;
  std::int64_t max_size = 0;
  std::uint64_t max_findings = 0;
  std::vector<Feature> without;
  std::vector<std::string> dtypes;
  std::vector<std::string> mutates;
  std::vector<std::int64_t> numbers;
  std::vector<std::string> known;
  double rtol = 0;
  double atol = 0;
  bool has_reference = false;
  bool has_fake = false;

  static void fields(auto& self, auto&& field) {
    field("control", self.control);
    field("device", self.device);
    field("seconds", self.seconds);
    field("timeout", self.timeout);
    field("seed", self.seed);
    field("cases", self.cases);
    field("max_size", self.max_size);
    field("max_findings", self.max_findings);
    field("without", self.without);
    field("dtypes", self.dtypes);
    field("mutates", self.mutates);
    field("numbers", self.numbers);
    field("known", self.known);
    field("rtol", self.rtol);
    field("atol", self.atol);
    field("has_reference", self.has_reference);
    field("has_fake", self.has_fake);
  }
};

/// What outlasts a worker.
struct CheckProgress {
  std::uint64_t next;
  Clock::time_point end;
  /// For each axis. One grows only while calls are quick, so that a slow one is taken for a hang.
  std::array<std::int64_t, 1024> ceilings;
};

/// It ends after a case with a hit, so that the job can look into that.
class ExampleSource final : public CaseSource {
 public:
  ExampleSource(const Domain& domain, const CheckOptions& options, CheckProgress& progress)
      : domain_(domain), options_(options), progress_(progress) {}

  std::optional<Case> next() override {
    start_ = Clock::now();
    if (has_hit_ || start_ >= progress_.end || progress_.next >= options_.cases)
      return std::nullopt;
    Rng rng(Rng(options_.seed).bits() + progress_.next++);
    Domain::Draw drawn = domain_.draw(progress_.ceilings, rng);
    axis_ = drawn.axis;
    return Case(std::move(drawn.call));
  }

  bool wants(const Hit& /*hit*/) override { return has_hit_ = true; }

  void learn(Case test_case, const Observation& observed) override {
    constexpr Seconds kQuick{0.25};
    if (domain_.axes().empty() || !observed.accepted()) return;
    const std::int64_t size = domain_.axes()[axis_].size_in(shapes_of(test_case.last()));
    std::int64_t& ceiling = progress_.ceilings.at(axis_);
    const Seconds spent = Clock::now() - start_;
    if (spent < kQuick) ceiling = std::min(std::max(ceiling, (2 * size) + 3), options_.max_size);
    if (spent > 4 * kQuick && size > 16) ceiling = size / 2;
  }

 private:
  const Domain& domain_;
  const CheckOptions& options_;
  CheckProgress& progress_;
  Clock::time_point start_;
  std::size_t axis_ = 0;
  bool has_hit_ = false;
};

class FunctionCheck {
 public:
  explicit FunctionCheck(const Field& request)
      : options_(read_as<CheckOptions>(request["options"])),
        target_(Descriptor(options_.control), {.device = options_.device}),
        example_(read_request(request["example"], target_.catalog())),
        settings_(settings_for_function()),
        runner_(settings_, scratch_.path(), [this](std::string_view, WorkerSession& session) {
          ExampleSource source(*domain_, options_, *progress_);
          session.search(source, Scope::LastCall);
        }) {
    const Field saved = request["saved"];
    for (std::size_t i = 0; i < saved.length(); ++i) {
      first_.push_back(read_case(saved.item(i), target_.catalog()));
    }
    first_.push_back(example_);
  }

  Json run() {
    const auto from_now = [](double seconds) {
      return Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
    };
    // The first call may import and compile, which is not the search's time.
    const std::optional<Observation> traced = runner_.observe(example_);
    if (traced && !traced->accepted() && (options_.has_reference || traced->is_answer()))
      return {{"refusal", fmt::format("{}: {}", traced->failure->type, traced->failure->message)}};
    if (!traced && options_.has_reference) return {{"refusal", "a crash or a hang"}};
    progress_->end = from_now(options_.seconds / 2);
    learn(traced.value_or(Observation()));
    runner_.refresh();
    runner_.take_tally();
    const auto add = [&](Hit hit) { hits_.push_back(std::move(hit)); };
    for (const Case& stored : first_) {
      if (!is_done()) runner_.replay(stored, add);
      investigate();
    }
    progress_->end = from_now(options_.seconds);
    while (!is_done() && Clock::now() < progress_->end && progress_->next < options_.cases) {
      runner_.perform("", example_.schema(), CaseRunner::Wait::Fully, add);
      investigate();
    }
    return report();
  }

 private:
  Settings settings_for_function() {
    const std::vector<Path> known(options_.known.begin(), options_.known.end());
    const SearchSettings search{
        .target = target_,
        .second = &target_,
        .context = {.catalog = target_.catalog(),
                    .target = target_.info(),
                    .second = &target_.info(),
                    .contract = &contract_},
        .oracles = function_oracles(),
        .limits = {.timeout = Seconds(options_.timeout), .memory_mb = 4096}};
    return {search, KnownFindings(known), {.timeout = options_.timeout}};
  }

  void learn(const Observation& traced) {
    std::set<std::string> called;
    for (const std::string_view name : pieces_of(traced.function, ' ')) called.emplace(name);
    const auto called_with = [&](Trait trait) {
      std::vector<std::string> names;
      std::ranges::copy_if(called, std::back_inserter(names), [&](const std::string& name) {
        return traits_of(name).test(static_cast<std::size_t>(trait));
      });
      return names;
    };
    Domain::Options learning{
        .left_out = {options_.without.begin(), options_.without.end()},
        .numbers = options_.numbers,
        .max_elements = std::max<std::int64_t>(1 << 15, 8 * options_.max_size)};
    for (const std::string& dtype : options_.dtypes)
      learning.dtypes.push_back(read_dtype(Field(dtype, "dtypes")));
    const auto may_change = [&](const std::string& name) {
      return std::ranges::count(options_.mutates, name) > 0;
    };
    const std::vector<Parameter>& parameters = example_.schema().parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const ObservedTensor* after = traced.after.find({.index = static_cast<std::int32_t>(i)});
      if (may_change(parameters[i].name) ||
          (options_.has_reference && after != nullptr && !after->value.is<None>()))
        learning.written.insert(i);
    }
    contract_ = {.has_reference = options_.has_reference,
                 .has_fake = options_.has_fake,
                 .is_random = called.contains("random"),
                 .tie_breakers = called_with(Trait::BreaksTies),
                 .writes_by_index = !called_with(Trait::WritesByIndex).empty(),
                 .may_change_grad_output = may_change("grad_output"),
                 .takes_strided_gradient = !learning.left_out.contains(Feature::StridedGradient),
                 .closeness = {options_.rtol, options_.atol}};
    contract_.domain =
        &domain_.emplace(example_.last(), std::move(learning), [&](const Call& call) {
          const auto observed = traced.accepted() && Clock::now() < progress_->end
                                    ? runner_.observe(Case(call))
                                    : std::nullopt;
          return observed.value_or(unsupported("it crashes, or the time for learning is up"));
        });
    target_.admits = std::bind_front(&Domain::admits, contract_.domain);
    const Shapes shapes = shapes_of(example_.last());
    for (std::size_t i = 0; i < domain_->axes().size(); ++i)
      progress_->ceilings.at(i) = std::min(
          std::max<std::int64_t>(domain_->axes()[i].size_in(shapes) + 1, 17), options_.max_size);
  }

  bool is_done() const {
    return std::cmp_greater_equal(std::ranges::count_if(findings_, &Finding::is_new),
                                  options_.max_findings);
  }

  /// A call that was wrong after another may be just as wrong alone.
  Hit without_state(Hit hit) {
    if (hit.expected.calls.empty()) return hit;
    runner_.refresh();
    std::vector<Hit> alone = runner_.examine(read(hit.expected.calls.front()), "results");
    return alone.empty() ? std::move(hit) : std::move(alone.front());
  }

  Case read(const StoredCase& stored) const {
    return read_case(Field(stored.to_json(), "the case"), target_.catalog());
  }

  void investigate() {
    tally_ += runner_.take_tally();
    for (Hit& seen : std::exchange(hits_, {})) {
      const Hit hit = without_state(std::move(seen));
      const auto explains = [&](const Finding& finding) {
        return finding.confirmed && finding.symptom == hit.symptom &&
               finding.site.starts_with(hit.site) &&
               conditions_of(hit).includes(finding.trigger->conditions);
      };
      if (is_done() || std::ranges::any_of(findings_, explains)) continue;
      Finding finding = investigate_alone(hit, runner_, settings_);
      // It needed what earlier calls had left behind.
      if (!finding.confirmed) {
        for (Hit& with_others : runner_.examine(hit.test_case, "state"))
          finding = investigate_alone(std::move(with_others), runner_, settings_);
      }
      // A fault of unwritten memory may fail to repeat once, and is then found again.
      std::erase_if(findings_, [&](const Finding& earlier) {
        return !earlier.confirmed && earlier.symptom == finding.symptom &&
               earlier.oracle == finding.oracle && finding.is_new();
      });
      if (std::ranges::count(findings_, finding.second_id(), &Finding::second_id) == 0)
        findings_.push_back(std::move(finding));
    }
    runner_.take_tally();
  }

  Json report() const {
    Json findings = Json::array();
    for (Finding finding : findings_) {
      finding.against.reset();
      findings.push_back({{"finding", finding.to_json()},
                          {"needs", finding.trigger->in_words()},
                          {"inputs", python_inputs(read(finding.test_case), options_.device)}});
    }
    Json axes = Json::array();
    for (const Axis& axis : domain_->axes()) {
      Json& names = axes.emplace_back(Json::array());
      for (const auto& [dimension, step] : axis.members)
        names.push_back(fmt::format(
            "{}.shape[{}]", example_.schema().parameters[dimension.tensor].name, dimension.dim));
    }
    return {{"findings", findings},
            {"cases", tally_.cases},
            {"compared", tally_.compared},
            {"axes", axes},
            {"is_random", contract_.is_random}};
  }

  CheckOptions options_;
  FunctionTarget target_;
  Case example_;
  FunctionContract contract_;
  Settings settings_;
  TemporaryFolder scratch_;
  Shared<CheckProgress> progress_;
  CaseRunner runner_;
  std::vector<Case> first_;
  std::optional<Domain> domain_;
  std::vector<Hit> hits_;
  std::vector<Finding> findings_;
  Tally tally_{};
};

}  // namespace

Json check_function(const Field& request) { return FunctionCheck(request).run(); }

}  // namespace atenfuzz
